"""`mincog eval`."""

from pathlib import Path

import pandas as pd
import pytest

import mincog

WALKER = "VisualWalker-v0"


def test_trial_table_has_exact_seeds(cli):
    cli("eval", WALKER, "--trials", 8, "--out", "out")
    expected_seeds = mincog.score(WALKER, trials=8).trials["seed"]
    assert pd.read_csv("out/trials.csv")["seed"].tolist() == expected_seeds.tolist()


@pytest.mark.parametrize(
    ("flags", "is_ignored"), [([], True), (["--sweep", "fall_speed=10"], True), (["--trials", 4], False)]
)
def test_eval_warns_when_seed_is_ignored(cli, caplog, flags, is_ignored):
    cli("eval", WALKER, "--seed", 3, *flags)
    assert ("seed=3 does not change the test trials" in caplog.text) == is_ignored


def test_commands_report_return_instead_of_error_in_third_party_env(cli):
    agent = mincog.Agent("CartPole-v1", max_episode_steps=40)
    for source, target in (("in2", "H1"), ("in3", "H1"), ("H1", "choice1")):  # push towards the pole's tilt
        agent.controller.connect(source, target, 1)
    agent.save("agent.npz")

    arguments = ("agent.npz", "--out", "out", "--trials", 4)
    output = cli("eval", *arguments)
    output += cli("eval", *arguments, "--sweep", "max_episode_steps=20,30")
    output += cli("intervene", *arguments, "--clamp", "input=0")

    assert pd.read_csv("out/sweep-max_episode_steps.csv", dtype=str)["mean_return"].tolist() == ["20", "30"]
    assert pd.read_csv("out/interventions.csv")["change"][1] < 0
    csv_text = "".join(path.read_text() for path in Path("out").glob("*.csv"))
    assert "error" not in (output + csv_text).replace("standard_error", "")
