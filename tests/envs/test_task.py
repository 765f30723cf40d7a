"""The optional members and the return types of a user's task."""

from dataclasses import dataclass

import gymnasium
import numpy as np
import pytest

import mincog
from mincog import Evaluator, InputError

from .line_task import LineTask, register_task, step_from_origins

MINIMAL_MEMBERS = {name: vars(LineTask)[name] for name in ("steps", "motors", "sensors", "sense", "cost")} | {
    "start": lambda self, trial: [0.0],
    "move": lambda self, state, action, step: [state[0] + action[0]],
}


def test_task_without_options_evolves(tmp_path):
    env_id = register_task(mincog.Task, **MINIMAL_MEMBERS)
    mincog.evolve(env_id, tmp_path / "run", generations=3, population=8)
    assert mincog.score(tmp_path / "run").error[0] < 0


def test_accept_applies_without_options():
    members = {"choose": lambda self, chance: {"x": chance[:, 0]}, "accept": lambda self, trial: trial["x"] > 0.5}
    env_id = register_task(mincog.Task, **MINIMAL_MEMBERS, **members)
    assert mincog.score(lambda _: [0], env_id, 20).trials["x"].min() > 0.5


def test_option_that_choose_omits_is_rejected():
    with pytest.raises(InputError, match=r"choose must return .* 'origin'"):
        gymnasium.make(register_task(mincog.Task, **MINIMAL_MEMBERS, options=LineTask.options))


@pytest.mark.parametrize("name", MINIMAL_MEMBERS)
def test_error_names_missing_member(name):
    members = {key: value for key, value in MINIMAL_MEMBERS.items() if key != name}
    with pytest.raises(InputError, match=f"must define {name}"):
        gymnasium.make(register_task(mincog.Task, **members))


@pytest.mark.parametrize("path", ["fused", "general"])
@pytest.mark.parametrize("name", ["cost", "error", "done", "exertion"])
def test_scalar_method_returning_per_agent_values_is_rejected(name, path):
    members = {"agent_names": ("first", "second"), "sense": lambda self, state: [state, state]}
    env_id = register_task(**members, **{name: lambda self, state, *_: [state[0], state[0]]})
    with pytest.raises(InputError, match=f"{name} must return one number"):
        evaluator = Evaluator(env_id, "mlp", path=path)
        evaluator(np.zeros(evaluator.genome_size), 1)


def test_range_applies_to_a_task_with_slots():
    @dataclass(frozen=True, kw_only=True, slots=True)
    class Slotted(LineTask):
        speed: float = 1.0

    assert step_from_origins(register_task(Slotted), [0], {"speed": 4}, speed=(1, 5)) == [4]
