"""What a registered task inherits from a bundled one, and what it does not."""

from dataclasses import dataclass

import pytest

import mincog
from mincog import InputError
from mincog.envs.figures import Plot
from mincog.envs.tasks.blind_catcher import BlindCatcher

from ..goal_task import GoalTask, register_subclass


@pytest.fixture(scope="module")
def catcher_subclass_id():
    return register_subclass(BlindCatcher)


def test_subclass_inherits_controller_and_preset(cli, catcher_subclass_id):
    output = cli("train", "--env", catcher_subclass_id, "--generations", 1, "--out", "run")
    assert "snes on a symmetric-ctrnn" in output
    assert "138.59" in output


def test_subclass_inherits_champion_and_figures(catcher_subclass_id):
    assert mincog.load(catcher_subclass_id).env_id == catcher_subclass_id
    assert mincog.score("BlindCatcher-v0", catcher_subclass_id).error == mincog.score("BlindCatcher-v0").error
    assert "memory" in mincog.analyze(catcher_subclass_id).figures


def test_subclass_rejects_agent_of_unrelated_task(catcher_subclass_id):
    with pytest.raises(InputError, match="belongs in"):
        mincog.load("VisualWalker-v0", env=catcher_subclass_id)


def test_names_of_bundled_tasks_have_no_special_meaning_in_user_task(cli, tmp_cwd):
    @dataclass(frozen=True, kw_only=True)
    class NameClashTask(GoalTask):
        physics: str = "batched"
        presets = {"default": {"generations": 2}, "long": {"generations": 3}}

        def report(self, state):
            return {"position": state.x, "length": 7, "source": [state.goal] * 5}

        def figures(self):
            return [Plot("ends", "Where <it> ends.", lambda axes, result: axes.plot(result.outcomes["position"][0]))]

    mincog.register("NameClash-v0", NameClashTask)
    assert "engine" not in cli("train", "--env", "NameClash-v0", "--preset", "long", "--out", "run")
    assert mincog.Run("run").summary["generations"] == 3
    assert "physics=batched" in cli("list", "mincog:NameClash-v0")
    for command in ("lesion", "report", "eval"):
        cli(command, "run", "--out", f"{command}.html")
    assert "Where &lt;it&gt; ends." in (tmp_cwd / "report.html").read_text("utf-8")
