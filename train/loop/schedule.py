"""What a race's settings imply for its future: how many searches remain, and when it is likely to end."""

import math

from ..storage.checkpoint import TrainingState
from ..storage.settings import Settings


def count_searches(settings: Settings, generation: int) -> int:
    """Return the number of searches that remain after a validation at `generation`."""
    halving_count = generation // settings.halve_every
    remaining_count = math.ceil(math.ldexp(settings.searches, -halving_count))
    return min(settings.searches, max(settings.finalists, remaining_count))


def has_reached_limit(settings: Settings, state: TrainingState) -> bool:
    return _count_generations_to_limit(settings, state) <= 0 or _count_steps_to_limit(settings, state) <= 0


def count_independent_generations(settings: Settings, state: TrainingState) -> int:
    """Return how many generations the searches can run before they must be validated, or may reach a limit."""
    if not state.generation or settings.max_env_steps:  # the number of steps in a generation is known only after it
        return 1
    validation_distance = settings.validate_every - state.generation % settings.validate_every
    return int(min(validation_distance, _count_generations_to_limit(settings, state)))


def estimate_remaining_steps(settings: Settings, state: TrainingState) -> float:
    """Return the env steps until the race is likely to end, at the latest generation's steps for each search."""
    remaining_generations = min(_count_generations_to_limit(settings, state), _estimate_generations(settings, state))
    steps_to_limit = _count_steps_to_limit(settings, state)
    if math.isinf(remaining_generations):
        return steps_to_limit
    previous_total = state.history["env_steps"][-2] if state.generation > 1 else 0
    latest_step_count = state.get_latest("env_steps") - previous_total
    search_count = state.get_latest("searches") if "searches" in state.history else 1
    search_generations = _count_search_generations(settings, state.generation, state.generation + remaining_generations)
    return min(steps_to_limit, search_generations * latest_step_count / search_count)


def _estimate_generations(settings: Settings, state: TrainingState) -> float:
    """Return the mean number of further generations until the target is met, or infinity if that is unknown.

    The lengths of runs are modelled by a gamma distribution of shape 2. So the estimate falls from
    `expected_generations` towards half of it, and a run that is late is not promised an immediate end.
    """
    if not (settings.expected_generations and settings.early_stop and settings.validation_trials):
        return math.inf
    scale = settings.expected_generations / 2
    return scale * (2 * scale + state.generation) / (scale + state.generation)


def _count_search_generations(settings: Settings, start: int, stop: float) -> float:
    """Return the sum of the number of searches over the generations from `start` to `stop`."""
    final_count = min(settings.searches, settings.finalists)
    total = 0.0
    while start < stop and (search_count := count_searches(settings, start)) > final_count:
        next_halving = (start // settings.halve_every + 1) * settings.halve_every
        total += search_count * (min(next_halving, stop) - start)
        start = next_halving
    return total + final_count * max(0, stop - start)


def _count_generations_to_limit(settings: Settings, state: TrainingState) -> float:
    return (settings.generations or math.inf) - state.generation


def _count_steps_to_limit(settings: Settings, state: TrainingState) -> float:
    return (settings.max_env_steps or math.inf) - state.get_latest("env_steps")
