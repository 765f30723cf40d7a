"""The flags --clamp, --stimulate, --freeze, --play-back and --donor."""

import pandas as pd
import pytest

WALKER = "VisualWalker-v0"
MIRRORED_VISION_FLAGS = ("--trial", "offset=60", "--play-back", "vision", "--donor", "offset=-60")


def test_intervene_runs_each_combination_of_value_and_time_span(cli):
    clamp_flags = ("--clamp", "FT=0,1@0:4500,4490:")
    cli("intervene", WALKER, *clamp_flags, "--outcome", "agent_x", "--trial", "offset=60", "--out", ".")
    table = pd.read_csv("interventions.csv")
    assert len(table) == 1 + 2 * 2
    assert table["condition"].tolist()[:3] == ["intact", "clamp FT at 0 to 4500", "clamp FT at 0 from 4490"]
    assert table["mean_agent_x"].round().tolist()[:3] == [60, 0, 60]


def test_eval_plays_back_donor_trial(cli):
    error_text = cli("eval", WALKER, *MIRRORED_VISION_FLAGS).split()[2]
    assert float(error_text) > 60**2


def test_replay_accepts_interventions(cli):
    assert "Wrote" in cli("replay", WALKER, *MIRRORED_VISION_FLAGS, "--frames", 2)


@pytest.mark.parametrize(
    ("command", "flags", "message"),
    [
        ("intervene", [], "no intervention"),
        ("intervene", ["--clamp", "FT"], "NAME=X"),
        ("intervene", ["--freeze", "FT@1:2:3"], "NAME[@START:END]"),
        ("intervene", ["--play-back", "FT"], "--donor"),
        ("intervene", ["--clamp", "FT=0:1:1001"], "over 1,000 conditions"),
        ("eval", ["--clamp", "FT=0,1"], "intervene"),
    ],
)
def test_invalid_intervention_flags_are_rejected(cli, command, flags, message):
    cli(command, WALKER, *flags, fails=message)
