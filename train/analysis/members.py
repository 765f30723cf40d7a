"""The member controllers of a task with several agents, under the names that lesions use, such as `prey.N1`."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ...agents.controller import Controller
from ...agents.multi_agent import MultiAgentController, get_first_member
from ...envs.checks import InputError, check_name
from .tables import deduplicate_names


class Member(NamedTuple):
    """The controller of one agent, or the controller that all agents share."""

    controller: Controller
    agent_name: str = ""  # empty for a task's only agent, and for the controller that clones share
    file_suffix: str = ""  # distinguishes its tables and figures from those of the other members

    def qualify_name(self, name: str) -> str:
        """Return the name that the member's sensor, neuron or motor `name` has among all the agents."""
        return f"{self.agent_name}.{name}" if self.agent_name else name

    def get_element_names(self) -> list[str]:
        """Return the names of the member's sensors and neurons, both qualified and unqualified."""
        names = [*self.controller.ports.sensors, *self.controller.neurons]
        qualified_names = [self.qualify_name(name) for name in names]
        return list(dict.fromkeys(qualified_names + names))


def get_members(controller: Controller, names: Iterable[str] = ()) -> list[Member]:
    """Return a member for each agent of a team. Clones are one member, unless any of `names` is a single agent's."""
    first_member = get_first_member(controller)
    if not isinstance(controller, MultiAgentController):
        return [Member(first_member)]
    qualified_names = controller.get_element_groups().keys() - first_member.get_element_groups().keys()
    if len(controller.members) == 1 and qualified_names.isdisjoint(names):
        return [Member(first_member)]
    agent_names = controller.ports.agents
    suffixes = deduplicate_names(["-" + re.sub(r"\W", "_", name) for name in agent_names])  # valid in any file name
    return [Member(controller.member(name), name, suffix) for name, suffix in zip(agent_names, suffixes, strict=True)]


def select_neurons(
    controller: Controller, names: Sequence[str], input_names: Iterable[str] = ()
) -> dict[Member, list[str]]:
    """Expand `names` into qualified neuron names, by member. Without `names`, every member has an empty list.

    Clones are separate members if any of `names` or `input_names` is a single agent's.
    """
    first_member = get_first_member(controller)
    if not (first_member.recurrent and first_member.neurons):
        raise InputError(f"{first_member.name} keeps no state, and so has no dynamics; use a recurrent controller")
    members = get_members(controller, [*names, *input_names])
    if not names:
        return {member: [] for member in members}

    neuron_groups = {
        name: elements
        for name, elements in controller.get_element_groups().items()
        if elements[0] in controller.neurons
    }
    for name in names:
        check_name(name, neuron_groups, "neuron")
    if not members[0].agent_name:
        neuron_groups = first_member.get_element_groups()
    neurons = dict.fromkeys(neuron for name in names for neuron in neuron_groups[name])
    neurons_by_member = {}
    for member in members:
        member_neurons = {member.qualify_name(neuron) for neuron in first_member.neurons}
        if selected_neurons := [neuron for neuron in neurons if neuron in member_neurons]:
            neurons_by_member[member] = selected_neurons
    return neurons_by_member
