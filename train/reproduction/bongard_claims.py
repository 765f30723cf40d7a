"""The claims of the discussion in Bongard (2002), as tests of an agent's lesion results."""

from collections.abc import Sequence

import numpy as np

from ..analysis.lesion_effects import INTACT, Effect, LesionResults

CHEMOSENSORS = ("smell_L", "smell_R")
SMELL_HELD_AT_MINIMUM = "smell, read as -1"  # a lesion's name; the other lesions hold a sensor at 0

MAX_CHEMOTAXIS_ERROR = 12.0  # m, summed over the four trials; no agent without smell can score below 16
# Fractions of the intact agent's travel:
MAX_SPECIALIST_DISTANCE = 0.25  # between the final positions without a smell-specialised neuron and without smell
MAX_TRAVEL_WITHOUT_ANGLES = 0.75  # if the angle sensors drive the gait


def evaluate_claims(early: LesionResults, final: LesionResults, neuron_names: Sequence[str]) -> dict[str, bool]:
    """Return whether each claim holds for a run, from the lesion results of an `early` and the `final` generation."""
    reaches_chemotaxis = bool(final[INTACT].error < MAX_CHEMOTAXIS_ERROR)
    return {
        f"reaches chemotaxis (summed error below {MAX_CHEMOTAXIS_ERROR:g})": reaches_chemotaxis,
        "without smell (read as 0) it walks but does not steer": _loses_direction(final, "smell"),
        "without smell (read as -1) it walks but does not steer": _loses_direction(final, SMELL_HELD_AT_MINIMUM),
        "without touch it stops": final["touch"].effect is Effect.STOPPED,
        "both chemosensors matter": all(final[name].is_harmful for name in CHEMOSENSORS),
        "some hidden unit specialises in smell": any(_is_smell_specialist(final, name) for name in neuron_names),
        "angle sensors drive the gait in the end": _needs_angle_sensors(final),
        "angle sensors join in only late": _needs_angle_sensors(final) and not _needs_angle_sensors(early),
    }


def _loses_direction(results: LesionResults, lesion_name: str) -> bool:
    return results[lesion_name].effect is Effect.LOST_DIRECTION


def _is_smell_specialist(results: LesionResults, neuron_name: str) -> bool:
    """Return whether the neuron's lesion has nearly the same effect as the loss of smell."""
    offsets = results[neuron_name].final_positions - results["smell"].final_positions
    mean_distance = np.linalg.norm(offsets, axis=-1).mean()
    max_distance = MAX_SPECIALIST_DISTANCE * results[INTACT].travel
    return _loses_direction(results, neuron_name) and bool(mean_distance < max_distance)


def _needs_angle_sensors(results: LesionResults) -> bool:
    return bool(results["angle"].travel < MAX_TRAVEL_WITHOUT_ANGLES * results[INTACT].travel)
