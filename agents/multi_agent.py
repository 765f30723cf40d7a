"""The controllers of a multi-agent task, combined into one controller with one genome."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ..envs.noise import SEED_COUNT
from .controller import Controller, OverrideLookup, Policy
from .ports import Ports

SEED_STRIDE = 5_702_887  # between the seeds of consecutive agents in a trial; odd, so that no seed repeats


class MultiAgentController(Controller):
    """Either clones, which share one member, or a team, whose genome concatenates one member's genome per agent.

    In observations and outputs, the second to last axis is the agent. Element names are qualified, as in `first.N1`.
    """

    def __init__(self, members: Sequence[Controller], ports: Ports) -> None:
        first_member = members[0]
        super().__init__(first_member.name, ports, first_member.arguments | {"team": len(members) > 1})
        self.members: Any = nn.ModuleList(members)
        self.parameter_scale = first_member.parameter_scale
        self.neurons = tuple(_qualify_names(ports.agents, first_member.neurons))

    @property
    def state_size(self) -> int:
        """The number of state variables: those of each agent in turn."""
        return len(self.ports.agents) * int(self.members[0].state_size)

    @property
    def input_names(self) -> tuple[str, ...]:
        return tuple(_qualify_names(self.ports.agents, self.ports.sensors))

    def gene_parameters(self) -> Iterator[nn.Parameter]:
        return (parameter for member in self.members for parameter in member.gene_parameters())

    def get_constants(self) -> dict[str, Tensor | np.ndarray]:
        return {
            f"members.{index}.{path}": constant
            for index, member in enumerate(self.members)
            for path, constant in member.get_constants().items()
        }

    def reset_scratch(self) -> None:
        for member in self.members:
            member.reset_scratch()

    def member(self, agent: str) -> Controller:
        """Return the controller of one agent.

        Args:
            agent: One of the task's `agent_names`.

        Returns:
            A controller that takes only that agent's observation. Clones share one controller.
        """
        return self.members[self.ports.agents.index(agent) % len(self.members)]  # type: ignore[no-any-return]

    def forward(self, x: Tensor, state: Any = None) -> tuple[Tensor, Any]:
        agents = self.ports.agents
        results = [
            self.member(agent)(observation, agent_state)
            for agent, observation, agent_state in zip(agents, x.unbind(-2), state or [None] * len(agents), strict=True)
        ]
        outputs, next_states = zip(*results, strict=True)
        return torch.stack(outputs, -2), next_states

    def decode_genes(self, genes: Tensor) -> Tensor:
        gene_chunks = genes.chunk(len(self.members), -1)
        parameters = [member.decode_genes(chunk) for member, chunk in zip(self.members, gene_chunks, strict=True)]
        return torch.cat(parameters, -1)

    def sample_initial_state(self, seeds: np.ndarray) -> np.ndarray:
        agent_states = [
            self.member(agent).sample_initial_state((seeds + index * SEED_STRIDE) % SEED_COUNT)
            for index, agent in enumerate(self.ports.agents)
        ]
        return np.hstack(agent_states)

    def build_policy(self, parameters: Tensor, initial_state: Tensor, traced: bool = False) -> Policy:
        agent_count = len(self.ports.agents)
        member_parameters = parameters.chunk(len(self.members), -1)
        agent_states = initial_state.tensor_split(agent_count, -1)
        policies = []
        for index, agent in enumerate(self.ports.agents):
            agent_parameters = member_parameters[index % len(member_parameters)]
            policies.append(self.member(agent).build_policy(agent_parameters, agent_states[index], traced))

        def step(x: Tensor, memories: Any, perturbations: Any) -> tuple[Tensor, Any]:
            observations = x.chunk(agent_count, -1)
            agent_arguments = zip(policies, observations, memories, perturbations or [None] * agent_count, strict=True)
            results = [policy.step(*arguments) for policy, *arguments in agent_arguments]
            outputs, next_memories = zip(*results, strict=True)
            return torch.cat(outputs, -1), next_memories

        def read_neurons(memories: Any) -> Tensor:
            signals = [
                policy.read_neurons(memory).tensor_split(2, -1)
                for policy, memory in zip(policies, memories, strict=True)
            ]
            outputs, states = zip(*signals, strict=True)
            return torch.cat([*outputs, *states], -1)

        def read_state(memories: Any) -> Tensor:
            return torch.cat([policy.read_state(memory) for policy, memory in zip(policies, memories, strict=True)], -1)

        return Policy(tuple(policy.memory for policy in policies), step, read_neurons, read_state)

    def get_element_groups(self) -> dict[str, list[str]]:
        """Return the groups by qualified name. An unqualified name denotes the same elements in every agent."""
        member_groups = self.members[0].get_element_groups()
        groups = {name: _qualify_names(self.ports.agents, elements) for name, elements in member_groups.items()}
        for agent in self.ports.agents:
            for name, elements in member_groups.items():
                groups[f"{agent}.{name}"] = _qualify_names([agent], elements)
        return groups

    def build_perturbations(self, get_overrides: OverrideLookup, include_connections: bool) -> list[Any]:
        def create_lookup(agent: str) -> OverrideLookup:
            return lambda names: get_overrides(np.char.add(f"{agent}.", np.array(names, str)))

        return [
            self.member(agent).build_perturbations(create_lookup(agent), include_connections)
            for agent in self.ports.agents
        ]


def _qualify_names(agents: Sequence[str], names: Sequence[str]) -> list[str]:
    return [f"{agent}.{name}" for agent in agents for name in names]


def get_first_member(controller: Controller) -> Controller:
    return controller.members[0] if isinstance(controller, MultiAgentController) else controller


def get_members(controller: Controller) -> list[Controller]:
    return list(controller.members) if isinstance(controller, MultiAgentController) else [controller]
