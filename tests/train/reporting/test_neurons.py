"""The traces of sensors and neurons, and the circuit diagram."""

from functools import cache

import numpy as np
import pytest
from matplotlib.colors import to_hex
from matplotlib.patches import Circle, FancyArrowPatch

import mincog
from mincog.train.analysis.circuit_graph import Role
from mincog.train.analysis.members import Member
from mincog.train.plotting.circuit_diagram import FILL_COLOURS
from mincog.train.reporting.neurons import report_circuit, report_traces


@pytest.fixture(scope="module")
def saturated_agent():
    agent = mincog.Agent("LeggedWalker-v0")
    agent.controller.set_neuron("N4", bias=16)
    return agent


@pytest.fixture(scope="module")
def episode(saturated_agent):
    return mincog.score(saturated_agent, trials=1, record=True).recording.episode(0, 0)


@pytest.fixture(scope="module")
def trace_findings(saturated_agent, episode):
    return report_traces(None, saturated_agent.controller, episode)


def get_y_tick_labels(axes):
    return [label.get_text() for label in axes.get_yticklabels()]


def test_traces_include_sensors(trace_findings, episode):
    np.testing.assert_array_equal(trace_findings.tables["traces"]["angle_L"], episode.observation[:, 0])
    assert get_y_tick_labels(trace_findings.figures["traces"].axes[0])[0] == "angle_L"


def test_saturated_trace_is_labelled_with_its_value(trace_findings):
    axes = trace_findings.figures["traces"].axes[0]
    (range_axes,) = axes.child_axes
    row = get_y_tick_labels(axes).index("N4")
    assert get_y_tick_labels(range_axes)[row] == "1"


@cache
def plot_champion_circuit(env_id):
    return report_circuit(Member(mincog.load(env_id).controller)).figures["circuit"].axes[0]


def test_circuit_marks_motor_neurons():
    axes = plot_champion_circuit("VisualWalker-v0")
    centres = [node.center for node in axes.findobj(Circle) if to_hex(node.get_facecolor()) == FILL_COLOURS[Role.MOTOR]]
    assert {text.get_text() for text in axes.texts if text.get_position() in centres} == {"M_L", "M_R", "FT"}


@pytest.mark.parametrize("env_id", ["VisualWalker-v0", "ChemoQuadruped-v0", "Locomotion-v0"])
def test_circuit_edges_avoid_nodes(env_id):
    axes = plot_champion_circuit(env_id)
    nodes = axes.findobj(Circle)
    edges = axes.findobj(FancyArrowPatch)
    centres = np.array([node.center for node in nodes])
    radii = np.array([node.radius for node in nodes])
    assert len(edges) > len(nodes)
    for edge in edges:
        curve, _ = list(edge.get_path().iter_bezier())[1]  # after the initial MOVETO
        points = curve(np.linspace(0, 1, 100))
        assert (np.linalg.norm(points[:, None] - centres, axis=-1) > radii - 0.01).all()
