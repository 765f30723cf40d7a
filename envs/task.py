"""The `Task` base class, and the types with which a task describes its sensors, options and published results."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from .checks import setting
from .engines import Engine
from .figures import Figure
from .inheritance import InheritedSettings
from .lanes import Real, pytree
from .maths import mean_square

if TYPE_CHECKING:
    from .render.canvas import Canvas

type Columns = dict[str, np.ndarray]
"""Named arrays with a row for each trial."""
type Trial = Mapping[str, Any]
"""The options that `Task.start` receives. Each is an array over the trials, to be used like one trial's value."""

DEFAULT_PRESET = {"generations": 200, "population": 48, "step_size": 0.15, "trials": 4, "validate_every": 10}


class Sensor(NamedTuple):
    """One element of the observation.

    Attributes:
        name: The sensor's name.
        modality: The name of its group. Sensors of one modality can be lesioned together.
        low: The lower bound, to which readings are clipped.
        high: The upper bound, to which readings are clipped.
    """

    name: str
    modality: str
    low: float
    high: float


class Option(NamedTuple):
    """A trial parameter that `reset(options=...)` may set: numeric, categorical or boolean.

    Attributes:
        limit: The maximum of a numeric option. Its minimum is `-limit`, unless `least` is set.
        shape: The shape of its value in one trial.
        names: If not empty, the option is categorical, and these are its valid values.
        least: The minimum of a numeric option, instead of `-limit`.
        switch: Whether the option is boolean.
    """

    limit: float = 0.0
    shape: tuple[int, ...] = ()
    names: tuple[str, ...] = ()
    least: float | None = None
    switch: bool = False


class Published(NamedTuple):
    """The results that a task's source paper reports.

    Attributes:
        runs: The number of evolutionary runs.
        test_errors: The test error of each agent that the paper describes.
        training_errors: The training errors that it reports.
    """

    runs: int | None = None
    test_errors: tuple[float, ...] = ()
    training_errors: tuple[float, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Task[State](InheritedSettings, ABC):
    """A task's dynamics, written once for every env and for the fused rollout. Its fields are the env's arguments.

    `choose`, `accept` and `start` operate on NumPy arrays, and `draw` on floats. The other methods that take a state
    operate on lanes, which behave like floats but represent many episodes at once.
    """

    frame_skip: int = setting(1, "steps for which each action is repeated", 1, 10_000)
    reward: str = setting("progress", "each step's progress, or one reward at the end", "progress", "terminal")
    sensor_noise: float = setting(
        0.0, "standard deviation of Gaussian noise, as a fraction of each sensor's range", 0, 1
    )
    motor_noise: float = setting(
        0.0, "standard deviation of Gaussian noise, as a fraction of each action's range", 0, 1
    )

    motors: ClassVar[tuple[str, ...]]  # the motors' names, in the order of the action
    options: ClassVar[dict[str, Option]] = {}  # the parameters that distinguish one trial from another
    agent_names: ClassVar[tuple[str, ...]] = ()  # if there are several agents; each has all of `sensors` and `motors`
    chance_count: ClassVar[int] = 4  # the number of uniform samples that `choose` receives for each trial
    terminates: ClassVar[bool] = True  # whether reaching `steps` is a termination; otherwise it is a truncation
    test_trials: ClassVar[int] = 100  # the number of trials in each of the sets "test" and "validation"
    shown_trials: ClassVar[int] = 64  # the maximum number of trials that one figure of trajectories shows clearly
    flags: ClassVar[tuple[str, ...]] = ()  # the keys of `report` whose values are boolean
    default_controller: ClassVar[str] = "ctrnn"  # the controller to use if none is specified
    default_controller_args: ClassVar[dict[str, Any]] = {}  # they replace that controller's defaults
    presets: ClassVar[dict[str, dict[str, Any]]] = {"default": DEFAULT_PRESET}  # named sets of trainer settings
    published: ClassVar[Published | None] = None  # the results that the task's source paper reports
    error_unit: ClassVar[str] = ""  # the unit that is printed after a score
    locomotion: ClassVar[str] = "moving"  # completes "stopped ..." in the description of a lesion
    frames_per_second: ClassVar[int] = 200  # task steps per second, when rendering in a window
    keys: ClassVar[dict[str, dict[str, float]]] = {}  # for `mincog play`: the motor values that each key sets
    interleave: ClassVar[int] = 1  # SIMD vectors stepped together; 2 is faster for long chains of dependent sums

    @property
    @abstractmethod
    def steps(self) -> int:
        """The length of an episode in task steps (calls of `move`), unless `done` ends it earlier."""

    @property
    @abstractmethod
    def sensors(self) -> tuple[Sensor, ...]:
        """One agent's sensors, in the order of the observation."""

    def choose(self, chance: np.ndarray) -> Columns:
        """Compute the options of a batch of trials from random numbers. A task without `options` need not define it.

        Args:
            chance: Uniform samples in [0, 1), of shape (trials, `chance_count`). The first column should have the
                largest effect, and give the easiest trials near 0.5: a curriculum widens its range from there.

        Returns:
            An array with a row for each trial, for every key of `options`.
        """
        return {}

    def accept(self, trial: Columns) -> np.ndarray | bool:
        """Filter the trials that `choose` returned. Rejected trials are resampled.

        Args:
            trial: Each option, as an array with a row for each trial.

        Returns:
            A boolean for each trial, or True to accept all.
        """
        return True

    @abstractmethod
    def start(self, trial: Trial) -> State:
        """Create the initial state of a batch of trials.

        Args:
            trial: Each option, as an array with a row for each trial.

        Returns:
            A named tuple, which may be nested. Each leaf is a number, or an array with one value for each trial.
        """

    def settle(self, state: State) -> State:
        """Complete the initial state on lanes, for computations that are awkward on arrays.

        Args:
            state: The state that `start` returned.

        Returns:
            The initial state, with the same structure.
        """
        return state

    @abstractmethod
    def move(self, state: State, action: list[Any], step: Real) -> State:
        """Advance the dynamics by one task step.

        Args:
            state: The state before the step.
            action: A value in [-1, 1] for each motor. With several agents, such a list for each agent.
            step: The number of this step, counted from 1.

        Returns:
            The state after the step, with the same structure.
        """

    @abstractmethod
    def sense(self, state: State) -> Sequence[Any]:
        """Return each sensor's reading in `state`. With several agents, return such a list for each agent."""

    @abstractmethod
    def cost(self, state: State) -> Real:
        """Return the cost of `state`. By default, a step's reward is `cost(previous_state) - cost(state)`."""

    def done(self, state: State) -> Real:
        """Return whether the episode terminates in `state`. The initial state never terminates it."""
        return False

    def error(self, state: State) -> Real:
        """Return a trial's error, given its final `state`. By default, it is the cost."""
        return self.cost(state)

    def exertion(self, state: State, action: list[Any]) -> Real:
        """Compute the effort of one task step. Its mean over an episode is the outcome `effort`.

        Args:
            state: The state before the step.
            action: The action, as `move` receives it.

        Returns:
            One number. By default, the mean square of `action`.
        """
        return mean_square(pytree.leaves(action))

    def report(self, state: State) -> Mapping[str, Any]:
        """Return the env's `info` for `state`: numbers or lists of numbers, by name."""
        return {"distance": self.cost(state)}

    def describe(self, state: State) -> Mapping[str, Real]:
        """Return the behaviour descriptors of an episode by name, given its final `state`."""
        return {}

    def events(self, states: Any, observations: np.ndarray) -> dict[str, np.ndarray]:
        """Find the notable conditions in one episode, for figures.

        Args:
            states: The episode's state, with an array over the steps at each leaf.
            observations: Its observation at each step.

        Returns:
            By each condition's label, whether it held at each step.
        """
        return {}

    def figures(self) -> Sequence[Figure]:
        """Return the figures that `mincog.analyze` and `mincog.report` add for this task: see `mincog.envs.figures`."""
        return ()

    def trial_sets(self, symmetric: bool) -> dict[str, Columns]:
        """Define named trial sets, in addition to "test" and "validation".

        Args:
            symmetric: Whether the controller is symmetric.

        Returns:
            The options of each set, by the set's name.
        """
        return {}

    def combine(self, errors: np.ndarray, trial_set: str | None) -> np.ndarray:
        """Reduce the errors of each individual's trials to one error.

        Args:
            errors: The errors, with trials along the last axis.
            trial_set: The name of the trial set, or None if the trials are not a named set.

        Returns:
            `errors` without its last axis. By default, the mean.
        """
        return np.asarray(errors.mean(axis=-1))

    @property
    def discrete_actions(self) -> tuple[tuple[float, ...], ...]:
        """The motor values of each discrete action. If it is not empty, an action is an index into it."""
        return ()

    def physics_engines(self) -> tuple[Engine, ...]:
        """Return the engines, if there is a choice. The first defines the task, and the search uses the last."""
        return ()

    def body_files(self, name: str) -> dict[str, bytes]:
        """Export the task's body, if it has one.

        Args:
            name: The name of the main file.

        Returns:
            The contents of that file and of any accompanying files, by file name. It is empty without a body.
        """
        return {}

    def stored_arguments(self) -> dict[str, Any]:
        """Return a self-contained value for each argument that names a file. Runs and agents store these instead."""
        return {}

    @classmethod
    def upgrade_arguments(cls, env_args: dict[str, Any], format_version: int) -> dict[str, Any]:
        """Return the `env_args` of a file of `format_version`, adjusted for defaults that have changed since then.

        It is internal: only bundled tasks override it.
        """
        return env_args

    def draw(self, canvas: Canvas, state: State, trail: Sequence[Any]) -> None:
        """Render one frame. By default, it shows the values of `report` as a caption.

        Args:
            canvas: The canvas to draw on.
            state: The state, with floats at its leaves.
            trail: The episode's values of `info["position"]` so far, if the task reports a position.
        """
        canvas.caption("   ".join(f"{name} {np.round(value, 2)}" for name, value in self.report(state).items()))


def get_engine(task: Task[Any]) -> Engine | None:
    """Return the physics engine that the arguments of `task` select, or None if it has no choice of engines."""
    for engine in task.physics_engines():
        if all(getattr(task, name) == value for name, value in engine.arguments.items()):
            return engine
    return None


def is_compiled(task: Task[Any]) -> bool:
    """Return whether entire episodes of `task` can run in one kernel, without an external simulator."""
    engine = get_engine(task)
    return engine is None or engine.simulator is None
