"""The trials of a mincog task."""

import pytest

import mincog
from mincog import InputError

from ..run_helpers import LEGGED_WALKER


@pytest.mark.parametrize("seed", [-1, 1.5, 2**24 + 1])
def test_trial_seed_that_would_be_rounded_is_rejected(seed):
    with pytest.raises(InputError, match="whole and from 0 to 16777215"):
        mincog.score(LEGGED_WALKER, trials=[{"seed": seed}])


def test_vector_option_is_accepted_from_a_flag(cli):
    assert "error" in cli("eval", "ChemoQuadruped-v0", "--trial", "source=3,0", "--env-arg", "physics=batched")
