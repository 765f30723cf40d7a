"""The estimate of a run's remaining work, from which the progress bar computes the time left."""

import pytest

from mincog.train.loop.schedule import count_searches, estimate_remaining_steps
from mincog.train.runs.config_resolution import resolve_config
from mincog.train.storage.checkpoint import TrainingState
from mincog.train.storage.settings import Settings

from ..run_helpers import VISUAL_WALKER

SEARCH_STEP_COUNT = 1000  # in a generation
WITH_EXPECTATION = Settings(generations=30_000, target=0.1, expected_generations=400)


def estimate_search_generations(settings, generation_count):
    """Return the estimate after `generation_count` generations, in units of one generation of one search."""
    state = TrainingState()
    for generation in range(generation_count):
        search_count = count_searches(settings, generation)
        step_count = state.get_latest("env_steps") + search_count * SEARCH_STEP_COUNT
        state.append_row({"generation": generation + 1, "env_steps": step_count, "searches": search_count})
    return estimate_remaining_steps(settings, state) / SEARCH_STEP_COUNT


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        (Settings(generations=100), 90),
        (Settings(max_env_steps=50 * SEARCH_STEP_COUNT), 40),
        (Settings(generations=20, max_env_steps=50 * SEARCH_STEP_COUNT), 10),
        (Settings(generations=100, searches=8, halve_every=20), 8 * 10 + 4 * 20 + 2 * 60),
        (WITH_EXPECTATION.apply_overrides({"generations": 100}), 90),
        (WITH_EXPECTATION.apply_overrides({"early_stop": False}), 29_990),
        (WITH_EXPECTATION.apply_overrides({"target": 0.01}), 29_990),
    ],
)
def test_estimate_is_the_work_to_the_limit_unless_the_run_is_likely_to_end_sooner(settings, expected):
    assert estimate_search_generations(settings, 10) == expected


def test_estimate_falls_from_the_expected_length_towards_half_of_it():
    estimates = [estimate_search_generations(WITH_EXPECTATION, generation) for generation in (1, 400, 4000)]
    assert estimates == pytest.approx([399, 267, 210], abs=1)


def test_halving_never_overflows():
    assert count_searches(Settings(searches=9, halve_every=1, finalists=3), 10**7) == 3


def test_expected_length_applies_only_to_the_objective_of_the_preset():
    assert resolve_config(VISUAL_WALKER, {}).settings.expected_generations
    assert resolve_config(VISUAL_WALKER, {"objective": {"effort": 1}}).settings.expected_generations is None
