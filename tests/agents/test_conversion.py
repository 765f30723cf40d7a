"""Conversion between agents and .ns files, compared with the output of Beer's programs."""

import csv
import json

import gymnasium
import numpy as np
import pytest
import torch

import mincog

NS_TEXT = "2\n\n1.5 0.5\n\n-3 2.25\n\n1 2\n\n4.5 -1\n20 4.5\n"


def test_conversion_to_ns_and_back_preserves_agent(cli, tmp_cwd):
    cli("convert", "BlindCatcher-v0", "catcher.ns")
    cli("convert", "catcher.ns", "catcher.npz")
    original_tables = mincog.load("BlindCatcher-v0").controller.values()
    converted_tables = mincog.load("catcher.npz").controller.values()
    for name, table in original_tables.items():
        torch.testing.assert_close(converted_tables[name], table)
    assert json.loads((tmp_cwd / "catcher.ns.json").read_text())["motors"] == [20, 21]
    assert mincog.score("catcher.npz").error[0] < 1


def test_conversion_refuses_to_overwrite_file(cli, tmp_cwd):
    cli("convert", "BlindCatcher-v0", "catcher.ns")
    cli("convert", "VisualWalker-v0", "catcher.ns", fails="exists already")


def test_conversion_preserves_zero_initial_state(tmp_cwd):
    agent = mincog.load("DiagonalCatcher-v0")
    mincog.save_ns(agent, "catcher.ns")
    expected_errors = mincog.score(agent, trials="paper").outcomes["error"]
    actual_errors = mincog.score(mincog.load_ns("catcher.ns"), trials="paper").outcomes["error"]
    np.testing.assert_allclose(actual_errors, expected_errors, atol=0.2)


def run_from_zero_state(agent, env_count, options, step_count):
    """Return the actions of all steps, and the final `agent_x` of each env.

    Beer's programs use float64 and start every neuron at 0, as a controller does when its state is None.
    """
    envs = gymnasium.make_vec(agent.env_id, env_count)
    observations, _ = envs.reset(options=options)
    agent = agent.double()
    state = None
    action_history = []
    for _ in range(step_count):
        actions, state = agent(observations, state)
        observations, *_, info = envs.step(actions)
        action_history.append(actions.numpy())
    return np.array(action_history), info["agent_x"]


def test_pattern_generator_matches_trace_of_beers_program(reference):
    agent = mincog.load_ns(reference / "cpg.ns", "LeggedWalker-v0", motors=[2, 3, 1])
    actions, final_positions = run_from_zero_state(agent, 1, {"leg_angle": np.pi / 6}, step_count=2000)
    expected_trace = np.loadtxt(reference / "cpg-trace.csv", delimiter=",", skiprows=1)
    np.testing.assert_allclose((actions[19::20, 0] + 1) / 2, expected_trace[:, [2, 3, 1]], atol=1e-3)
    assert final_positions[0] == pytest.approx(122.7, rel=0.01)


def test_categoriser_matches_final_positions_of_beers_program(reference):
    agent = mincog.load_ns(reference / "categorize.ns", "ObjectDiscrimination-v0", range(1, 8), motors=[14, 13])
    rows = list(csv.DictReader((reference / "categorize-outcomes.csv").read_text().splitlines()))
    options = {"shape": [row["shape"] for row in rows], "offset": [float(row["offset"]) for row in rows]}
    _, final_positions = run_from_zero_state(agent, len(rows), options, step_count=867)
    np.testing.assert_allclose(final_positions, [float(row["final_agent_x"]) for row in rows], atol=0.05)


def test_ns_circuit_round_trips_in_multi_agent_task(tmp_cwd):
    (tmp_cwd / "in.ns").write_text(NS_TEXT)
    agent = mincog.load_ns("in.ns", "PerceptualCrossing-v0", sensors=[1], motors=[1, 2])
    agent.save("pair.npz")
    assert mincog.score(agent, trials=4).error == mincog.score("pair.npz", trials=4).error
