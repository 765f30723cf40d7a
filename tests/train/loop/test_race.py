"""The searches of a run race each other, and the result depends only on the settings."""

import numpy as np
import pytest

import mincog
from mincog import InputError
from mincog.train.loop import race as race_module
from mincog.train.loop.race import Race
from mincog.train.loop.seeds import derive_search_seed
from mincog.train.runs.config_resolution import create_evaluator, resolve_config
from mincog.train.storage.checkpoint import TrainingState

from ..run_helpers import LEGGED_WALKER, TIMING_COLUMNS, VISUAL_WALKER, assert_runs_equal, load_events

RACE = {
    "population": 8,
    "trials": 2,
    "hard_trials": 1,
    "screened_trials": 4,
    "validation_trials": 8,
    "probe_fraction": 0,
    "validate_every": 4,
    "searches": 5,
    "halve_every": 8,
    "finalists": 2,
    "generations": 22,
    "early_stop": False,
    "restarts": False,
    "threads": 1,
}
EPISODE_STEP_COUNT = 2200


def run_race(**overrides):
    """Return the finished race, and the number of rounds that it took."""
    config = resolve_config(LEGGED_WALKER, RACE | overrides)
    race = Race(config, create_evaluator(config), TrainingState())
    round_count = 0
    while not race.is_finished:
        race.run_round()
        round_count += 1
    return race, round_count


def get_untimed_history(race):
    return {name: column for name, column in race.state.history.items() if name not in TIMING_COLUMNS}


@pytest.fixture(scope="module")
def race():
    return run_race()[0]


@pytest.fixture(scope="module")
def solo_histories():
    """The history of each of the race's searches when it runs alone, with a row for each search."""
    seeds = [derive_search_seed(0, index) for index in range(RACE["searches"])]
    histories = [run_race(seed=seed, searches=1)[0].state.history for seed in seeds]
    return {name: np.array([history[name] for history in histories]) for name in histories[0]}


def test_searches_halve_down_to_the_finalists(race):
    assert race.state.history["searches"] == [5] * 8 + [3] * 8 + [2] * 6


def test_env_steps_count_every_remaining_search(race):
    history = race.state.history
    episode_counts = np.diff(history["env_steps"]) / EPISODE_STEP_COUNT
    np.testing.assert_array_equal(episode_counts, (8 * 3 + 4) * np.array(history["searches"][1:]))


def test_finalists_are_the_searches_with_the_best_validations(race, solo_histories):
    best_errors = np.fmin.accumulate(solo_histories["validation_error"], axis=1)
    indices = np.arange(5)
    for generation, remaining_count in ((8, 3), (16, 2), (20, 2)):
        indices = indices[best_errors[indices, generation - 1].argsort()][:remaining_count]
    assert [search.index for search in race.state.searches] == indices.tolist()


def test_history_follows_the_leader_as_it_would_run_alone(race, solo_histories):
    leader_index = race.leader.state.index
    for name in ("best_error", "mean_error", "diversity"):
        np.testing.assert_array_equal(race.state.history[name][19:], solo_histories[name][leader_index, 19:])


def test_validation_and_champion_are_the_best_of_all_searches(race, solo_histories):
    expected_errors = solo_histories["validation_error"][:, :8].min(axis=0)
    np.testing.assert_array_equal(race.state.history["validation_error"][:8], expected_errors)
    assert race.state.champion.score == np.nanmin(race.state.history["validation_error"])


@pytest.mark.parametrize("algorithm", ["snes", "cosyne"])  # they evaluate once and twice in a generation
def test_result_does_not_depend_on_threads_or_the_length_of_rounds(monkeypatch, algorithm):
    monkeypatch.setattr(race_module, "ROUND_DURATION", 1e6)
    settings = {"algorithm": algorithm, "probe_fraction": 0.25, "restarts": True, "patience": 2, "progress": 0.9}
    expected, short_round_count = run_race(**settings)
    actual, long_round_count = run_race(**settings, threads=3)
    assert (short_round_count, long_round_count) == (22, 7)
    assert expected.state.restart_count > 0
    np.testing.assert_equal(get_untimed_history(actual), get_untimed_history(expected))
    np.testing.assert_equal(actual.state.champions, expected.state.champions)
    assert (np.diff(actual.state.history["seconds"]) > 0).all()


def test_step_limit_ends_a_race_in_the_generation_that_reaches_it(monkeypatch, race):
    monkeypatch.setattr(race_module, "ROUND_DURATION", 1e6)
    max_env_steps = int(race.state.history["env_steps"][5]) - 1
    assert run_race(generations=None, max_env_steps=max_env_steps, threads=3)[0].state.generation == 6


class GlobalRandomSearch:
    """Draws from NumPy's global generator, as pycma does."""

    def __init__(self, centre, step_size, population, seed):
        np.random.seed(seed)
        self.centre = centre
        self.shape = (population, len(centre))

    def ask(self):
        return self.centre + 0.3 * np.random.standard_normal(self.shape)

    def tell(self, genomes, errors):
        self.centre = genomes[errors.argmin()]


@pytest.mark.parametrize("algorithm", ["cma-es", f"{__name__}:GlobalRandomSearch"])
def test_race_resumes_exactly_before_and_after_an_elimination(tmp_cwd, algorithm):
    settings = RACE | {"algorithm": algorithm, "screen_every": 4, "quiet": True}
    expected = mincog.evolve(LEGGED_WALKER, **settings)
    actual = mincog.evolve(LEGGED_WALKER, **settings | {"generations": 7})
    for generation_count in (8, 13, 22):
        mincog.resume(actual, quiet=True, generations=generation_count, algorithm=algorithm, threads=3)
    assert_runs_equal(actual, expected)
    assert [event.value for event in load_events(actual).Scalars("search/searches")][7:9] == [5, 3]


@pytest.mark.parametrize("overrides", [{"validation_trials": 0}, {"init": VISUAL_WALKER}])
def test_preset_does_not_race_without_validation_or_from_an_agent(overrides):
    assert resolve_config(VISUAL_WALKER, {}).settings.searches > 1
    assert resolve_config(VISUAL_WALKER, overrides).settings.searches == 1


def test_race_without_validation_is_rejected():
    with pytest.raises(InputError, match="3 searches needs validation_trials"):
        resolve_config(VISUAL_WALKER, {"validation_trials": 0, "searches": 3})
