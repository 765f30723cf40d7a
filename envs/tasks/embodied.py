"""The base class of tasks with an articulated 3D body, which run on PyBullet or on the batched engine."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..checks import InputError, setting
from ..engines import Engine, Simulator
from ..lanes import Real, pytree, repeat
from ..log import warn_once
from ..maths import mean_square
from ..physics import bullet, dynamics, friction_anchors
from ..physics.model import BodyState, Links, SimulationOptions, get_actuated_joints
from ..physics.spatial import Vector
from ..physics.urdf.writer import serialize_urdf
from ..task import Task


@dataclass(frozen=True, kw_only=True)
class EmbodiedTask[State](Task[State]):
    """A task whose action sets the joint targets of an articulated body.

    Its state must have a field `body`, a `BodyState`. Unless `simulation_options.use_bullet_defaults` is set, it must
    also have `slips`, for `friction_anchors`.
    """

    physics: str = setting(
        None, "PyBullet (the default, if installed), or our own engine", "pybullet", "batched", kind=str
    )

    terminates = False
    error_unit = "m"
    locomotion = "walking"

    def __post_init__(self) -> None:
        super().__post_init__()
        if reason := dynamics.get_unsupported_reason(self.default_links):
            if not bullet.is_installed():
                raise InputError(f"this body needs PyBullet, which is not installed: {reason}")
            if self.physics == "batched":
                raise InputError(f"this body needs PyBullet: {reason}")
            warn_once(f"This body runs only on PyBullet, which is far slower than the batched engine: {reason}")
        if self.physics is None:
            default_engine = next(engine for engine in self.physics_engines() if engine.installed)
            object.__setattr__(self, "physics", default_engine.name)

    def physics_engines(self) -> tuple[Engine, ...]:
        pybullet = Engine("pybullet", "PyBullet", {"physics": "pybullet"}, bullet.is_installed(), PyBulletSimulator)
        if dynamics.get_unsupported_reason(self.default_links):
            return (pybullet,)
        return pybullet, Engine("batched", "the batched engine", {"physics": "batched"})

    @property
    @abstractmethod
    def default_links(self) -> Links:
        """The body at its default dimensions, which are never lanes. It defines the names and the tree's topology."""

    @property
    @abstractmethod
    def links(self) -> Links:
        """The body at this episode's dimensions, which may be lanes."""

    @property
    def motors(self) -> tuple[str, ...]:  # type: ignore[override]
        return tuple(joint.name for joint in get_actuated_joints(self.default_links))

    @property
    @abstractmethod
    def simulation_options(self) -> SimulationOptions: ...

    @abstractmethod
    def update_state(self, state: State, body: BodyState, action: list[Real], step: Real) -> State:
        """Return the successor of `state`, given the `body` that the physics engine computed for this step."""

    @abstractmethod
    def compute_joint_targets(self, action: Sequence[Real]) -> list[Real]:
        """Return each actuated joint's target position, or a wheel's target velocity."""

    def exertion(self, state: Any, action: list[Real]) -> Real:
        """Return the mean squared position error of the servos."""
        targets = self.compute_joint_targets(action)
        return mean_square([target - angle for target, angle in zip(targets, state.body.angles, strict=True)])

    def compute_controls(self, state: Any, action: Sequence[Real]) -> tuple[list[Real], list[Vector] | None]:
        """Return the engine's inputs: the joint targets, and the floor velocities if there are friction anchors."""
        targets = self.compute_joint_targets(action)
        if self.simulation_options.use_bullet_defaults:
            return targets, None
        return targets, friction_anchors.compute_floor_velocities(state.slips)

    def move(self, state: Any, action: list[Real], step: Real) -> State:
        links = self.links
        options = self.simulation_options
        targets, floor_velocities = self.compute_controls(state, action)

        def run_substep(_: Real, body: BodyState) -> BodyState:
            return dynamics.step_simulation(links, options, body, targets, floor_velocities)

        next_body = repeat(options.substeps, run_substep, state.body)
        return self.update_state(state, next_body, action, step)

    def body_files(self, name: str) -> dict[str, bytes]:
        return serialize_urdf(self.links, name, self.simulation_options.max_torque)


class PyBulletSimulator(Simulator):
    """Simulates the `body` of one episode of an `EmbodiedTask` in PyBullet."""

    max_envs = 256
    megabytes_per_instance = 28

    def __init__(self) -> None:
        self.simulation = bullet.Simulation.acquire()

    @staticmethod
    def check_installed() -> None:
        bullet.import_pybullet()

    @staticmethod
    def get_substate(state: Any) -> Any:
        return state.body

    @staticmethod
    def compute_next_state(
        task: EmbodiedTask[Any], state: Any, substate: BodyState, action: list[Real], step: Real
    ) -> Any:
        return task.update_state(state, substate, action, step)

    @staticmethod
    def compute_controls(task: EmbodiedTask[Any], state: Any, action: list[Real]) -> list[Real]:
        return pytree.leaves(task.compute_controls(state, action))

    def reset(self, task: EmbodiedTask[Any], state: Any) -> None:
        self._joint_count = len(state.body.angles)
        self.simulation.reset(task.links, task.simulation_options, state.body)

    def step(self, controls: list[float]) -> Sequence[float]:
        targets = controls[: self._joint_count]
        components = iter(controls[self._joint_count :])
        floor_velocities = zip(components, components, strict=True)  # consecutive (x, y) pairs
        return self.simulation.step(targets, floor_velocities)

    def close(self) -> None:
        self.simulation.release()
