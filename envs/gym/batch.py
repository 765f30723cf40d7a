"""A batch of episodes that compiled kernels step together. Every env wraps one."""

from typing import Any

import numpy as np

from ..checks import InputError
from ..core.episode import EpisodeDynamics, EpisodeState
from ..engines import Simulator
from ..lanes import pytree
from ..lanes.blocks import allocate_blocks, from_blocks, to_blocks
from ..lanes.targets import get_default_target
from ..log import warn_once
from ..task import Columns, Task, get_engine
from .kernels import NAN_ACTION, Kernels


class Batch:
    """The states of `episode_count` episodes.

    Attributes:
        episodes: The flattened states, of shape (blocks, leaves, width).
        padded_count: `episode_count`, rounded up to full blocks. Arrays for the kernels have this many rows.
        actions: The input buffer of `step`, of shape (padded_count, [agents,] motors).
    """

    def __init__(self, kernels: Kernels, episode_count: int) -> None:
        self.kernels = kernels
        self.dynamics = kernels.dynamics
        self.width = kernels.width
        self.task = self.dynamics.task
        self.episode_count = episode_count
        self.has_started = False
        template_rows = np.tile(pytree.leaves(self.dynamics.template), (episode_count, 1))
        self.episodes = to_blocks(template_rows, self.width)
        self._scratch_episodes = allocate_blocks(*self.episodes.shape)
        self.padded_count = len(self.episodes) * self.width
        self.actions = np.zeros((self.padded_count, *self.dynamics.agent_shape, len(self.task.motors)), np.float32)
        self._output_specs = [((self.padded_count, *shape), np.dtype(dtype)) for shape, dtype in kernels.output_specs]

    def allocate_outputs(self) -> list[np.ndarray]:
        """Return uninitialized arrays for the observations, and then for each info key."""
        return [np.empty(shape, dtype) for shape, dtype in self._output_specs]

    def reset_episodes(self, indices: np.ndarray, trials: Columns) -> None:
        """Start the episodes at `indices`, each on its row of `trials`."""
        self.episodes[indices // self.width, :, indices % self.width] = self.dynamics.create_initial_rows(trials)
        last_lane = (self.episode_count - 1) % self.width
        self.episodes[-1, :, last_lane + 1 :] = self.episodes[-1, :, last_lane, None]  # pads the last block
        self.has_started = True

    def observe(self, outputs: list[np.ndarray]) -> None:
        """Write the current observations and info to `outputs`, and update the episodes' costs."""
        self.kernels.observe((self.episodes, *outputs))

    def step(self, results: tuple[np.ndarray, ...]) -> int:
        """Apply `actions`, and fill `results`, which is (rewards, terminated, truncated, *outputs).

        Returns:
            A bit mask, with TERMINATED or TRUNCATED set if that is true of any episode.
        """
        flags = self.kernels.step((self.episodes, self._scratch_episodes, self.actions) + results)  # noqa: RUF005 (faster)
        if flags & NAN_ACTION:
            raise InputError("the action contains NaN")
        self.episodes, self._scratch_episodes = self._scratch_episodes, self.episodes
        return flags

    def get_rows(self) -> np.ndarray:
        """Return a copy of the flattened states, of shape (episode_count, leaves)."""
        return from_blocks(self.episodes, self.episode_count).copy()

    def get_episode(self, index: int) -> EpisodeState:
        """Return the episode at `index`, with scalar leaves."""
        return self.dynamics.unpack_row(self.episodes[index // self.width, :, index % self.width])

    def close(self) -> None:
        """Release the resources of an external engine, if there is one."""


class SimulatedBatch(Batch):
    """A batch in which each episode has an external simulator for its bodies."""

    def __init__(self, kernels: Kernels, episode_count: int, simulator_class: type[Simulator]) -> None:
        simulator_class.check_installed()
        if episode_count > simulator_class.max_envs:
            search_engine = kernels.dynamics.task.physics_engines()[-1]
            alternative = ", ".join(f"{name}={value!r}" for name, value in search_engine.arguments.items())
            raise InputError(
                f"num_envs is {episode_count}, but each env on this engine takes "
                f"{simulator_class.megabytes_per_instance} MB, "
                f"so the limit is {simulator_class.max_envs}; {alternative} has no such limit"
            )
        super().__init__(kernels, episode_count)
        self._simulator_class = simulator_class
        self._simulators: dict[int, Simulator] = {}  # by episode index
        self._commands = np.empty((self.padded_count, self.dynamics.motor_count), np.float32)
        self._substates = np.zeros((self.padded_count, kernels.substate_layout.field_count), np.float32)
        self._controls = np.empty((self.padded_count, kernels.control_layout.field_count), np.float32)
        self._is_unfinished = np.zeros(self.padded_count, bool)
        self._frame_skips = np.full(self.padded_count, self.task.frame_skip)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_simulators": {}}

    def reset_episodes(self, indices: np.ndarray, trials: Columns) -> None:
        super().reset_episodes(indices, trials)
        self._is_unfinished[indices] = True
        self._frame_skips[indices] = trials.get("frame_skip", self.task.frame_skip)
        for index in indices.tolist():
            self._reset_simulator(index)

    def _reset_simulator(self, index: int) -> Simulator:
        """Return the simulator of episode `index`, created if necessary and set to the episode's current state."""
        if index not in self._simulators:
            self._simulators[index] = self._simulator_class()
        episode = self.get_episode(index)
        self._simulators[index].reset(self.dynamics.get_episode_task(episode), episode.state)
        return self._simulators[index]

    def step(self, results: tuple[np.ndarray, ...]) -> int:
        previous_episodes = self._scratch_episodes  # `prepare_step` copies the episodes into it
        if self.kernels.prepare_step((self.episodes, previous_episodes, self.actions, self._commands, self._controls)):
            raise InputError("the action contains NaN")
        self._simulate_task_step(self._is_unfinished)
        for repeat_index in range(1, int(self.dynamics.frame_skip_range.high)):
            is_repeating = self._frame_skips > repeat_index
            is_running = self._is_unfinished & is_repeating
            self._simulate_task_step(is_running)
            self._is_unfinished[is_repeating] = is_running[is_repeating]
        return self.kernels.step((previous_episodes, self.episodes) + results)  # noqa: RUF005 (faster)

    def _simulate_task_step(self, running_mask: np.ndarray) -> None:
        """Advance the episodes in `running_mask` by one task step, and clear the entries of those that end."""
        rows = zip(running_mask.tolist(), self._controls.tolist(), strict=True)
        for index, (is_running, controls) in enumerate(rows):
            if is_running:
                simulator = self._simulators.get(index) or self._reset_simulator(index)  # a copied env has none yet
                self._substates[index] = simulator.step(controls)
        self.kernels.merge_substates((self.episodes, self._commands, self._substates, running_mask, self._controls))

    def close(self) -> None:
        while self._simulators:
            _, simulator = self._simulators.popitem()
            simulator.close()


def get_lane_count(task: Task[Any], episode_count: int) -> int:
    """Return the kernel width for a batch of `episode_count` episodes."""
    if episode_count == 1:
        return 1
    width = get_default_target().width
    return width * task.interleave if episode_count > width else width


def create_batch(kernels: Kernels, episode_count: int) -> Batch:
    if kernels.simulator_class:
        return SimulatedBatch(kernels, episode_count, kernels.simulator_class)
    return Batch(kernels, episode_count)


def create_env_batch(task: Task[Any], episode_count: int, env_args: dict[str, Any]) -> Batch:
    """Compile `task` and return the batch for a user's env.

    Warn if the reference engine is not installed, unless `env_args` select an engine explicitly.
    """
    engines = task.physics_engines()
    engine = get_engine(task)
    if engine and not engines[0].installed and all(env_args.get(name) is None for name in engine.arguments):
        warn_once(f"{engines[0].title} is not installed, so {type(task).__name__} runs on {engine.title}")
    kernels = Kernels(EpisodeDynamics(task), get_lane_count(task, episode_count))
    return create_batch(kernels, episode_count)
