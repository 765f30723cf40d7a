"""The subcircuits and input ranges that `analyze` selects, and their attractors in each of a run's seeds."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from ...agents.agent import Agent
from ...agents.circuits.ctrnn import is_standard_ctrnn
from ...agents.controller import Controller
from ...agents.multi_agent import get_first_member
from ...envs.checks import check_name
from ...envs.task import Task
from .attractors import find_attractors
from .dynamics import SubcircuitSystem
from .members import Member, select_neurons

DEFAULT_NEURON_COUNT = 2
INPUT_VALUE_COUNT = 41  # in a bifurcation diagram


def create_subcircuits(
    controller: Controller, names: Sequence[str], inputs: Mapping[str, float], varied_input: str | None
) -> list[SubcircuitSystem]:
    """Create a subcircuit for each member that `names` refers to; by default, of every member's first motor neurons.

    A controller other than a standard CTRNN has none, unless `names`, `inputs` or `varied_input` requests one.
    """
    input_names = [*inputs, varied_input] if varied_input else list(inputs)
    if not (names or input_names or is_standard_ctrnn(get_first_member(controller))):
        return []
    neurons_by_member = select_neurons(controller, names, input_names)
    valid_names = [name for member in neurons_by_member for name in member.get_element_names()]
    for name in input_names:
        check_name(name, valid_names, "input")
    systems = []
    for member, neurons in neurons_by_member.items():
        member_inputs = {name: value for name, value in inputs.items() if name in member.get_element_names()}
        systems.append(SubcircuitSystem(controller, neurons or _get_default_neurons(member), member_inputs))
    return systems


def _get_default_neurons(member: Member) -> list[str]:
    """Return the qualified names of the first motor neurons of `member`, or else of its first neurons."""
    neurons = member.controller.neurons
    indices = getattr(member.controller, "motor_neurons", range(len(neurons)))
    return [member.qualify_name(neurons[index]) for index in indices[:DEFAULT_NEURON_COUNT]]


def select_varied_input(system: SubcircuitSystem, requested_name: str | None) -> str | None:
    """Return `requested_name` if it is a sensor or neuron of `system.member`, or else the strongest input, if any."""
    if requested_name in system.member.get_element_names():
        return requested_name
    return system.find_strongest_input()


def get_input_values(task: Task[Any] | None, system: SubcircuitSystem, input_name: str) -> np.ndarray:
    """Return evenly spaced values over the range of the sensor `input_name`, or else of a neuron's output."""
    low = 0 if system.is_continuous else -1
    high = 1
    for sensor in task.sensors if task else ():
        if input_name in (sensor.name, system.member.qualify_name(sensor.name)):
            low, high = np.nan_to_num((sensor.low, sensor.high), posinf=1, neginf=-1)
    return np.linspace(low, high, INPUT_VALUE_COUNT)


def count_seed_attractors(agents: Mapping[int, Agent], templates: Sequence[SubcircuitSystem]) -> pd.DataFrame:
    """Count the attractors of each seed's agent, with the neurons and inputs of each of `templates`."""
    rows = []
    for (seed, agent), template in product(agents.items(), templates):
        system = SubcircuitSystem(agent.controller, template.neurons, template.inputs)
        (attractors,) = find_attractors(system, system.input_vector[None])
        stable_count = sum(equilibrium.stability == "stable" for equilibrium in attractors.equilibria)
        rows.append((seed, stable_count, len(attractors.cycles), "+".join(system.neurons)))
    return pd.DataFrame(rows, columns=["seed", "stable_equilibria", "limit_cycles", "subcircuit"])
