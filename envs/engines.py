"""Physics engines. A task may have several: a reference engine that defines it, and a faster one for the search."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

from .lanes import Real


class Simulator(ABC):
    """Runs one episode in an external engine. It updates a substate, and the task's kernels update the rest."""

    max_envs: ClassVar[int]
    megabytes_per_instance: ClassVar[int]  # of memory

    @staticmethod
    @abstractmethod
    def check_installed() -> None:
        """Raise an error that states the remedy, if the engine is not installed."""

    @staticmethod
    @abstractmethod
    def get_substate(state: Any) -> Any:
        """Return the substate of `state` that the simulator updates."""

    @staticmethod
    @abstractmethod
    def compute_next_state(task: Any, state: Any, substate: Any, action: list[Real], step: Real) -> Any:
        """Return the next state, given the simulated `substate`. It runs on lanes, and replaces `Task.move`."""

    @staticmethod
    @abstractmethod
    def compute_controls(task: Any, state: Any, action: list[Real]) -> list[Real]:
        """Return the control inputs for `step`. It runs on lanes."""

    @abstractmethod
    def reset(self, task: Any, state: Any) -> None:
        """Reset the simulation to `state`, to start an episode."""

    @abstractmethod
    def step(self, controls: list[float]) -> Sequence[float]:
        """Simulate one task step with `controls`, and return the leaves of the new substate."""

    @abstractmethod
    def close(self) -> None:
        """Release the engine's resources."""


class Engine(NamedTuple):
    """A physics engine on which a task can run."""

    name: str
    title: str  # the display name, which completes "scored on ..."
    arguments: dict[str, Any]  # the env arguments that select it
    installed: bool = True
    simulator: type[Simulator] | None = None  # None if the task's `move` computes all of the dynamics
