"""What an evaluation returns to its caller."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ...envs.core.episode import EpisodeState
from ...envs.core.registry import find_spec, get_task_class
from ...envs.lanes import pytree
from ...envs.task import Columns


class Metric(NamedTuple):
    """How errors are reported: as `sign * error`, under `name`. In a third-party env, that is the return."""

    name: str
    sign: int

    @classmethod
    def from_summary(cls, summary: dict[str, Any]) -> Metric:
        """Return the metric of the run that has `summary`."""
        return RETURN if summary["shown_as_return"] else ERROR

    @classmethod
    def from_env_id(cls, env_id: str) -> Metric:
        return ERROR if get_task_class(find_spec(env_id).id) else RETURN


ERROR = Metric("error", 1)
RETURN = Metric("return", -1)
OBJECTIVE = Metric("objective", 1)


def count_recorded_steps(step_count: int, stride: int) -> int:
    """Return the length of the recording of `step_count` steps: the start, every `stride`-th step, and the last."""
    return math.ceil(step_count / stride) + 1


class Recording(NamedTuple):
    """Every recorded step of some episodes, in arrays of shape (individuals, trials, steps + 1, ...).

    Index 0 on the step axis is the start, where the action is 0. An episode that ends early repeats its last step.

    Attributes:
        state: The task's named tuple, with such an array at each leaf. It is None in a third-party env.
        observation: The sensors' readings.
        action: The controller's outputs that led to this step.
        activity: The outputs of the controller's neurons.
        info: The outcomes so far, by name.
        step: The number of env steps so far.
        whole: `state`, with everything else that the task needs to draw it. It is None in a third-party env.
        neuron_state: The neurons' states, such as a CTRNN's y. In your own module, it equals `activity`.
    """

    state: Any
    observation: np.ndarray
    action: np.ndarray
    activity: np.ndarray
    info: Columns
    step: np.ndarray
    whole: EpisodeState | None
    neuron_state: np.ndarray

    def episode(self, individual: int, trial: int) -> Recording:
        """Select one episode.

        Args:
            individual: The index of its genome.
            trial: The index of its trial.

        Returns:
            A recording whose arrays have shape (steps + 1, ...), and end with the episode.
        """
        length = int(self.step[individual, trial].argmax()) + 1
        episode: Recording = pytree.map_leaves(lambda array: array[individual, trial, :length], self)
        return episode


@dataclass(frozen=True)
class Result:
    """The scores and outcomes of some individuals, all in the same trials.

    Attributes:
        error: Shape (individuals,); lower is better. It is NaN for a genome or an action that was not finite.
        steps: The number of env steps that were simulated.
        outcomes: Arrays of shape (individuals, trials, ...) by name: each episode's "error" and "effort", its last
            info, and its descriptors.
        trials: Arrays of shape (trials, ...) by name: every option of the trials.
        objective: Shape (individuals,); lower is better. It equals `error` unless another objective was given.
        engine: The title of the physics engine, if the task has a choice.
        recording: The recorded steps, if `record` was true.
    """

    error: np.ndarray
    steps: int
    outcomes: Columns
    trials: Columns
    objective: np.ndarray
    engine: str | None = None
    recording: Recording | None = None
    # `objective` before its trials were combined. It has shape (individuals,) if the user's function combines them.
    trial_objectives: np.ndarray = field(kw_only=True, repr=False)

    @property
    def on_engine(self) -> str:
        """Text to append to a score in a sentence, such as ", on PyBullet". It is empty if there is no choice."""
        return f", on {self.engine}" if self.engine else ""

    def get_recording(self) -> Recording:
        """Return `recording`, for code that has evaluated with `record=True`."""
        assert self.recording, "the evaluation must be made with record=True"
        return self.recording
