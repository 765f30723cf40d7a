"""The public analysis functions reject a source of an unsupported type, and name that type."""

import pytest

import mincog
from mincog import InputError


@pytest.mark.parametrize(
    ("function_name", "arguments"),
    [
        ("lesion", []),
        ("shapley", []),
        ("analyze", []),
        ("information", []),
        ("score", []),
        ("Subcircuit", []),
        ("intervene", [["N1"]]),
        ("report", ["report.html"]),
    ],
)
def test_unsupported_source_raises_input_error(tmp_cwd, function_name, arguments):
    with pytest.raises(InputError, match="object"):
        getattr(mincog, function_name)(object(), *arguments)


def test_unsupported_policy_of_sweep_raises_input_error():
    with pytest.raises(InputError, match="object"):
        mincog.sweep(object(), "fall_speed", [1], env="BlindCatcher-v0")
