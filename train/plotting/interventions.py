"""Figures and sentences about interventions."""

import math

from matplotlib.figure import Figure

from ...agents.intervention_schedule import Treatment, as_list
from ...agents.interventions import Intervention
from ...envs.task import Columns
from ..analysis.interventions import ExampleEpisodes, InterventionResults
from ..analysis.tables import flatten_columns
from ..analysis.trajectories import get_trajectory
from .elements import format_label
from .style import create_subplots, get_series_colours, styled
from .tables import format_cells
from .trajectories import draw_trajectory

MAX_TICK_LABELS = 50
LONG_LABEL_LENGTH = 60  # characters; a legend with such a label has one column instead of two
DONOR_DIGITS = 4


def describe_treatment(treatment: Treatment) -> str:
    """Return the default name of a condition. A string in `treatment` is an element to silence."""
    descriptions = [str(item) if isinstance(item, Intervention) else f"silence {item}" for item in as_list(treatment)]
    return "; ".join(descriptions)


def describe_donor_trial(trial: Columns) -> str:
    """List the options of `trial`, whose arrays have one row."""
    options = format_cells(flatten_columns(trial), DONOR_DIGITS).iloc[0]
    assignments = ", ".join(f"{name}={value}" for name, value in options.items())
    return f"Donor trial: {assignments}."


def describe_example_count(results: InterventionResults, examples: ExampleEpisodes) -> str:
    """State how many conditions `plot_conditions` shows, apart from the intact agent."""
    plotted_count = len(examples.condition_indices) - 1
    return f"The figure `interventions` shows {plotted_count} of the {len(results.names) - 1} conditions."


@styled
def plot_conditions(results: InterventionResults, examples: ExampleEpisodes) -> Figure:
    """Plot the conditions of `examples`.

    The panels show the treated neuron's output (if there is one) and the trajectory in the middle trial, and every
    trial's outcome against the intact agent's.
    """
    labels = [_get_label(results, index) for index in examples.condition_indices]
    panel_count, width = (3, 10) if examples.neuron else (2, 7.5)
    height = 3.1 + 0.2 * math.ceil(len(labels) / 2)
    figure, panels = create_subplots(1, panel_count, (width, height))
    line_styles = [{"color": "black", "linewidth": 2.6}]  # the intact agent
    line_styles += [{"color": colour, "linewidth": 1.3} for colour in get_series_colours(len(labels) - 1)]

    if examples.neuron_outputs is not None:
        for row, line_style in enumerate(line_styles):
            panels[0].plot(examples.recording.step[row, 0], examples.neuron_outputs[row], **line_style)
        panels[0].set(xlabel="step", ylabel=f"output of {examples.neuron}", title="The middle trial")

    trajectory_axes, outcome_axes = panels[-2:]
    handles = []
    for row, line_style in enumerate(line_styles):
        trajectory = get_trajectory(examples.recording, individual=row, trial=0)
        handles.append(draw_trajectory(trajectory_axes, trajectory, **line_style))
    trajectory_axes.set(xlabel=trajectory.x_label, ylabel=trajectory.y_label, title="The middle trial")

    trial_order = results.values[0].argsort()
    sorted_values = results.values[examples.condition_indices][:, trial_order]
    for row, line_style in enumerate(line_styles):
        outcome_axes.plot(sorted_values[0], sorted_values[row], "o" if row else ".-", markersize=3.5, **line_style)
    outcome_axes.set(xlabel=f"{results.outcome}, intact", ylabel=results.outcome, title="Every trial")

    for axes in panels:
        if axes.get_xlabel() == "step":
            for step in examples.start_steps:
                axes.axvline(step, color="black", linewidth=0.5, linestyle=":")
    column_count = 2 if max(map(len, labels)) < LONG_LABEL_LENGTH else 1
    figure.legend(handles, labels, loc="outside lower center", ncols=column_count)
    return figure


@styled
def plot_changes(results: InterventionResults) -> Figure:
    """Plot every condition's change in the outcome, with its standard error."""
    condition_count = len(results.names)
    tick_indices = range(0, condition_count, math.ceil(condition_count / MAX_TICK_LABELS))
    figure, axes = create_subplots(size=(7, 0.8 + 0.18 * len(tick_indices)))
    axes.errorbar(results.changes, range(condition_count), xerr=results.standard_errors, fmt="o", markersize=3)
    axes.axvline(0, color="black", linewidth=0.6)
    axes.set_yticks(tick_indices, [_get_label(results, index) for index in tick_indices], size=7)
    axes.set(xlabel=f"change in {results.outcome} ± one standard error", ylim=(condition_count - 0.5, -0.5))
    return figure


def _get_label(results: InterventionResults, condition_index: int) -> str:
    return format_label(results.names[condition_index], results.memory_only[condition_index])
