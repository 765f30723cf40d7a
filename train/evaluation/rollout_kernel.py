"""The source of the fused path's kernel: a whole episode of a task and a controller, on lanes.

It knows no back end: any `Target` can compile it.
"""

import operator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...agents.controller import Controller
from ...agents.intervention_schedule import InterventionSchedule
from ...agents.tracing.compiled import LanePolicy
from ...agents.tracing.layers import find_best_index
from ...envs.core.episode import EpisodeDynamics, EpisodeState
from ...envs.lanes import clip, is_nan, pytree, where
from ...envs.lanes.blocks import Block, Layout
from ...envs.lanes.control_flow import broadcast_index, ceil_divide_step, emit_loop, select_tree
from ...envs.lanes.values import Real, convert
from .results import count_recorded_steps

TIMING_FIELD_COUNT = 3  # for each slot of a schedule: start, end and value


class RolloutArrays[T](NamedTuple):
    """The kernel's parameters in order, as arrays, as blocks or as numbers of fields."""

    episodes: T  # the initial episode states, which the final ones replace
    initial_states: T  # of the controller
    parameters: T  # the decoded genome
    timing: T  # of the interventions
    playback_signals: T  # (steps, signals), the same for all episodes of a call
    failures: T  # output: nonzero if the controller gave NaN
    log: T  # output: the fields of a `StepLog` for each recorded step
    final_states: T  # output: of the controller


class _LoopState(NamedTuple):
    episode: EpisodeState
    sensed: list[Real]  # the last observation after interventions; empty without a schedule
    memory: list[Real]  # of the controller
    checksum: Real  # NaN once any output has been
    final_state: list[Real]  # the controller's state after the episode's last step so far; empty unless returned


@dataclass(frozen=True)
class RolloutKernel:
    """Call it with a `Block` of each of the `RolloutArrays` to trace it.

    Attributes:
        schedule: Only its slots are compiled in; their times and values are inputs.
        stride: As in `EpisodeBatch`.
        initial_state_size: The number of values in the controller's initial state.
        returns_states: As in `EpisodeBatch`.
    """

    dynamics: EpisodeDynamics
    controller: Controller
    schedule: InterventionSchedule | None
    stride: int
    initial_state_size: int
    returns_states: bool

    @property
    def log_field_counts(self) -> tuple[int, ...]:
        """The number of fields in each array of a `StepLog`."""
        neuron_field_count = 2 * len(self.controller.neurons)
        return self.dynamics.size, len(self.dynamics.sensors), self.controller.ports.output_count, neuron_field_count

    def count_fields(self) -> RolloutArrays[int]:
        """Return the number of values that each array has for one episode."""
        log_length = count_recorded_steps(self.dynamics.max_length, self.stride) if self.stride else 0
        return RolloutArrays(
            episodes=self.dynamics.size,
            initial_states=self.initial_state_size,
            parameters=self.controller.genome_size,
            timing=TIMING_FIELD_COUNT * len(self.schedule.slots) if self.schedule else 0,
            playback_signals=0,
            failures=1,
            log=log_length * sum(self.log_field_counts),
            final_states=self.controller.state_size if self.returns_states else 0,
        )

    def get_layouts(self) -> list[Layout]:
        return [Layout(field_count) for field_count in self.count_fields()]

    def __call__(self, *arguments: Block) -> None:
        """Trace one block of episodes: load their inputs, loop over their steps, and store their outputs."""
        blocks = RolloutArrays(*arguments)
        dynamics = self.dynamics
        policy = LanePolicy(self.controller, blocks.parameters.load(), blocks.initial_states.load())
        first_episode = pytree.unflatten(dynamics.template, blocks.episodes.load())
        first_observation = dynamics.observe(first_episode)
        if self.stride:
            no_outputs = [0.0] * self.controller.ports.output_count
            entry = [dynamics.update_cost(first_episode), first_observation, no_outputs, policy.first_neurons]
            blocks.log.get_sub_block(0, sum(self.log_field_counts)).store(pytree.leaves(entry))

        def trace_step(index: str, state: _LoopState) -> _LoopState:
            episode = dynamics.restore_constants(state.episode, first_episode)
            return self._trace_step(blocks, policy, index, state._replace(episode=episode))

        def is_running(state: _LoopState) -> Any:
            return ~dynamics.is_over(state.episode)

        first_state = _LoopState(
            episode=first_episode,
            sensed=first_observation if self.schedule else [],
            memory=policy.memory,
            checksum=0.0,
            final_state=[0.0] * self.count_fields().final_states,
        )
        should_continue = is_running if dynamics.has_variable_length else None
        last_state = emit_loop(dynamics.max_length, trace_step, first_state, should_continue)
        blocks.episodes.store(pytree.leaves(last_state.episode))
        blocks.failures.store([is_nan(last_state.checksum)])
        blocks.final_states.store(last_state.final_state)

    def _trace_step(
        self, blocks: RolloutArrays[Block], policy: LanePolicy, index: str, state: _LoopState
    ) -> _LoopState:
        """Trace step `index`. A lane whose episode is over runs on, and keeps its outputs as they were."""
        dynamics = self.dynamics
        # Carrying the observation over from the previous step would take registers.
        observation = dynamics.observe(state.episode)
        sensed = state.sensed
        perturbations = None
        if self.schedule:
            signal_count = len(self.schedule.playback_columns)
            signals = blocks.playback_signals.get_sub_block(index, signal_count).load()
            timing = blocks.timing.load()
            sensed, perturbations = policy.intervene(self.schedule, index, timing, signals, observation, sensed)
        is_first_step = convert(broadcast_index(index)) == 0
        outputs, memory = policy.step(is_first_step, sensed or observation, state.memory, perturbations)
        # A sum propagates any NaN, and costs less than a test of each output.
        checksum = sum((clip(output, -1, 1) for output in outputs), state.checksum)
        was_over = dynamics.has_variable_length and dynamics.is_over(state.episode)
        checksum = where(was_over, state.checksum, checksum)
        episode = dynamics.advance(state.episode, self._decode_actions(outputs))
        if self.stride:
            log_entry = blocks.log.get_sub_block(ceil_divide_step(index, self.stride), sum(self.log_field_counts))
            entry = [dynamics.update_cost(episode), dynamics.observe(episode), outputs, policy.read_neurons(memory)]
            log_entry.store(select_tree(was_over, log_entry.load(), pytree.leaves(entry)))
        final_state = state.final_state
        if self.returns_states:
            final_state = select_tree(was_over, final_state, policy.read_state(memory))
        return _LoopState(episode, sensed, memory, checksum, final_state)

    def _decode_actions(self, outputs: list[Any]) -> list[Any]:
        """Return the motor commands: `outputs`, or the discrete action that each agent's largest output selects."""
        actions = self.dynamics.task.discrete_actions
        if not actions:
            return outputs
        logits_by_agent = pytree.to_object_array(outputs).reshape(-1, len(actions))
        action_indices = [find_best_index(operator.gt, logits) for logits in logits_by_agent]
        levels_by_motor = list(zip(*actions, strict=True))
        return [np.choose(action_index, levels) for action_index in action_indices for levels in levels_by_motor]
