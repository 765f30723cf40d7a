"""Settings are stored as JSON values, with code by its import path."""

from pathlib import Path

import numpy as np
import pytest
from torch import nn

import mincog
from mincog import InputError
from mincog.train.storage.serialization import serialize_setting

from ..run_helpers import LEGGED_WALKER


class LinearNetwork(nn.Linear):
    pass


def get_error(outcomes):
    return outcomes["error"]


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("evolve", {"a": (1, 2), "b": np.array([3, 4])}, {"a": [1, 2], "b": [3, 4]}),
        ("init", Path("agent.npz"), "agent.npz"),
        ("init", mincog.Run("run"), "run"),
        ("objective", get_error, f"{__name__}:get_error"),
        ("controller", LinearNetwork, f"{__name__}:LinearNetwork"),
        ("controller", LinearNetwork(2, 3), f"{__name__}:LinearNetwork"),
        ("controller", nn.Sequential(nn.Linear(2, 3)), "sequential"),
    ],
    ids=["ranges", "path", "run", "function", "class", "module", "sequential"],
)
def test_setting_is_converted_to_a_json_value(name, value, expected):
    assert serialize_setting(name, value) == expected


def test_run_rejects_an_objective_without_an_import_path(tmp_cwd):
    with pytest.raises(InputError, match="top of a module"):
        mincog.evolve(LEGGED_WALKER, objective=lambda outcomes: outcomes["error"])
