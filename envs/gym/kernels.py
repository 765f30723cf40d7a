"""A task's compiled kernels. They are traced again for every env, and so reflect any change to the task's code.

Each `_trace_...` method is the body of one kernel. Its `Block` parameters are the kernel's array arguments.
"""

import hashlib
import math
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from ..core.episode import EpisodeDynamics, EpisodeState, contains_nan
from ..engines import Simulator
from ..lanes import Real, pytree
from ..lanes.blocks import Block, Layout, allocate_blocks, from_blocks, to_blocks
from ..lanes.control_flow import select_tree
from ..lanes.kernel import KernelBody, generate_ir, trace_kernel
from ..lanes.targets import Kernel, KernelIR, get_default_target
from ..task import Columns, get_engine

OUTCOME_SLICE_SIZE = 4096  # episodes in one call of the outcome kernel, so that its arrays stay in the cache

# The bits of the step kernel's return value, in the order of the conditions that its body returns.
NAN_ACTION = 1
TERMINATED = 2
TRUNCATED = 4

FLAG_LAYOUT = Layout(1, "bool")
REWARD_LAYOUT = Layout(1, "float64")


class _KernelSet:
    """Holds kernels as attributes. A copy, even in another process, loads them from their IR without tracing again."""

    def __init__(self, dynamics: EpisodeDynamics, width: int) -> None:
        self.dynamics = dynamics
        self.width = width
        self._sources: dict[str, KernelIR] = {}  # by the name of the kernel's attribute

    def _compile_kernel(self, attribute_name: str, body: KernelBody, *layouts: Layout) -> Kernel:
        self._sources[attribute_name] = generate_ir(body, layouts, self.width)
        return get_default_target().load(self._sources[attribute_name])

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | dict.fromkeys(self._sources)

    def __setstate__(self, state: dict[str, Any]) -> None:
        kernels = {name: get_default_target().load(source) for name, source in state["_sources"].items()}
        vars(self).update(state | kernels)

    def _load_episode(self, block: Block) -> EpisodeState:
        return pytree.unflatten(self.dynamics.template, block.load())


class Kernels(_KernelSet):
    """The kernels of an env.

    `outputs` means the observations, followed by one array for each info key. `results` means the rewards, the
    terminated flags and the truncated flags, followed by the `outputs`.
    """

    def __init__(self, dynamics: EpisodeDynamics, width: int) -> None:
        super().__init__(dynamics, width)
        task = dynamics.task
        engine = get_engine(task)
        self.simulator_class = engine.simulator if engine else None
        # The shape in one episode, and the dtype, of each output.
        self.output_specs = [((*dynamics.agent_shape, len(task.sensors)), "float32")]
        for name, shape in dynamics.info_shapes.items():
            self.output_specs.append((shape, "bool" if name in task.flags else "float32"))

        episode_layout = Layout(dynamics.size)
        action_layout = Layout(dynamics.motor_count)
        output_layouts = [Layout(math.prod(shape), dtype) for shape, dtype in self.output_specs]
        result_layouts = [REWARD_LAYOUT, FLAG_LAYOUT, FLAG_LAYOUT, *output_layouts]
        self.observe = self._compile_kernel("observe", self._trace_observe, episode_layout, *output_layouts)
        if not self.simulator_class:
            self.step = self._compile_kernel(
                "step", self._trace_step, episode_layout, episode_layout, action_layout, *result_layouts
            )
            return

        self.substate_layout = Layout(len(pytree.leaves(self.simulator_class.get_substate(dynamics.template.state))))
        zero_commands: list[Real] = [0.0] * dynamics.motor_count
        self.control_layout = Layout(
            dynamics.count_result_leaves(lambda episode: self._compute_controls(episode, zero_commands))
        )
        prepare_layouts = (episode_layout, episode_layout, action_layout, action_layout, self.control_layout)
        self.prepare_step = self._compile_kernel("prepare_step", self._trace_prepare_step, *prepare_layouts)
        merge_layouts = (episode_layout, action_layout, self.substate_layout, FLAG_LAYOUT, self.control_layout)
        self.merge_substates = self._compile_kernel("merge_substates", self._trace_merge_substates, *merge_layouts)
        self.step = self._compile_kernel(
            "step", self._trace_finish_step, episode_layout, episode_layout, *result_layouts
        )

    def _store_outputs(self, episode: EpisodeState, outputs: tuple[Block, ...]) -> None:
        values = [self.dynamics.observe(episode), *self.dynamics.compute_info(episode).values()]
        for output, value in zip(outputs, values, strict=True):
            output.store_rows(pytree.leaves(value))

    def _trace_observe(self, episodes: Block, *outputs: Block) -> None:
        """Update the cost of `episodes` in place, and store `outputs`."""
        episode = self.dynamics.update_cost(self._load_episode(episodes))
        episodes.store(pytree.leaves(episode))
        self._store_outputs(episode, outputs)

    def _trace_step(self, episodes: Block, next_episodes: Block, actions: Block, *results: Block) -> list[Real]:
        """Take one env step. Return the conditions for NAN_ACTION, TERMINATED and TRUNCATED."""
        before = self._load_episode(episodes)
        action = actions.load_rows()
        has_nan_action = contains_nan(action)
        after = self.dynamics.advance(before, action)
        terminated, truncated = self._store_results(before, after, next_episodes, results)
        return [has_nan_action, terminated, truncated]

    def _store_results(
        self, before: EpisodeState, after: EpisodeState, next_episodes: Block, results: tuple[Block, ...]
    ) -> tuple[Real, Real]:
        """Store `after`, with its cost updated, and the `results` of the step. Return (terminated, truncated)."""
        dynamics = self.dynamics
        after = dynamics.update_cost(after)
        if dynamics.terminates_at_step_limit:
            terminated = dynamics.is_over(after)
            truncated = False
        else:
            terminated = dynamics.is_done(after)
            truncated = dynamics.is_at_step_limit(after)
        next_episodes.store(pytree.leaves(after))
        rewards, terminated_flags, truncated_flags = results[:3]
        rewards.store([dynamics.compute_reward(before, after)])
        terminated_flags.store([terminated])
        truncated_flags.store([truncated])
        self._store_outputs(after, results[3:])
        return terminated, truncated

    # With a simulator, an env step calls `prepare_step`; then the simulator and `merge_substates`, `frame_skip` times;
    # and then `step`.

    def _compute_controls(self, episode: EpisodeState, commands: list[Real]) -> list[Real]:
        """Return the simulator's control inputs for the flat motor `commands`."""
        assert self.simulator_class
        agent_commands = self.dynamics.split_by_agent(commands)
        controls: list[Real] = self.dynamics.trace_method(
            episode, self.simulator_class.compute_controls, agent_commands
        )
        return controls

    def _trace_prepare_step(
        self, episodes: Block, episode_copies: Block, actions: Block, commands: Block, controls: Block
    ) -> list[Real]:
        """Copy `episodes`, and compute `commands` and `controls` from `actions`. Return the NAN_ACTION condition."""
        episode = self._load_episode(episodes)
        action = actions.load_rows()
        episode_copies.store(pytree.leaves(episode))
        motor_commands = self.dynamics.compute_motor_commands(episode, action)
        commands.store_rows(motor_commands)
        controls.store_rows(self._compute_controls(episode, motor_commands))
        return [contains_nan(action)]

    def _trace_merge_substates(
        self, episodes: Block, commands: Block, substates: Block, running_mask: Block, controls: Block
    ) -> None:
        """Advance the running `episodes` to the simulated `substates`, and update `running_mask` and `controls`."""
        assert self.simulator_class
        before = self._load_episode(episodes)
        motor_commands = commands.load_rows()
        is_running = running_mask.load_flag()
        substate = pytree.unflatten(self.simulator_class.get_substate(before.state), substates.load_rows())
        advanced = _advance_with_substate(self.dynamics, self.simulator_class, before, substate, motor_commands)
        after = select_tree(is_running, advanced, before)
        episodes.store(pytree.leaves(after))
        running_mask.store([is_running & ~self.dynamics.is_over(after)])
        controls.store_rows(self._compute_controls(after, motor_commands))

    def _trace_finish_step(self, previous_episodes: Block, episodes: Block, *results: Block) -> list[Real]:
        """Store the `results` of a simulated env step. Return the same conditions as `_trace_step`."""
        before = self._load_episode(previous_episodes)
        after = self._load_episode(episodes)
        terminated, truncated = self._store_results(before, after, episodes, results)
        return [False, terminated, truncated]


class OutcomeKernel(_KernelSet):
    """Computes the outcomes of episodes: their error, effort, info and descriptors."""

    def __init__(self, dynamics: EpisodeDynamics) -> None:
        super().__init__(dynamics, get_default_target().width)
        self._shapes = dynamics.outcome_shapes
        self._sizes = [math.prod(shape) for shape in self._shapes.values()]
        self._columns = [slice(*bounds) for bounds in pairwise(accumulate(self._sizes, initial=0))]
        self._kernel = self._compile_kernel(
            "_kernel", self._trace_outcomes, Layout(dynamics.size), Layout(sum(self._sizes))
        )

    def _trace_outcomes(self, episodes: Block, outcomes: Block) -> None:
        outcomes.store(pytree.leaves(self.dynamics.compute_outcomes(self._load_episode(episodes))))

    def _compute_table(self, rows: np.ndarray) -> np.ndarray:
        episode_blocks = to_blocks(rows, self.width)
        outcome_blocks = allocate_blocks(len(episode_blocks), sum(self._sizes), self.width)
        self._kernel((episode_blocks, outcome_blocks))
        return from_blocks(outcome_blocks, len(rows))

    def __call__(self, episodes: np.ndarray) -> Columns:
        """Return each outcome, of shape (..., *outcome_shape), for flattened `episodes` of shape (..., leaves)."""
        rows = episodes.reshape(-1, self.dynamics.size)
        starts = range(0, len(rows), OUTCOME_SLICE_SIZE)
        tables = [self._compute_table(rows[start : start + OUTCOME_SLICE_SIZE]) for start in starts]
        table = tables[0] if len(tables) == 1 else np.concatenate(tables)
        return {
            name: table[:, columns].reshape(*episodes.shape[:-1], *shape)
            for (name, shape), columns in zip(self._shapes.items(), self._columns, strict=True)
        }


def _advance_with_substate(
    dynamics: EpisodeDynamics,
    simulator_class: type[Simulator],
    episode: EpisodeState,
    substate: Any,
    commands: list[Real],
) -> EpisodeState:
    """Return `episode` after one task step in which the simulator has computed `substate`."""
    agent_commands = dynamics.split_by_agent(commands)
    next_state = dynamics.trace_method(
        episode, simulator_class.compute_next_state, substate, agent_commands, episode.clock + 1
    )
    return dynamics.advance_clock(episode, next_state, agent_commands)


def compute_dynamics_digest(dynamics: EpisodeDynamics) -> bytes:
    """Return a SHA-256 digest of the traced code of the task's lane methods. It is the same on every processor."""
    engines = dynamics.task.physics_engines()
    simulator_class = engines[-1].simulator if engines else None  # if there is one, `move` cannot be traced

    def trace_lane_methods(episodes: Block, actions: Block) -> list[Real]:
        before = pytree.unflatten(dynamics.template, episodes.load())
        action = actions.load()
        if simulator_class:
            substate = simulator_class.get_substate(before.state)
            after = _advance_with_substate(dynamics, simulator_class, before, substate, action)
        else:
            after = dynamics.advance(before, action)
        return pytree.leaves(
            [
                dynamics.update_cost(after),
                dynamics.is_over(after),
                dynamics.observe(after),
                dynamics.compute_outcomes(after),
            ]
        )

    traced = trace_kernel(trace_lane_methods, [Layout(dynamics.size), Layout(dynamics.motor_count)], 1)
    return hashlib.sha256(traced.text.encode()).digest()
