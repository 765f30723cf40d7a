from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest

import mincog
from mincog.train.evaluation import fused

WALKER = "VisualWalker-v0"
RELATIONAL = "RelationalCategorization-v0"


def test_sensor_noise_increases_the_error(cli):
    cli("eval", WALKER, "--sweep", "sensor_noise=0,0.2", "--trials", 64, "--out", "out")
    noiseless_error, noisy_error = pd.read_csv("out/sweep-sensor_noise.csv")["mean_error"]
    assert noiseless_error < 1 < noisy_error


def test_cells_of_option_and_argument_match_direct_scores(cli):
    sweep_flags = ["--sweep", "offset=-80:80:3", "--sweep", "fall_speed=1,2,8"]
    cli("eval", WALKER, *sweep_flags, "--outcome", "agent_x", "--trials", 4, "--out", ".")
    table = pd.read_csv("sweep-offset-fall_speed.csv", dtype={"offset": str, "fall_speed": str})
    assert table.loc[2:3, ["offset", "fall_speed"]].to_numpy().tolist() == [["-80", "8"], ["0", "1"]]
    for row in table.head(3).itertuples():
        result = mincog.score(WALKER, trials={"offset": [-80] * 4}, fall_speed=float(row.fall_speed))
        assert row.mean_agent_x == pytest.approx(result.outcomes["agent_x"].mean(), abs=0.5)


def test_kernel_count_does_not_depend_on_the_number_of_values(monkeypatch):
    compile_kernel = Mock(wraps=fused.compile_kernel)
    monkeypatch.setattr(fused, "compile_kernel", compile_kernel)
    kernel_counts = []
    for fall_speeds in ([1, 8], [1, 2, 4, 8]):
        compile_kernel.reset_mock()
        mincog.sweep(WALKER, {"rays": [15], "fall_speed": fall_speeds}, trials=2)
        kernel_counts.append(compile_kernel.call_count)
    assert kernel_counts[0] == kernel_counts[1] > 0


def test_coordinates_of_an_option_are_swept_separately():
    findings = mincog.sweep(RELATIONAL, {"sizes_x": [25, 45], "sizes_y": [22, 35, 48]}, outcome="distance")
    is_caught = findings.tables["sweep-sizes_x-sizes_y"]["mean_distance"] < 20
    assert is_caught.tolist() == [True, False, False, True, True, False]


def test_categorical_option_is_swept(cli):
    cli("eval", "ObjectDiscrimination-v0", "--sweep", "shape=circle,line", "--outcome", "distance", "--out", ".")
    circle_distance, line_distance = pd.read_csv("sweep-shape.csv")["mean_distance"]
    assert circle_distance < 10 < line_distance


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--sweep", "ofset=1,2"], "offset"),
        (["--sweep", "offset=1,2", "--outcome", "agentx"], "agent_x"),
        (["--sweep", "offset=1,999"], "within ±250"),
    ],
)
def test_invalid_name_outcome_or_value_is_rejected(cli, flags, message):
    cli("eval", WALKER, *flags, fails=message)


def test_trials_that_the_task_rejects_are_omitted():
    table = mincog.sweep(RELATIONAL, "sizes_x", [35], trials=200).tables["sweep-sizes_x"]
    assert 150 < table["trials"][0] < 190
    assert table["mean_error"][0] < 1e-3


def test_signed_outcome_of_symmetric_agent_includes_mirrored_trials():
    table = mincog.sweep(WALKER, "fall_speed", [1], trials="paper", outcome="agent_x").tables["sweep-fall_speed"]
    assert abs(table["mean_agent_x"][0]) < 1


def test_donor_trial_uses_the_swept_value():
    """Playing back a trial's own readings changes nothing, provided that the donor has the same `fall_speed`."""
    trial = {"offset": 60, "leg_angle": 0, "seed": 1}

    def compute_errors(intervention):
        findings = mincog.sweep(WALKER, "fall_speed", [0.5, 2], trials=[trial], interventions=[intervention])
        return findings.tables["sweep-fall_speed"]["mean_error"]

    expected = compute_errors(mincog.stimulate("FT", 0))
    np.testing.assert_allclose(compute_errors(mincog.play_back("vision", trial)), expected, atol=1, rtol=0.1)


def test_errors_are_combined_as_by_score(create_seeker):
    agent = create_seeker("feed-forward", [0.05, 0, 0], "SummedSeeker-v0")
    result = mincog.score(agent, trials="summed")
    table = mincog.sweep(agent, "speed", [1.0], trials="summed").tables["sweep-speed"]
    assert table["combined_error"].tolist() == pytest.approx(result.error)
    standard_error_of_sum = result.outcomes["error"].std(ddof=1) * 8**0.5
    assert table["standard_error"].tolist() == pytest.approx([standard_error_of_sum], rel=0.1)
