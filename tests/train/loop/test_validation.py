"""Validation selects the champion, and decides whether a run is solved."""

import shutil

import numpy as np
import pytest

import mincog
from mincog import Evaluator
from mincog.train.loop.procedures import run_procedure
from mincog.train.loop.validation import Validator
from mincog.train.runs.config_resolution import resolve_config
from mincog.train.storage.settings import Settings

from ..run_helpers import LEGGED_WALKER, SMALL_RUN, VISUAL_WALKER

SELECTIVE_ATTENTION = "SelectiveAttention-v0"
# The bundled champion meets this target on so few validation trials, but not on more.
LUCKY_RUN = SMALL_RUN | {"init": SELECTIVE_ATTENTION, "generations": 2, "validation_trials": 4, "target": 5}


@pytest.fixture(scope="module")
def evaluator():
    return Evaluator(LEGGED_WALKER)


def test_validation_is_due_in_the_first_generation_and_at_each_interval(evaluator):
    validator = Validator(Settings(validate_every=3), evaluator)
    assert [generation for generation in range(1, 8) if validator.is_due(generation)] == [1, 3, 6]


def test_validation_selects_the_best_finite_genome(evaluator):
    best_genome = mincog.load(LEGGED_WALKER).genome
    genomes = [np.full_like(best_genome, np.nan), np.zeros_like(best_genome), best_genome]
    validator = Validator(Settings(validation_trials=4), evaluator)
    candidate, means = run_procedure(evaluator, validator.validate(genomes, generation=7))
    np.testing.assert_array_equal(candidate.genome, best_genome)
    assert (candidate.generation, candidate.score) == (7, means["error"])


def record_requests(evaluator, procedure):
    """Run `procedure`, and return its value and the (genomes, trials) of each of its requests."""
    shapes = []
    result = None
    try:
        while True:
            request = procedure.send(result)
            result = evaluator(*request)
            shapes.append(result.outcomes["error"].shape)
    except StopIteration as stop:
        return stop.value, shapes


@pytest.mark.parametrize(
    ("champion_score", "target", "expected_shapes"),
    [
        (0.001, 0.0001, [(2, 4)]),
        (0.1, 0.0001, [(2, 4), (1, 16)]),
        (0.001, 0.05, [(2, 4), (1, 16), (1, 10), (1, 40)]),
    ],
)
def test_probe_stops_a_candidate_that_is_far_from_the_champion(evaluator, champion_score, target, expected_shapes):
    best_genome = mincog.load(LEGGED_WALKER).genome  # its error is about 0.007
    genomes = [np.zeros_like(best_genome), best_genome]
    settings = Settings(validation_trials=16, confirmation_trials=40, probe_fraction=0.25, target=target)
    validator = Validator(settings, evaluator)
    validation, shapes = record_requests(evaluator, validator.validate(genomes, 1, champion_score))
    assert shapes == expected_shapes
    np.testing.assert_array_equal(validation.candidate.genome, best_genome)


def test_new_champion_has_the_same_score_with_and_without_probes(evaluator):
    genomes = [mincog.load(LEGGED_WALKER).genome]
    validators = [Validator(Settings(probe_fraction=fraction), evaluator) for fraction in (0, 0.1)]
    expected, actual = (run_procedure(evaluator, validator.validate(genomes, 1, 0.1)) for validator in validators)
    assert actual.means == expected.means


def sum_distances(outcomes):
    return -outcomes["distance"].sum(axis=1)


def test_preset_has_no_probes_with_an_objective_function():
    assert resolve_config(VISUAL_WALKER, {"objective": {"distance": -1}}).settings.probe_fraction > 0
    assert resolve_config(VISUAL_WALKER, {"objective": sum_distances}).settings.probe_fraction == 0


@pytest.mark.parametrize(("target", "is_reached"), [(5, True), (31, False)])
def test_target_in_third_party_env_is_a_return(tmp_cwd, target, is_reached):
    settings = SMALL_RUN | {"generations": 3, "runs": 2, "env_args": {"max_episode_steps": 30}}
    run = mincog.evolve("CartPole-v1", target=target, success=target, **settings)
    assert run.summary["success_rate"] == run.members[0].summary["solved"] == is_reached


def test_initial_agent_stays_champion_until_it_is_beaten(tmp_cwd):
    agent = mincog.load(VISUAL_WALKER)
    run = mincog.evolve(VISUAL_WALKER, init=agent, generations=3, early_stop=False, step_size=0.5, **SMALL_RUN)
    assert run.history["best_error"].min() > 10  # with this step size, every individual is far worse than the agent
    np.testing.assert_array_equal(mincog.load(run).genome, agent.genome)
    assert run.summary["test_error"] == mincog.score(agent).error[0]
    assert run.history["champion_error"][0] == run.summary["validation_error"]


@pytest.fixture(scope="module")
def confirmation_run(tmp_path_factory):
    run_directory = tmp_path_factory.mktemp("confirmation")
    return mincog.evolve(SELECTIVE_ATTENTION, run_directory, confirmation_trials=2000, **LUCKY_RUN)


def test_without_confirmation_trials_the_validation_score_solves_a_run(tmp_cwd):
    assert mincog.evolve(SELECTIVE_ATTENTION, confirmation_trials=0, **LUCKY_RUN).summary["solved"]


def test_confirmation_trials_reject_a_false_positive(confirmation_run):
    summary = confirmation_run.summary
    assert not summary["solved"]
    assert summary["validation_error"] == pytest.approx(summary["test_error"], rel=0.3)


def test_confirmed_champion_is_validated_again_only_if_the_target_changes(confirmation_run, tmp_cwd):
    run_directory = shutil.copytree(confirmation_run, "run")
    assert not mincog.resume(run_directory, quiet=True, generations=3).summary["changes"]
    assert "the target" in mincog.resume(run_directory, quiet=True, target=0.1).summary["changes"][0]
