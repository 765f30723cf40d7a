"""User-defined subclasses of built-in controllers."""

import pytest
import torch

import mincog
from mincog import Agent, InputError
from mincog.agents.circuits.ctrnn import CTRNN

from ..path_comparison import assert_paths_agree

WALKER = "VisualWalker-v0"


class RectifiedCTRNN(CTRNN):
    def outputs(self, values, state, functions):
        return torch.clamp(state + values["bias"], 0, 1)


def test_fused_circuit_subclass_matches_general_path():
    assert_paths_agree(RectifiedCTRNN)


def test_circuit_subclass_trains_on_fused_path_and_reloads(tmp_cwd):
    run = mincog.evolve(
        "LeggedWalker-v0", controller=RectifiedCTRNN, controller_args={"neurons": 4}, generations=3, quiet=True
    )
    assert run.settings.path == "fused"
    agent = mincog.load(run, controller=RectifiedCTRNN)
    assert mincog.score(agent).error[0] == run.summary["test_error"]


def test_circuit_subclass_with_built_in_name_is_saved_under_its_class_path(tmp_cwd):
    ports = Agent("LeggedWalker-v0").controller.ports
    Agent("LeggedWalker-v0", None, RectifiedCTRNN("ctrnn", ports, {})).save("misnamed.npz")
    assert type(mincog.load("misnamed.npz", controller=RectifiedCTRNN).controller) is RectifiedCTRNN
    with pytest.raises(InputError, match="RectifiedCTRNN"):
        mincog.load("misnamed.npz")
