"""The end of a run: selects the champion, and scores it on the test trials."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ...agents.agent import Agent
from ...envs.checks import InputError
from ...envs.task import is_compiled
from ..evaluation import engines
from ..evaluation.config import EvaluatorConfig
from ..evaluation.evaluator import Evaluator
from ..evaluation.results import RETURN, Result
from ..storage.checkpoint import Champion
from .procedures import run_procedure, run_procedures
from .race import Race

type Scores = dict[str, float]


class FinalEvaluation(NamedTuple):
    agent: Agent
    genome: np.ndarray  # with the genes of any evolved env arguments
    summary: dict[str, Any]  # the content of summary.json, but for the time


class _TestResults(NamedTuple):
    result: Result  # on the reference engine, if that is installed
    engine_name: str | None  # of `result`
    other_errors: Scores  # on the search's engine, and with the training arguments, where those differ


def create_champion_agent(race: Race, champion: Champion) -> Agent:
    """Create the agent of `champion` as it is stored: without the training arguments or a choice of engine."""
    settings = race.settings
    evolved_args = race.evaluator.env_arg_genes.decode_arguments(champion.genome)
    agent = race.evaluator.agent(champion.genome)
    agent.env_args = engines.remove_engine_args(settings.env, settings.env_args | evolved_args)
    agent.origin = {"algorithm": settings.algorithm, "seed": settings.seed, "generation": champion.generation}
    return agent


def evaluate_final_champion(race: Race) -> FinalEvaluation:
    """Select and test the champion. `race.state` is not changed, so an extended run equals one that never ended."""
    state = race.state
    evaluator = race.evaluator
    champion = _select_champion(race)
    trial_batch = run_procedure(evaluator, race.leader.sample_trials(state.generation))
    training_result = evaluator(champion.genome, trial_batch.trials)
    scores = {"train_error": float(race.ranker.combine_trials(training_result.outcomes["error"])[0])}
    scores |= _get_validation_scores(race, champion)
    test_result, engine_name, other_errors = _run_tests(race, champion)
    scores |= other_errors
    if not evaluator.objective.is_error:
        scores["train_objective"] = float(race.ranker.combine_trials(training_result.trial_objectives)[0])
        scores["test_objective"] = float(test_result.objective[0])
        scores |= {f"test_{name}": float(test_result.outcomes[name].mean()) for name in evaluator.objective.weights}
    scores["test_error"] = float(test_result.error[0])

    agent = create_champion_agent(race, champion)
    agent.origin |= scores
    if engine_name:
        agent.origin["engine"] = engine_name
    summary = scores | {
        "evolved": evaluator.env_arg_genes.decode_arguments(champion.genome),
        "engine": engine_name,
        "shown_as_return": evaluator.adapter.metric is RETURN,
        "solved": race.is_solved,
        "champion_generation": champion.generation,
        "generations": state.generation,
        "restarts": state.restart_count,
        "env_steps": int(state.get_latest("env_steps")),
        "changes": state.changes,
    }
    return FinalEvaluation(agent, champion.genome, summary)


def _select_champion(race: Race) -> Champion:
    """Select it on the search's engine, so that it does not depend on which other engines are installed."""
    if race.settings.validation_trials and not race.is_solved:
        generation = race.state.generation
        procedures = [race.validator.validate(search.get_candidates(), generation) for search in race.searches]
        candidates = [validation.candidate for validation in run_procedures(race.evaluator, procedures)]
        best = min(candidates, key=lambda candidate: candidate.score)
        if race.beats_champion(best):
            return best
    if not race.state.champion:
        raise InputError("no individual had a finite error: the controller or the env gives NaN")
    return race.state.champion


def _get_validation_scores(race: Race, champion: Champion) -> Scores:
    if not race.settings.validation_trials:
        return {"validation_error": np.nan}
    if race.evaluator.objective.is_error:
        return {"validation_error": champion.score}
    means = run_procedure(race.evaluator, race.validator.validate([champion.genome], generation=0)).means
    return {"validation_error": means["error"], "validation_objective": means["objective"]}


def _run_tests(race: Race, champion: Champion) -> _TestResults:
    """Test `champion` as it will be loaded: evolved arguments are then constants, which round differently."""
    settings = race.settings
    evaluator = race.evaluator
    weights, _ = evaluator.env_arg_genes.split_genomes(champion.genome)
    evolved_args = evaluator.env_arg_genes.decode_arguments(champion.genome)
    env_args = settings.env_args | evolved_args
    config = EvaluatorConfig(
        env_id=settings.env,
        controller=evaluator.controller,
        threads=evaluator.threads,
        objective=settings.objective,
        warns_of_fallback=False,  # the start of the run has done so
    )

    def run_test(test_env_args: dict[str, Any]) -> tuple[Result, str | None]:
        with Evaluator.from_config(replace(config, env_args=test_env_args)) as test_evaluator:
            return test_evaluator(weights, "test"), _get_engine_name(test_evaluator)

    may_load_as_fused = evaluator.path == "general" and evaluator.task and is_compiled(evaluator.task)
    if evolved_args or settings.train_args or may_load_as_fused:
        result, engine_name = run_test(env_args)
    else:
        result = evaluator(weights, "test")
        engine_name = _get_engine_name(evaluator)
    other_errors = {}
    reference_args = engines.get_reference_args(settings.env, env_args)
    if reference_args and evaluator.adapter.engine:
        other_errors[f"{evaluator.adapter.engine.name}_test_error"] = float(result.error[0])
        env_args = reference_args
        result, engine_name = run_test(env_args)
    if settings.train_args:
        result_as_trained, _ = run_test(env_args | settings.train_args)
        other_errors["test_error_as_trained"] = float(result_as_trained.error[0])
    return _TestResults(result, engine_name, other_errors)


def _get_engine_name(evaluator: Evaluator) -> str | None:
    return evaluator.adapter.engine.name if evaluator.adapter.engine else None
