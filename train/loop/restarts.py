"""Decides when an optimizer has stalled, and should be replaced."""

import math

from ..storage.checkpoint import Champion, LastImprovement, SearchState
from ..storage.settings import Settings


def record_improvement(settings: Settings, state: SearchState, candidate: Champion) -> None:
    """Make `candidate` the last improvement, if its score is lower than that one's by the fraction `progress`."""
    previous = state.last_improvement
    if previous is None or candidate.score < previous.score - settings.progress * abs(previous.score):
        state.last_improvement = LastImprovement(candidate.generation, candidate.score)


def has_stalled(settings: Settings, state: SearchState, generation: int) -> bool:
    """Return whether `restarts` is on, and the generations since the last improvement have reached the stall limit.

    Each improvement takes longer than the previous one. So the limit is the larger of `patience` and the number of
    generations that this optimizer ran up to its last improvement.
    """
    if not settings.restarts or state.last_improvement is None:
        return False
    improvement_generation = state.last_improvement.generation
    stall_limit = max(settings.patience, improvement_generation - state.restart_generation)
    return generation - improvement_generation >= stall_limit


def record_restart(state: SearchState, generation: int) -> None:
    """Record that a new optimizer takes over after `generation`."""
    state.restart_count += 1
    state.restart_generation = generation
    state.last_improvement = None
    state.best_score = math.inf
    state.optimizer_state = {}
