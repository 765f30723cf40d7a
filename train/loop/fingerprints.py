"""Detects, when a run is resumed, that its task, its controller or its objective has changed."""

import math
from typing import Any

import numpy as np
import torch

from ...agents.controller import Controller, use_deterministic_torch
from ...agents.randomness import use_seed
from ...envs.checks import InputError
from ...envs.noise import hash_to_uniform
from ..evaluation.evaluator import Evaluator
from ..storage.checkpoint import Champion, TrainingState, are_fingerprints_equal
from .procedures import run_procedure
from .race import Race

PROBE_GENOME_COUNT = 4
PROBE_STEP_COUNT = 5


def compute_fingerprints(evaluator: Evaluator) -> dict[str, Any]:
    """Return the fingerprints of the task and the controller. Checkpoints store them, so they must stay stable."""
    return {"task": evaluator.adapter.compute_digest(), "controller": _compute_probe_outputs(evaluator.controller)}


@use_deterministic_torch()
@torch.no_grad()
@use_seed(0)
def _compute_probe_outputs(controller: Controller) -> list[float]:
    """Return the outputs of `controller` for fixed genomes, of decreasing scale, and fixed observations."""
    input_count = controller.ports.input_count
    indices = np.arange(PROBE_GENOME_COUNT)
    genomes = (2 * hash_to_uniform(indices, controller.genome_size) - 1) / 2.0 ** (indices[:, None] + 1)
    observations = hash_to_uniform(indices + PROBE_GENOME_COUNT, PROBE_STEP_COUNT * input_count)
    parameters = controller.decode_genes(torch.tensor(genomes).float())
    initial_state = torch.from_numpy(controller.sample_initial_state(indices[:1]))
    policy = controller.build_policy(parameters, initial_state)
    memory = policy.memory
    all_outputs = []
    for observation in torch.tensor(observations).float().split(input_count, dim=1):
        outputs, memory = policy.step(observation[:, None], memory, None)
        all_outputs += outputs.nan_to_num().flatten().tolist()
    return all_outputs


def check_genome_size(state: TrainingState, evaluator: Evaluator) -> None:
    if not state.generation:
        return
    stored_size = len(state.searches[0].best_genome)
    if stored_size != evaluator.genome_size:
        raise InputError(
            f"this run's genomes have {stored_size} genes, but {evaluator.controller.name} now has "
            f"{evaluator.genome_size}: undo the change to it or to the task, or start a new run"
        )


def revalidate_if_changed(race: Race) -> str | None:
    """Update the fingerprints in `race.state`. If anything has changed, validate every champion again.

    Returns:
        A sentence that describes the change, or None if there is none.
    """
    state = race.state
    stored_fingerprints = state.fingerprints
    state.fingerprints = compute_fingerprints(race.evaluator)
    if not state.generation:
        return None
    changed_names = [
        name
        for name, stored in stored_fingerprints.items()
        if not are_fingerprints_equal(stored, state.fingerprints[name])
    ]
    champion = state.champion if race.settings.validation_trials else None
    # The champion's score reveals changes in what has no fingerprint, such as the objective.
    if not changed_names and (not champion or are_fingerprints_equal(champion.score, _score(race, champion.genome))):
        return None
    message = f"{_describe_subject(race, changed_names)} changed since generation {state.generation}"
    if champion:
        metric = race.validator.metric
        new_score = _revalidate_champions(race)
        message += (
            f", so the champions were validated again: the best {metric.name} "
            f"was {metric.sign * champion.score:.4g}, and is {metric.sign * new_score:.4g}"
        )
    for search in state.searches:
        search.last_improvement = None
        search.best_score = math.inf
    state.changes.append(message)
    return message


def _describe_subject(race: Race, changed_names: list[str]) -> str:
    if len(changed_names) > 1:
        return f"The {' and the '.join(changed_names)} have"
    if changed_names:
        return f"The {changed_names[0]} has"
    if race.settings.confirmation_trials:  # the target then determines on which trials a champion is scored
        return "The task, the controller, the target or the objective has"
    return "The task, the controller or the objective has"


def _revalidate_champions(race: Race) -> float:
    """Score every champion again, make the best of them the current one, and return its score."""
    state = race.state
    state.champions = [champion._replace(score=_score(race, champion.genome)) for champion in state.champions]
    best: Champion = min(reversed(state.champions), key=lambda champion: champion.score)  # the latest of equals
    if best is not state.champion:
        state.champions.append(best._replace(generation=state.generation))
    return best.score


def _score(race: Race, genome: np.ndarray) -> float:
    validation = run_procedure(race.evaluator, race.validator.validate([genome], generation=0))
    return validation.candidate.score
