"""The data and the tables of phase portraits and bifurcation diagrams."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .attractors import AttractorSet, Equilibrium, LimitCycle, find_attractors
from .dynamics import SubcircuitSystem
from .tables import append_columns, deduplicate_names

GRID_SIZE = 120  # points along each axis of a vector field
TRAJECTORY_COUNT = 8
CONTINUOUS_TRAJECTORY_STEPS = 3000
DISCRETE_TRAJECTORY_STEPS = 40
RESERVED_COLUMN_NAMES = ("stability", "largest_real_part", "period")


class VectorField(NamedTuple):
    """Arrays of shape (GRID_SIZE, 1) for one state variable, or (GRID_SIZE, GRID_SIZE, 2), by [y, x], for two."""

    states: np.ndarray
    velocities: np.ndarray


class PhasePortrait(NamedTuple):
    """A curve has shape (steps, 2): the first two state variables, or the only one and its velocity."""

    neurons: list[str]
    variable_count: int
    is_continuous: bool
    attractors: AttractorSet
    trajectories: np.ndarray  # (TRAJECTORY_COUNT, steps, variables)
    vector_field: VectorField | None  # None for more than two state variables
    cycle_curves: list[np.ndarray]  # one for each of `attractors.cycles`
    extra_curves: dict[str, np.ndarray]  # the caller's paths, by label


class BifurcationDiagram(NamedTuple):
    neurons: list[str]
    input_name: str
    input_values: list[float]
    attractor_sets: list[AttractorSet]  # one for each of `input_values`

    def get_equilibria(self) -> list[tuple[float, Equilibrium]]:
        """Return every equilibrium, with its input value."""
        pairs = zip(self.input_values, self.attractor_sets, strict=True)
        return [(value, equilibrium) for value, attractors in pairs for equilibrium in attractors.equilibria]

    def get_cycles(self) -> list[tuple[float, LimitCycle]]:
        """Return every limit cycle, with its input value."""
        pairs = zip(self.input_values, self.attractor_sets, strict=True)
        return [(value, cycle) for value, attractors in pairs for cycle in attractors.cycles]


def compute_phase_portrait(system: SubcircuitSystem, extra_paths: Mapping[str, np.ndarray]) -> PhasePortrait:
    """Compute the portrait of `system`. Each of `extra_paths` has shape (steps, variables)."""
    (attractors,) = find_attractors(system, system.input_vector[None])
    initial_states = system.sample_initial_states(TRAJECTORY_COUNT, system.input_vector)
    step_count = CONTINUOUS_TRAJECTORY_STEPS if system.is_continuous else DISCRETE_TRAJECTORY_STEPS
    return PhasePortrait(
        neurons=system.neurons,
        variable_count=system.variable_count,
        is_continuous=system.is_continuous,
        attractors=attractors,
        trajectories=system.compute_trajectory(initial_states, step_count).swapaxes(0, 1),
        vector_field=_compute_vector_field(system),
        cycle_curves=[_project_path(system, cycle.states) for cycle in attractors.cycles],
        extra_curves={label: _project_path(system, np.asarray(path, float)) for label, path in extra_paths.items()},
    )


def _compute_vector_field(system: SubcircuitSystem) -> VectorField | None:
    if system.variable_count > 2:
        return None
    states = np.linspace(*system.compute_bounds(), GRID_SIZE)
    if system.variable_count == 2:
        states = np.stack(np.meshgrid(*states.T), axis=-1)
    return VectorField(states, system.compute_velocities(states))


def _project_path(system: SubcircuitSystem, path: np.ndarray) -> np.ndarray:
    if system.variable_count == 1:
        return np.column_stack([path, system.compute_velocities(path)])
    return path[:, :2]


def compute_bifurcations(
    system: SubcircuitSystem, input_name: str, input_values: Sequence[float] | np.ndarray
) -> BifurcationDiagram:
    """Find the attractors of `system` with the input `input_name` at each of `input_values`."""
    input_name = system.resolve_name(input_name)
    input_vectors = np.array([system.build_input_vector({input_name: value}) for value in input_values])
    attractor_sets = find_attractors(system, input_vectors)
    return BifurcationDiagram(system.neurons, input_name, [float(value) for value in input_values], attractor_sets)


def tabulate_equilibria(portrait: PhasePortrait) -> pd.DataFrame:
    equilibria = portrait.attractors.equilibria
    return pd.DataFrame([_build_equilibrium_row(portrait.neurons, equilibrium) for equilibrium in equilibria])


def tabulate_cycles(portrait: PhasePortrait) -> pd.DataFrame:
    return pd.DataFrame([_build_cycle_row(portrait.neurons, cycle) for cycle in portrait.attractors.cycles])


def tabulate_paths(portrait: PhasePortrait) -> pd.DataFrame:
    """Return the neurons' states at each step of each trajectory and limit cycle."""
    paths = {f"trajectory {number}": states for number, states in enumerate(portrait.trajectories, start=1)}
    for number, cycle in enumerate(portrait.attractors.cycles, start=1):
        paths[f"cycle {number}"] = cycle.states
    lengths = [len(states) for states in paths.values()]
    steps = np.concatenate([np.arange(length) for length in lengths])
    table = pd.DataFrame({"path": np.repeat(list(paths), lengths), "step": steps})
    neuron_states = np.concatenate([states[:, : len(portrait.neurons)] for states in paths.values()])
    return append_columns(table, portrait.neurons, neuron_states.T)


def tabulate_bifurcations(diagram: BifurcationDiagram) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return a table of the equilibria and one of the limit cycles. The first column of each is the input's value."""
    (input_column,) = deduplicate_names([diagram.input_name], RESERVED_COLUMN_NAMES)
    equilibrium_rows = [
        {input_column: value} | _build_equilibrium_row(diagram.neurons, equilibrium)
        for value, equilibrium in diagram.get_equilibria()
    ]
    cycle_rows = [
        {input_column: value} | _build_cycle_row(diagram.neurons, cycle) for value, cycle in diagram.get_cycles()
    ]
    return pd.DataFrame(equilibrium_rows), pd.DataFrame(cycle_rows)


def _build_equilibrium_row(neurons: Sequence[str], equilibrium: Equilibrium) -> dict[str, Any]:
    row = {"stability": equilibrium.stability, "largest_real_part": equilibrium.eigenvalues.real.max()}
    return row | dict(zip(neurons, equilibrium.state, strict=False))  # without the other state variables


def _build_cycle_row(neurons: Sequence[str], cycle: LimitCycle) -> dict[str, float]:
    row = {"period": cycle.period}
    for neuron, states in zip(neurons, cycle.states.T, strict=False):
        row[f"{neuron}_low"] = states.min()
        row[f"{neuron}_high"] = states.max()
    return row
