"""The training state, and its file."""

import tracemalloc
from dataclasses import asdict

import numpy as np
import pytest

from mincog import InputError
from mincog.train.storage.checkpoint import (
    Champion,
    LastImprovement,
    SearchState,
    TrainingState,
    are_fingerprints_equal,
    read_checkpoint,
    write_checkpoint,
)

POPULATED_STATE = TrainingState(
    history={"generation": [1, 2], "validation_error": [0.1, np.nan], "champion_error": [0.1, np.nan]},
    champions=[Champion(1, 0.1, np.float32([0.3, -1])), Champion(2, 0.05, np.float32([0.7, 1]))],
    searches=[
        SearchState(
            index=11,
            optimizer_state={"distribution.mu": np.array([0.1, 0.2])},
            best_genome=np.array([1 / 3, -1 / 7]),
            hard_samples=np.array([[0.25, 1 / 3]]),
            best_score=0.05,
            restart_count=1,
            restart_generation=1,
            last_improvement=LastImprovement(2, 0.05),
        ),
        SearchState(index=1, best_genome=np.zeros(2)),
    ],
    restart_count=3,
    fingerprints={"task": "digest", "controller": [0.25, 0.5]},
    changes=["The task has changed since generation 1"],
    code_digests={"controller": "digest"},
)


def test_history_has_nan_in_missing_columns():
    state = TrainingState()
    state.append_row({"generation": 1, "first": 5})
    state.append_row({"generation": 2, "second": 6})
    np.testing.assert_equal(state.history, {"generation": [1, 2], "first": [5, np.nan], "second": [np.nan, 6]})


def test_appending_a_row_allocates_nothing_proportional_to_the_history():
    state = TrainingState(history={"generation": [0.0] * 100_000})
    state.append_row({"generation": 1})  # the list grows its capacity here
    tracemalloc.start()
    state.append_row({"generation": 2})
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak_bytes < 10_000


def test_checkpoint_round_trip_is_exact(tmp_path):
    path = tmp_path / "checkpoint.npz"
    write_checkpoint(path, POPULATED_STATE)
    np.testing.assert_equal(asdict(read_checkpoint(path)), asdict(POPULATED_STATE))


def test_truncated_checkpoint_is_rejected(tmp_path):
    path = tmp_path / "checkpoint.npz"
    write_checkpoint(path, POPULATED_STATE)
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(InputError, match="cut short"):
        read_checkpoint(path)


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("abc", "abc", True),
        ("abc", "abd", False),
        ([0.0, 1.0], [1e-5, 1.00001], True),
        ([0.0, 1.0], [0.0, 1.01], False),
        ([1.0, 1.0], [1.0], False),
        (1e-6, 1.00001e-6, True),
        (1e-6, 2e-6, False),
    ],
)
def test_fingerprints_are_equal_up_to_rounding(first, second, expected):
    assert are_fingerprints_equal(first, second) == expected
