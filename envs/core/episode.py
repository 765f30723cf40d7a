"""Episode logic that all tasks share: the clock, termination, clipping, noise and frame skipping.

Every env and every evaluation path steps through `EpisodeDynamics`. A task step is one call of `Task.move`, and an
env step is `frame_skip` task steps.
"""

import math
from collections.abc import Callable, Sequence
from functools import cached_property, reduce
from operator import or_
from typing import Any, NamedTuple

import numpy as np

from .. import noise
from ..checks import TaskError
from ..lanes import Lanes, Real, clip, is_nan, maximum, pytree
from ..lanes.blocks import Block, Layout, from_blocks, to_blocks
from ..lanes.control_flow import emit_loop, select_tree, trace_all_branches
from ..lanes.ir_builder import create_builder
from ..lanes.kernel import generate_ir
from ..lanes.scalar import Scalar
from ..lanes.side_effects import guard_method, refuse_caught_errors, refuse_changes
from ..lanes.snapshot import PACKAGE_NAME
from ..lanes.targets import KernelIR, get_default_target
from ..lanes.values import SCALARS, convert
from ..task import Columns, Task, Trial
from . import trace_errors, trials
from .arguments import Range, bind_arguments, compute_step_bounds, get_ranges

SCALAR_METHODS = ("cost", "error", "done", "exertion")  # they return one number
LANE_METHODS = (*SCALAR_METHODS, "move", "settle", "sense", "report", "describe")
STATE_METHODS = ("move", "settle")  # they return a state, and so may build it in place


class EpisodeState(NamedTuple):
    """The task's state, and the bookkeeping of its episode. The leaves are lanes, arrays or floats."""

    clock: Real  # elapsed task steps
    seed: Real  # of the trial's noise
    cost: Real  # after the last env step
    state: Any  # the task's state
    effort: Real  # `Task.exertion`, summed over the elapsed task steps
    arguments: dict[str, Real]  # the values of the ranged arguments
    steps: Real | None  # the length in task steps, or None if it does not depend on `arguments`


class EpisodeDynamics:
    """Initializes, steps and observes the episodes of a task.

    Actions and observations are flat lists here: those of several agents are concatenated.
    """

    def __init__(self, task: Task[Any], max_episode_steps: int | None = None) -> None:
        """`max_episode_steps` bounds `max_length`, at which an evaluator stops. Kernels do not depend on it."""
        self.task = task
        self._is_bundled = type(task).__module__.partition(".")[0] == PACKAGE_NAME
        agent_count = len(task.agent_names) or 1
        self.agent_shape = (agent_count,) if task.agent_names else ()
        self.sensors = task.sensors * agent_count
        self.motor_count = len(task.motors) * agent_count

        ranges = get_ranges(task)
        self._min_steps, self._max_steps = compute_step_bounds(task)
        self.frame_skip_range = ranges.get("frame_skip") or Range(task.frame_skip, task.frame_skip)
        unlimited_length = math.ceil(self._max_steps / self.frame_skip_range.low)
        self.is_time_limited = max_episode_steps is not None and max_episode_steps < unlimited_length
        self.max_length = min(unlimited_length, max_episode_steps or unlimited_length)  # in env steps
        self.has_done = type(task).done is not Task.done
        self.has_variable_length = self.has_done or self._min_steps < self._max_steps or "frame_skip" in ranges
        self.terminates_at_step_limit = task.terminates or task.reward == "terminal"

        self._settle_kernel_ir: KernelIR | None = None
        self._settle_width = get_default_target().width  # stored, since a copy may run on a host of another width
        self._validate_task()
        initial_episode = self._create_initial_episodes(trials.resolve(task, 1))
        # An episode with float leaves, which defines the structure for `pytree.unflatten`.
        self.template: EpisodeState = pytree.map_leaves(lambda leaf: float(np.ravel(leaf)[0]), initial_episode)
        self.size = len(pytree.leaves(initial_episode))  # the number of leaves
        if type(task).settle is not Task.settle:
            self._settle_kernel_ir = generate_ir(self._trace_settle, [Layout(self.size)], self._settle_width)

    def _validate_task(self) -> None:
        """Raise `TaskError` for noise on an unbounded sensor, or a nondeterministic or side-effecting `start`."""
        task = self.task
        if task.sensor_noise and not np.isfinite([(sensor.low, sensor.high) for sensor in task.sensors]).all():
            raise TaskError("sensor_noise is a fraction of each sensor's range, so the sensors' bounds must be finite")
        # Some errors occur only with one trial, and others only with several.
        self.create_initial_rows(trials.resolve(task, 1))
        initial_rows = self.create_initial_rows(trials.resolve(task, 2))
        repeated_rows = self.create_initial_rows(trials.resolve(task, 2))
        if not np.array_equal(initial_rows, repeated_rows, equal_nan=True):
            raise TaskError(
                f"{type(task).__name__}'s initial state must follow from `chance` alone, not from np.random"
            )
        if not self._is_bundled:  # after the calls above, which have filled any cache
            lane_methods = tuple(getattr(task, name) for name in LANE_METHODS)
            with trace_errors.explain_lane_errors(task, "start"):
                refuse_changes(lane_methods, lambda: self.create_initial_rows(trials.resolve(task, 3)))

    # Methods on arrays and floats.

    def _create_initial_episodes(self, trial_options: Trial) -> EpisodeState:
        """Return the episodes before `Task.settle`. Each leaf is a number, or an array of shape (trials,)."""
        arguments = {name: trial_options[name] for name in get_ranges(self.task)}
        steps: Any = self._compute_trial_steps(arguments) if self._min_steps < self._max_steps else None
        with trace_errors.explain_array_errors(self.task, "start"):
            task = bind_arguments(self.task, trial_options, self._max_steps if steps is None else steps)
            state = task.start(trial_options)
        return EpisodeState(
            clock=0, seed=trial_options["seed"], cost=0, state=state, effort=0, arguments=arguments, steps=steps
        )

    def _compute_trial_steps(self, arguments: Columns) -> np.ndarray:
        """Return `Task.steps` for each row of the ranged `arguments`, evaluated on Python numbers."""
        step_counts = []
        for row in zip(*(column.tolist() for column in arguments.values()), strict=True):
            values = dict(zip(arguments, row, strict=True))
            step_counts.append(bind_arguments(self.task, values).steps)
        steps = np.array(step_counts)
        if steps.max(initial=0) > self._max_steps:
            raise TaskError(
                f"{type(self.task).__name__}.steps must have its maximum at a bound of each range, but is "
                f"{steps.max()} inside the ranges and at most {self._max_steps} at their bounds"
            )
        return steps

    def create_initial_rows(self, trial_options: Columns) -> np.ndarray:
        """Return the flattened initial episode of each trial, as float32 of shape (trials, size)."""
        leaves = pytree.leaves(self._create_initial_episodes(trial_options))
        trial_count = len(trial_options["seed"])
        rows = np.empty((trial_count, len(leaves)), np.float32)
        for leaf_index, leaf in enumerate(leaves):
            if not isinstance(leaf, int | float) and np.shape(leaf) not in ((), (trial_count,)):
                raise TaskError(
                    f"each field of a state must be one number per trial, not shape {np.shape(leaf)}: "
                    "split a vector, as list(vector.T)"
                )
            rows[:, leaf_index] = leaf
        if not self._settle_kernel_ir or not trial_count:
            return rows
        settle_kernel = get_default_target().load(self._settle_kernel_ir)
        blocks = to_blocks(rows, self._settle_width)
        settle_kernel((blocks,))
        return from_blocks(blocks, trial_count)

    def unpack(self, rows: np.ndarray) -> EpisodeState:
        """Unflatten `rows` of shape (..., size) into episodes with an array of shape (...) at each leaf."""
        return pytree.unflatten(self.template, np.moveaxis(rows, -1, 0))

    def unpack_row(self, row: np.ndarray) -> EpisodeState:
        """Unflatten `row` of shape (size,) into one episode with a `Scalar` at each leaf."""
        return pytree.unflatten(self.template, map(Scalar, row.tolist()))

    def get_step_count(self, episode: EpisodeState) -> np.ndarray:
        """Return the number of elapsed env steps."""
        frame_skip = episode.arguments.get("frame_skip", self.task.frame_skip)
        return np.asarray(np.ceil(episode.clock / frame_skip), int)

    def get_episode_task(self, episode: EpisodeState) -> Task[Any]:
        """Return the task, with `episode`'s values of the ranged arguments."""
        steps = self._max_steps if episode.steps is None else episode.steps
        return bind_arguments(self.task, episode.arguments, steps)

    # Methods on lanes. Stored runs hash the traced code, so the order of their operations must not change.

    def trace_method(self, episode: EpisodeState, method: str | Callable[..., Any], *arguments: Any) -> Any:
        """Return the result of a lane method for `episode.state` and `arguments`.

        `method` is the name of a task's method, or a function of (task, state, *arguments) that counts as `move`.
        """
        task = self.get_episode_task(episode)
        method_name = method if isinstance(method, str) else "move"
        function = getattr(task, method) if isinstance(method, str) else lambda *args: method(task, *args)
        with (
            trace_errors.explain_lane_errors(task, method_name),
            noise.use_stream(episode.seed, episode.clock, method_name),
        ):
            if self._is_bundled:
                result = trace_all_branches(function, episode.state, *arguments)
            else:
                guarded = guard_method(function, method_name in STATE_METHODS, has_ranges=bool(get_ranges(task)))
                with refuse_caught_errors():
                    result = trace_all_branches(guarded, episode.state, *arguments)
        if method_name in SCALAR_METHODS:
            self._check_scalar(method_name, result)
        return result

    def _check_scalar(self, method_name: str, result: Any) -> None:
        if isinstance(result, (Lanes, *SCALARS)) or getattr(result, "shape", None) == ():
            return
        task_class = type(self.task)
        if method_name == "error" and task_class.error is Task.error:
            method_name = "cost"
        message = f"{task_class.__name__}.{method_name} must return one number, not {result!r}"
        if self.agent_shape:
            message += ": all agents share it; `report` may return a value for each agent"
        raise TaskError(message)

    def _trace_settle(self, episodes: Block) -> None:
        """The kernel body that applies `Task.settle` to `episodes` in place."""
        episode = pytree.unflatten(self.template, episodes.load())
        state = self._normalize_state(episode, self.trace_method(episode, "settle"), "settle")
        episodes.store(pytree.leaves(episode._replace(state=state)))

    def _normalize_state(self, episode: EpisodeState, state: Any, method_name: str) -> Any:
        """Return `state`, which `method_name` returned, with the structure of `episode.state` and lanes as leaves."""
        leaves = pytree.get_matching_leaves(episode.state, state)
        if leaves is None:
            raise TaskError(
                f"{type(self.task).__name__}.{method_name} must return a state with the structure that `start` returned"
            )
        return pytree.unflatten(episode.state, map(convert, leaves))

    def is_at_step_limit(self, episode: EpisodeState) -> Any:
        return episode.clock >= self.get_episode_task(episode).steps

    def is_done(self, episode: EpisodeState) -> Any:
        """Return `Task.done` as a condition, which is false before the first step."""
        if not self.has_done:
            return False
        has_stepped = episode.clock > 0
        return has_stepped & (self.trace_method(episode, "done") != 0)

    def is_over(self, episode: EpisodeState) -> Any:
        return self.is_at_step_limit(episode) | self.is_done(episode)

    def update_cost(self, episode: EpisodeState) -> EpisodeState:
        """Return `episode` with the cost of its current state."""
        return episode._replace(cost=convert(self.trace_method(episode, "cost")))  # type: ignore[arg-type]

    def observe(self, episode: EpisodeState) -> list[Any]:
        """Return the flat observation: each sensor's reading, clipped and with sensor noise."""
        readings = pytree.leaves(self.trace_method(episode, "sense"))
        if len(readings) != len(self.sensors):
            raise TaskError(
                f"{type(self.task).__name__}.sense must return a reading for each of {len(self.sensors)} sensors, "
                f"not {len(readings)} readings"
            )
        observation = []
        for index, (reading, sensor) in enumerate(zip(readings, self.sensors, strict=True)):
            channel = self.motor_count + index  # the motors use the first noise channels
            observation.append(self._add_noise(episode, "sensor_noise", reading, sensor.low, sensor.high, channel))
        return observation

    def compute_motor_commands(self, episode: EpisodeState, action: Sequence[Any]) -> list[Any]:
        """Return the flat `action`, clipped to [-1, 1] and with motor noise."""
        return [
            self._add_noise(episode, "motor_noise", convert(value), -1, 1, channel)
            for channel, value in enumerate(action)
        ]

    def _add_noise(
        self, episode: EpisodeState, setting_name: str, value: Any, low: float, high: float, channel: int
    ) -> Lanes:
        """Return `value` plus Gaussian noise, clipped to [`low`, `high`] both before and after the addition.

        The task's setting `setting_name` is the standard deviation, as a fraction of `high - low`.
        """
        value = clip(value, low, high)
        noise_fraction = getattr(self.get_episode_task(episode), setting_name)
        if isinstance(noise_fraction, Lanes) or noise_fraction:
            deviation = noise_fraction * (high - low)
            value = clip(value + deviation * noise.hash_to_normal(episode.seed, episode.clock, channel), low, high)
        return convert(value)

    def split_by_agent(self, commands: Sequence[Any]) -> list[Any]:
        """Return the flat `commands` as `Task.move` takes them: with several agents, as a list for each."""
        return pytree.to_object_array(commands).reshape(*self.agent_shape, -1).tolist()  # type: ignore[no-any-return]

    def advance_clock(self, episode: EpisodeState, next_state: Any, commands: list[Any]) -> EpisodeState:
        """Return `episode` one task step later, in `next_state` and with the effort of `commands` added."""
        effort = convert(episode.effort + self.trace_method(episode, "exertion", commands))
        next_state = self._normalize_state(episode, next_state, "move")
        return episode._replace(clock=episode.clock + 1, state=next_state, effort=effort)  # type: ignore[arg-type]

    def advance(self, episode: EpisodeState, action: Sequence[Any]) -> EpisodeState:
        """Return `episode` one env step later, without updating its cost.

        If episodes can end at different times, one that is over stays unchanged.
        """
        commands = self.split_by_agent(self.compute_motor_commands(episode, action))
        max_frame_skip = int(self.frame_skip_range.high)
        end_clock = episode.clock + self.get_episode_task(episode).frame_skip

        def is_active(current: EpisodeState) -> Any:
            return (current.clock < end_clock) & ~self.is_over(current)

        def take_task_step(_: Any, current: EpisodeState) -> EpisodeState:
            current = self.restore_constants(current, episode)
            next_state = self.trace_method(current, "move", commands, current.clock + 1)
            advanced = self.advance_clock(current, next_state, commands)
            if self.has_variable_length or self.task.steps % max_frame_skip:  # it can end within an env step
                return select_tree(is_active(current), advanced, current)
            return advanced

        if max_frame_skip > 1:
            result = emit_loop(max_frame_skip, take_task_step, episode, is_active if self.has_variable_length else None)
        else:
            result = take_task_step(0, episode)
        return self.restore_constants(result, episode)

    def restore_constants(self, current: EpisodeState, before_loop: EpisodeState) -> EpisodeState:
        """Return `current` with the loop-invariant fields of `before_loop`, so derived values are computed once."""
        return current._replace(arguments=before_loop.arguments, steps=before_loop.steps)

    def compute_reward(self, before: EpisodeState, after: EpisodeState) -> Real:
        """Return the reward of the env step from `before` to `after`, whose costs must be up to date."""
        if self.task.reward == "terminal":
            return select_tree(self.is_over(after), -after.cost, 0.0)
        return before.cost - after.cost

    def compute_info(self, episode: EpisodeState) -> dict[str, Any]:
        """Return the env's `info`: the ranged arguments and `Task.report`."""
        return episode.arguments | dict(self.trace_method(episode, "report"))

    def compute_outcomes(self, episode: EpisodeState) -> dict[str, Any]:
        """Return the error, mean effort, info and descriptors. A task's key may replace "effort", but not "error"."""
        error = self.trace_method(episode, "error")
        outcomes = {"error": error, "effort": episode.effort / maximum(episode.clock, 1)}
        outcomes.update(self.compute_info(episode))
        outcomes.update(self.trace_method(episode, "describe"))
        outcomes["error"] = error
        return outcomes

    def _trace_on_placeholders(self, function: Callable[[EpisodeState], Any]) -> Any:
        """Return the result of `function` on lanes that are never compiled. Only its structure is meaningful."""
        with create_builder(1):
            placeholders = (Lanes(f"%field{index}") for index in range(self.size))
            return function(pytree.unflatten(self.template, placeholders))

    def count_result_leaves(self, function: Callable[[EpisodeState], Any]) -> int:
        return len(pytree.leaves(self._trace_on_placeholders(function)))

    def _infer_shapes(self, function: Callable[[EpisodeState], dict[str, Any]]) -> dict[str, tuple[int, ...]]:
        return {name: np.array(value, object).shape for name, value in self._trace_on_placeholders(function).items()}

    @cached_property
    def info_shapes(self) -> dict[str, tuple[int, ...]]:
        """The shape of each info value, in one episode."""
        return self._infer_shapes(self.compute_info)

    @cached_property
    def outcome_shapes(self) -> dict[str, tuple[int, ...]]:
        """The shape of each outcome, in one episode."""
        return self._infer_shapes(self.compute_outcomes)


def contains_nan(values: Sequence[Any]) -> Any:
    """Return the condition that, in a lane, any of `values` is NaN."""
    return reduce(or_, map(is_nan, values))
