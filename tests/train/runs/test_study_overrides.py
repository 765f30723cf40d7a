"""A condition of a study becomes overrides of the preset."""

import pytest

import mincog
from mincog import InputError
from mincog.train.runs.study_overrides import build_overrides

from ..run_helpers import LEGGED_WALKER


def test_bare_name_is_assigned_to_the_table_that_takes_it():
    common_overrides = {"env": "BlindCatcher-v0", "env_args": {"ray_range": 300}}
    overrides = build_overrides(common_overrides, {"population": 8, "rays": 5, "max_tau": 3})
    assert overrides["population"] == 8
    assert overrides["env_args"] == {"ray_range": 300, "rays": 5}
    assert overrides["controller_args"] == {"max_tau": 3}


def test_bare_name_is_resolved_without_the_preset_arguments_of_another_controller():
    overrides = build_overrides({"env": "BlindCatcher-v0", "controller": "gru"}, {"hidden": 3})
    assert overrides["controller_args"] == {"hidden": 3}


@pytest.mark.parametrize(
    ("common_overrides", "expected"),
    [
        ({"env": LEGGED_WALKER}, {"error": 1, "effort": 0.1}),
        ({"env": "BlindCatcher-v0"}, {"error": 0.5, "landing_miss": 0.5, "effort": 0.1}),
        ({"env": "BlindCatcher-v0", "objective": None}, {"error": 1, "effort": 0.1}),
        ({"env": LEGGED_WALKER, "objective": {"error": 2, "effort": 7}}, {"error": 2, "effort": 0.1}),
        ({"env": LEGGED_WALKER, "objective": "duty_factor"}, {"duty_factor": 1, "effort": 0.1}),
    ],
    ids=["default", "preset", "none", "weights", "outcome name"],
)
def test_varying_an_objective_term_keeps_the_other_terms(common_overrides, expected):
    assert build_overrides(common_overrides, {"objective.effort": 0.1})["objective"] == expected


def test_varying_a_term_of_an_objective_function_is_rejected(tmp_cwd):
    with pytest.raises(InputError, match="goals:steady, which has no weights"):
        mincog.study(LEGGED_WALKER, {"objective.effort": [0, 1]}, objective="goals:steady")
