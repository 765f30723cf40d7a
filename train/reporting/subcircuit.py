"""`mincog.Subcircuit`: the dynamics of a recurrent controller, or of some of its neurons."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from ...agents.controller import Controller
from ...envs.checks import check_number
from ..analysis import portraits
from ..analysis.attractors import Equilibrium, LimitCycle, find_attractors, find_equilibria
from ..analysis.dynamics import SubcircuitSystem
from ..plotting.portraits import (
    describe_attractors,
    describe_unresolved_trajectories,
    plot_bifurcations,
    plot_phase_portrait,
)
from ..storage.loading import AgentSource, load
from .findings import Findings

MAX_STEPS = 1_000_000
MAX_INPUT_VALUES = 1000


class Subcircuit:
    """Some neurons of a recurrent controller, as a dynamical system with constant inputs.

    A state has a variable for each neuron, followed by the controller's other state variables, such as a plastic
    circuit's traces. With several agents, names are those of lesions, such as `prey.N1`.

    Args:
        circuit: A controller, or a source for `load`: an agent, its file, a run, or a task's id.
        neurons: The names of the neurons, which must all be one agent's. By default, all neurons.
        inputs: The constant readings of sensors, and outputs of neurons outside the subcircuit, by name. All others
            are 0.

    Raises:
        InputError: If the controller has no state, a name is unknown, an input is not a finite number, `neurons`
            belong to several agents, or a state would have more than 512 variables.
    """

    def __init__(
        self, circuit: Controller | AgentSource, neurons: Sequence[str] = (), inputs: Mapping[str, float] | None = None
    ) -> None:
        controller = circuit if isinstance(circuit, Controller) else load(circuit).controller
        self._system = SubcircuitSystem(controller, neurons, inputs or {})
        self.circuit = self._system.member.controller
        self.neurons = self._system.neurons
        self.inputs = self._system.inputs
        self.continuous = self._system.is_continuous

    @property
    def sources(self) -> list[str]:
        """The valid keys of `inputs`: the sensors, and the neurons outside the subcircuit."""
        return self._system.input_names

    def outputs(self, state: np.ndarray) -> np.ndarray:
        """Compute the neurons' outputs.

        Args:
            state: One state, or an array of shape (..., variables).

        Returns:
            An array of shape (..., neurons).
        """
        return self._system.compute_outputs(state)

    def velocity(self, state: np.ndarray) -> np.ndarray:
        """Compute dy/dt from the controller's step; without time constants, the change in one step.

        Args:
            state: One state, or an array of shape (..., variables).

        Returns:
            An array with the shape of `state`.

        Raises:
            InputError: If the last axis of `state` is not the number of state variables.
        """
        return self._system.compute_velocities(state)

    def trajectory(self, start: ArrayLike, steps: int) -> np.ndarray:
        """Simulate the subcircuit.

        Args:
            start: The initial state, or several with shape (starts, variables).
            steps: The number of steps, from 1 to 1,000,000.

        Returns:
            The initial state and the state after each step, with shape (steps + 1, *start.shape).

        Raises:
            InputError: If `steps` is out of range, or the last axis of `start` is not the number of state variables.
        """
        return self._system.compute_trajectory(start, check_number("steps", steps, 1, MAX_STEPS, int))

    def strongest_input(self) -> str | None:
        """Find the input whose change from 0 to 1 affects the subcircuit most.

        Returns:
            The name of a sensor; of a neuron if no sensor has an effect; or None if no input has one.
        """
        return self._system.find_strongest_input()

    def starts(self, count: int, given: np.ndarray | None = None) -> np.ndarray:
        """Sample quasi-random states in the region that can contain equilibria.

        Args:
            count: The number of states.
            given: A value for each of the controller's sensors and then for each of its neurons, to use instead of
                `inputs`. It has no effect on a controller without time constants.

        Returns:
            An array of shape (count, variables).
        """
        return self._system.sample_initial_states(count, self._system.input_vector if given is None else given)

    def bounds(self) -> tuple[np.ndarray, np.ndarray]:
        """Compute a box, with a margin, around the values towards which states relax.

        Returns:
            The lower and the upper limit of each state variable.
        """
        return self._system.compute_bounds()

    def equilibria(self) -> list[Equilibrium]:
        """Find the equilibria from up to 256 initial states. With more than a few neurons, some may be missed.

        Returns:
            The equilibria, sorted by state. Each has a `state`, its `eigenvalues` (without time constants, the
            logarithms of a step's multipliers), and a `stability`: "stable", "saddle" or "unstable".
        """
        return find_equilibria(self._system, self._system.input_vector[None])[0]

    def limit_cycles(self) -> list[LimitCycle]:
        """Find the stable limit cycles that 12 trajectories reach, with periods of up to 8,000 steps.

        Returns:
            The cycles, sorted by period. Each has `states`, of shape (steps, variables), and a `period` in steps.
        """
        return find_attractors(self._system, self._system.input_vector[None])[0].cycles

    def phase_portrait(self, paths: Mapping[str, np.ndarray] | None = None) -> Findings:
        """Plot the equilibria, the limit cycles and some trajectories, projected onto the first two neurons.

        With exactly two state variables, the plot also shows the nullclines.

        Args:
            paths: Further trajectories to draw, by label, such as columns of a recording's `neuron_state`. Each has
                shape (steps, variables).

        Returns:
            The figure "phase-portrait", and the tables "phase-portrait" (the equilibria), "phase-portrait-paths" and,
            if there are limit cycles, "phase-portrait-cycles".
        """
        return report_phase_portrait(self._system, paths or {})

    def bifurcations(self, name: str, values: Sequence[float] | np.ndarray) -> Findings:
        """Plot the equilibria, and the limit cycles' ranges and periods, against the value of one input.

        Args:
            name: The input to vary, one of `sources`.
            values: Its values, from 1 to 1,000 of them.

        Returns:
            The figure "bifurcations", and the tables "bifurcations" (the equilibria) and, if there are limit cycles,
            "bifurcations-cycles".

        Raises:
            InputError: If `name` is unknown, or `values` is empty, too long, or has a value that is not finite.
        """
        check_number("the number of values", len(values), 1, MAX_INPUT_VALUES, int)
        return report_bifurcations(self._system, name, values)


def report_phase_portrait(system: SubcircuitSystem, extra_paths: Mapping[str, np.ndarray]) -> Findings:
    """Return the findings that `Subcircuit.phase_portrait` documents."""
    portrait = portraits.compute_phase_portrait(system, extra_paths)
    attractors = portrait.attractors
    tables = {
        "phase-portrait": portraits.tabulate_equilibria(portrait),
        "phase-portrait-paths": portraits.tabulate_paths(portrait),
    }
    if attractors.cycles:
        tables["phase-portrait-cycles"] = portraits.tabulate_cycles(portrait)
    return Findings(
        tables,
        {"phase-portrait": plot_phase_portrait(portrait)},
        [describe_attractors(portrait.neurons, attractors), *describe_unresolved_trajectories([attractors])],
    )


def report_bifurcations(
    system: SubcircuitSystem, input_name: str, input_values: Sequence[float] | np.ndarray
) -> Findings:
    """Return the findings that `Subcircuit.bifurcations` documents."""
    diagram = portraits.compute_bifurcations(system, input_name, input_values)
    equilibrium_table, cycle_table = portraits.tabulate_bifurcations(diagram)
    tables = {"bifurcations": equilibrium_table}
    if not cycle_table.empty:
        tables["bifurcations-cycles"] = cycle_table
    return Findings(
        tables,
        {"bifurcations": plot_bifurcations(diagram)},
        [*describe_unresolved_trajectories(diagram.attractor_sets)],
    )
