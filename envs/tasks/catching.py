"""The base class of the tasks in which moving blinds the agent, so that it must reach the object from memory."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..checks import setting
from ..falling import GLIDER_KEYS, FallingTask, Object
from ..figures import Figure, FinalPositions, Memory
from ..lanes import Real, if_any, maximum, minimum, where
from ..leg import DT
from ..task import Trial

MEMORY_TRIAL_COUNT = 100  # trials in the `Memory` figure


class CatchingState(NamedTuple):
    """The state of a `CatchingTask`.

    Attributes:
        object: The falling object.
        x: The agent's position.
        blind: Whether the agent is blind. Once true, it stays true.
        sighted_steps: The number of steps completed before the agent went blind.
        misses: The miss at the landing, and the sum of the misses over the steps after it. None if `hold` is 0.
    """

    object: Object
    x: Real = 0.0
    blind: bool = False
    sighted_steps: Real = 0.0
    misses: tuple[Real, Real] | None = None


@dataclass(frozen=True, kw_only=True)
class CatchingTask(FallingTask):
    """Base class for a legless agent that goes permanently blind when `causes_blindness` is true."""

    hold: float = setting(0.0, "time units after the landing, over which the error is averaged", 0, 10_000)

    motors = ("left", "right")
    flags = ("blind",)
    keys = GLIDER_KEYS

    @abstractmethod
    def causes_blindness(self, state: CatchingState, action: list[Real]) -> Any:
        """Return whether taking `action` in `state` blinds the agent."""

    @abstractmethod
    def compute_miss(self, state: CatchingState) -> Real:
        """Return the miss: the error for the distance between the agent and the object in `state`."""

    @property
    def hold_steps(self) -> Real:
        """`hold`, converted to steps."""
        return np.rint(self.hold / DT)  # type: ignore[no-any-return]

    @property
    def steps(self) -> int:
        return super().steps + int(self.hold_steps)

    def start(self, trial: Trial) -> CatchingState:
        has_hold = np.ndim(self.hold) > 0 or self.hold > 0  # a ranged `hold` is an array here
        return CatchingState(self.release(trial), misses=(0.0, 0.0) if has_hold else None)

    def move(self, state: CatchingState, action: list[Real], step: Real) -> CatchingState:
        is_blind = state.blind | self.causes_blindness(state, action)
        x = self.glide(state.x, action)
        landing_step = self.steps - self.hold_steps
        # The object stops drifting during the hold.
        object_step = step if state.misses is None else minimum(step, landing_step)
        falling_object = self.drop(state.object, object_step)
        sighted_steps = where(is_blind, state.sighted_steps, step)
        next_state = CatchingState(falling_object, x, is_blind, sighted_steps)
        if state.misses is None:
            return next_state

        landing_miss, hold_miss_sum = state.misses
        miss = self.compute_miss(next_state)
        is_holding = step > landing_step
        landing_miss = where(is_holding, landing_miss, miss)
        hold_miss_sum = hold_miss_sum + where(is_holding, miss, 0)
        return next_state._replace(misses=(landing_miss, hold_miss_sum))

    def sense(self, state: CatchingState) -> list[Real]:
        def read_rays(_: list[Real]) -> list[Real]:
            return [where(state.blind, 0, reading) for reading in self.fan.read(self.shape(state))]

        # Skip the ray casting once the agent is blind in every lane.
        return if_any(state.blind < 1, read_rays, [0.0] * self.rays)

    def error(self, state: CatchingState) -> Real:
        if state.misses is None:
            return self.compute_miss(state)
        _, hold_miss_sum = state.misses
        has_hold = self.hold_steps > 0  # a short or ranged `hold` may round to 0 steps
        mean_miss = hold_miss_sum / maximum(self.hold_steps, 1)
        return where(has_hold, mean_miss, self.compute_miss(state))

    def report(self, state: CatchingState) -> dict[str, Real]:
        return super().report(state) | {"blind": state.blind}

    def describe(self, state: CatchingState) -> dict[str, Real]:
        landing_miss = self.compute_miss(state) if state.misses is None else state.misses[0]
        return {"sighted_share": state.sighted_steps / self.steps, "landing_miss": landing_miss}

    def events(self, states: Any, observations: np.ndarray) -> dict[str, np.ndarray]:
        return super().events(states, observations) | {"blinded": states.blind > 0}

    def figures(self) -> Sequence[Figure]:
        # Negative offsets only, as in the paper: in a symmetric circuit, one neuron need not encode both sides.
        offsets = -np.linspace(0, self.max_offset, MEMORY_TRIAL_COUNT + 1)[1:]
        return FinalPositions("offset", self.max_offset), Memory("blind", {"offset": offsets})
