"""`PerceptualCrossing-v0`, compared with its paper's rules and its authors' circuit."""

import gymnasium
import numpy as np
import pytest

import mincog
from mincog import InputError
from mincog.agents.files.ns import read_tables

from .scoring import MOVE_RIGHT

CROSSING = "PerceptualCrossing-v0"


@pytest.fixture(scope="module")
def crossing_env():
    return gymnasium.make(CROSSING)


CONTACT_READING = 1 / (1 + np.exp(8 * (0.5 - 1)))  # at a distance of 0.5


@pytest.mark.parametrize(
    ("starts", "shadow", "fixed", "expected"),
    [
        ((599.75, 0.25), False, False, [CONTACT_READING, CONTACT_READING]),
        ((20.5, 572), True, False, [CONTACT_READING, 0]),
        ((20.5, 572), False, True, [0, 0]),
        ((450.5, 450 + 60), True, True, [CONTACT_READING, 0]),
        ((150, 149.5 - 60), True, True, [0, 0]),
        ((0, 149.5), True, True, [0, CONTACT_READING]),
    ],
)
def test_crossing_sensor_detects_partner_shadow_and_own_fixed_object(crossing_env, starts, shadow, fixed, expected):
    observation, _ = crossing_env.reset(options={"starts": starts, "shadow": shadow, "fixed": fixed})
    np.testing.assert_allclose(observation[:, 0], expected, atol=1e-4)


def test_crossing_agents_move_in_opposite_directions_for_equal_actions(crossing_env):
    crossing_env.reset(options={"starts": (0, 149.5), "shadow": True, "fixed": True})
    *_, info = crossing_env.step([MOVE_RIGHT, MOVE_RIGHT])
    assert info["agent_x"] == pytest.approx([0.2, 149.3])


def test_crossing_rejects_non_boolean_shadow(crossing_env):
    with pytest.raises(InputError, match="shadow must be true or false"):
        crossing_env.reset(options={"shadow": 0.5})


def test_crossing_passes_pettingzoo_api_test():
    from pettingzoo.test import parallel_api_test

    parallel_api_test(mincog.parallel_env(CROSSING, frame_skip=500))


def test_crossing_reproduces_error_of_authors_circuit(reference):
    agent = mincog.Agent(CROSSING)
    tables = read_tables(reference / "crossing.ns")
    circuit = agent.controller.member("first")
    for name in ("tau", "bias", "weight"):
        circuit.set_table_entries(name, ..., tables[name])
    circuit.set_table_entries("input", ..., [5.925392, 1.879984, 3.812608])
    result = mincog.score(agent, trials="paper")
    assert len(result.trials["seed"]) == 234
    assert result.error[0] == pytest.approx(0.0064, abs=2e-4)
    assert mincog.score(agent).error[0] == pytest.approx(0.014, abs=0.003)
