"""The trials on which a generation is ranked."""

import numpy as np
import pytest

import mincog
from mincog import Evaluator, InputError
from mincog.train.loop.procedures import run_procedure
from mincog.train.loop.search import Search
from mincog.train.loop.trial_sampling import INITIAL_SPREAD, TrialSampler
from mincog.train.storage.checkpoint import SearchState
from mincog.train.storage.settings import Settings

DIAGONAL_CATCHER = "DiagonalCatcher-v0"
EPISODE_STEP_COUNT = 875
HARD_TRIAL_RUN = {
    "population": 8,
    "trials": 4,
    "hard_trials": 3,
    "screened_trials": 100,
    "validation_trials": 8,
    "validate_every": 2,
    "quiet": True,
}


@pytest.fixture(scope="module")
def evaluator():
    return Evaluator("BlindCatcher-v0")


@pytest.fixture(scope="module")
def hard_trial_run(tmp_path_factory):
    return mincog.evolve(DIAGONAL_CATCHER, tmp_path_factory.mktemp("hard"), generations=5, **HARD_TRIAL_RUN)


def test_base_trials_are_determined_by_seed_and_generation(evaluator):
    def sample_offsets(seed, generation):
        return TrialSampler(Settings(seed=seed), evaluator).sample_base_trials(generation, age=1)["offset"].tolist()

    offsets = sample_offsets(seed=0, generation=1)
    assert sample_offsets(seed=0, generation=1) == offsets
    assert sample_offsets(seed=0, generation=2) != offsets
    assert sample_offsets(seed=1, generation=1) != offsets


def test_curriculum_widens_the_trials_with_the_optimizer_age(evaluator):
    sampler = TrialSampler(Settings(trials=500, curriculum=True, curriculum_generations=1000), evaluator)
    initial_range = np.ptp(sampler.sample_base_trials(generation=2000, age=1)["offset"])
    final_range = np.ptp(sampler.sample_base_trials(generation=2000, age=1000)["offset"])
    assert initial_range / final_range == pytest.approx(INITIAL_SPREAD, rel=0.02)


def test_first_generation_after_a_restart_has_no_hard_trials(evaluator):
    sampler = TrialSampler(Settings(trials=4, hard_trials=3), evaluator)
    procedure = sampler.sample_trials(generation=9, state=SearchState(0, restart_generation=8))
    batch = run_procedure(evaluator, procedure)
    assert len(batch.trials["seed"]) == 4
    assert batch.screening_step_count == 0


def test_one_screening_supplies_the_hard_trials_of_several_generations(evaluator):
    sampler = TrialSampler(Settings(trials=1, hard_trials=2, screened_trials=20, screen_every=3), evaluator)
    genome = np.random.default_rng(0).uniform(-1, 1, evaluator.genome_size)
    state = SearchState(0, best_genome=genome, restart_generation=10)
    batches = []
    for generation in range(12, 16):
        batches.append(run_procedure(evaluator, sampler.sample_trials(generation, state)))
        state.hard_samples = batches[-1].hard_samples
    screened_trial_counts = [batch.screening_step_count / evaluator.adapter.max_steps for batch in batches]
    assert screened_trial_counts == [60, 0, 0, 60]
    hard_trial_seeds = np.concatenate([batch.trials["seed"][1:] for batch in batches])
    assert len(set(hard_trial_seeds)) == 4 * 2


@pytest.mark.parametrize("trial_set", ["validation", "test"])
def test_held_out_trial_set_is_rejected(evaluator, trial_set):
    with pytest.raises(InputError, match="must not be trained on"):
        TrialSampler(Settings(trial_set=trial_set), evaluator)


def test_hard_trials_are_the_worst_of_the_latest_best_genome(hard_trial_run):
    evaluator = Evaluator.of(mincog.load(hard_trial_run))
    (state,) = hard_trial_run.load_checkpoint().searches
    batch = run_procedure(evaluator, Search(hard_trial_run.load_config(), evaluator, state).sample_trials(6))
    (errors,) = evaluator(state.best_genome, batch.trials).outcomes["error"]
    (random_trial_errors,) = evaluator(state.best_genome, 1000).outcomes["error"]
    assert len(errors) == 4 + 3
    assert errors[4:].min() > np.quantile(random_trial_errors, 0.9)


def test_env_steps_include_hard_and_screened_trials(hard_trial_run):
    base_episode_count = 5 * 8 * 4
    extra_episode_count = 4 * (8 * 3 + 100)  # in every generation but the first
    assert hard_trial_run.summary["env_steps"] == EPISODE_STEP_COUNT * (base_episode_count + extra_episode_count)


def test_more_hard_trials_than_screened_trials_are_rejected(tmp_cwd):
    with pytest.raises(InputError, match="screened_trials"):
        mincog.evolve(DIAGONAL_CATCHER, hard_trials=9, screened_trials=8)


def test_resumed_run_with_hard_trials_matches_uninterrupted_run(hard_trial_run, tmp_cwd):
    run = mincog.evolve(DIAGONAL_CATCHER, generations=3, **HARD_TRIAL_RUN)
    mincog.resume(run, quiet=True, generations=5)
    np.testing.assert_array_equal(run.history["mean_error"], hard_trial_run.history["mean_error"])
