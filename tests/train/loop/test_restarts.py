"""An optimizer is replaced when it stalls or collapses."""

import numpy as np
import pytest

import mincog
from mincog.train.loop import restarts
from mincog.train.loop.validation import ValidationResult, Validator
from mincog.train.storage.checkpoint import Champion, LastImprovement, SearchState
from mincog.train.storage.settings import Settings

from ..run_helpers import LEGGED_WALKER, SMALL_RUN

SETTINGS = Settings(restarts=True, patience=3, progress=0.1)


@pytest.mark.parametrize(
    ("previous_score", "score", "is_improvement"),
    [(10, 8.9, True), (10, 9.1, False), (-10, -11.1, True), (-10, -10.9, False)],
)
def test_improvement_must_exceed_the_progress_fraction(previous_score, score, is_improvement):
    state = SearchState(0, last_improvement=LastImprovement(1, previous_score))
    restarts.record_improvement(SETTINGS, state, Champion(2, score, np.zeros(1)))
    assert state.last_improvement == ((2, score) if is_improvement else (1, previous_score))


@pytest.mark.parametrize(
    ("restart_generation", "improvement_generation", "stall_generation"), [(0, 1, 4), (0, 10, 20), (20, 25, 30)]
)
def test_stall_limit_is_the_larger_of_patience_and_the_time_spent_improving(
    restart_generation, improvement_generation, stall_generation
):
    last_improvement = LastImprovement(improvement_generation, 1.0)
    state = SearchState(0, restart_generation=restart_generation, last_improvement=last_improvement)
    assert not restarts.has_stalled(SETTINGS, state, stall_generation - 1)
    assert restarts.has_stalled(SETTINGS, state, stall_generation)


def test_search_never_stalls_with_restarts_disabled():
    state = SearchState(0, last_improvement=LastImprovement(1, 1.0))
    assert not restarts.has_stalled(SETTINGS.apply_overrides({"restarts": False}), state, 1000)


def test_run_restarts_at_each_stall_limit(tmp_cwd, monkeypatch):
    def improve_until_generation_10(self, genomes, generation, champion_score=None):
        yield from ()  # a procedure that requests no evaluation
        return ValidationResult(Champion(generation, 0.5 ** min(generation, 10), genomes[0]), {})

    monkeypatch.setattr(Validator, "validate", improve_until_generation_10)
    settings = SMALL_RUN | {"validate_every": 1, "patience": 3, "generations": 29, "early_stop": False, "searches": 1}
    history = mincog.evolve(LEGGED_WALKER, **settings).history
    has_restarted = np.diff(history["restarts"], prepend=0) > 0
    assert history["generation"][has_restarted].tolist() == [20, 24, 28]


@pytest.mark.parametrize(("algorithm", "array_name", "factor"), [("cma-es", "C", -1e6), ("snes", "mu", np.nan)])
def test_collapsed_optimizer_restarts_and_keeps_the_champion(tmp_cwd, algorithm, array_name, factor):
    settings = SMALL_RUN | {"algorithm": algorithm, "restarts": False, "early_stop": False}
    run = mincog.evolve(LEGGED_WALKER, generations=4, **settings)
    state = run.load_checkpoint()
    optimizer_state = state.searches[0].optimizer_state
    (key,) = [key for key in optimizer_state if key.split(".")[-1] == array_name]
    optimizer_state[key] *= factor
    run.save_checkpoint(state)
    mincog.resume(run, quiet=True, generations=12)
    assert run.summary["restarts"] == 1
    assert np.isfinite(run.history["mean_error"][-3:]).all()
    assert run.summary["validation_error"] <= state.champion.score
