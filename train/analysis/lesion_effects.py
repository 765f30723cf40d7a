"""The result of a lesion, and the classification of its effect."""

from enum import StrEnum
from typing import NamedTuple

import numpy as np

INTACT = "intact"  # the name of the control condition, which has no lesion or intervention

STOPPED_FRACTION = 1 / 3  # of the intact agent's travel
GAIN_TOLERANCE = 0.1  # fraction of the intact agent's gain over the baseline
MIN_TOLERANCE = 0.01  # fraction of the intact error; without it, an agent with no gain would need every element
IMPROVEMENT_FRACTION = 0.1  # of the intact error: a larger decrease is an improvement, however large the gain


class Effect(StrEnum):
    """The class of a lesion's effect. The values appear in tables, and legends list them in this order."""

    INTACT = "intact"
    IMPROVED = "improved"
    UNAFFECTED = "unaffected"
    ONLY_MEMORY_REMOVED = "only memory removed"
    LOST_DIRECTION = "lost direction"
    STOPPED = "stopped"
    IMPAIRED = "impaired"
    NO_VERDICT = "no verdict"


class LesionResult(NamedTuple):
    error: float
    travel: float  # mean path length; NaN if the error is, or if the env reports no position
    final_positions: np.ndarray  # (trials, coordinates); empty if the env reports no position
    effect: Effect
    memory_only: bool
    locomotion: str = "moving"  # `Task.locomotion`, such as "walking"

    @property
    def is_harmful(self) -> bool:
        return self.effect in (Effect.IMPAIRED, Effect.LOST_DIRECTION, Effect.STOPPED)

    @property
    def effect_label(self) -> str:
        """The effect as tables and legends show it, such as "stopped walking"."""
        return f"{self.effect} {self.locomotion}" if self.effect == Effect.STOPPED else str(self.effect)


type LesionResults = dict[str, LesionResult]
"""One genome's results by the lesion's name. The first key is `INTACT`."""


def classify_error(error: float, intact_error: float, baseline_error: float) -> Effect:
    """Return `NO_VERDICT`, `IMPROVED`, `UNAFFECTED` or `IMPAIRED` for a lesion that scores `error`.

    `baseline_error` is the error of an agent that does nothing. If it is NaN, the gain over it is taken as 0.
    """
    if np.isnan(error) or not np.isfinite(intact_error):
        return Effect.NO_VERDICT
    gain = np.nan_to_num(baseline_error - intact_error, posinf=0)
    tolerance = max(GAIN_TOLERANCE * gain, MIN_TOLERANCE * abs(intact_error))
    if error < intact_error - min(tolerance, IMPROVEMENT_FRACTION * abs(intact_error)):
        return Effect.IMPROVED
    return Effect.UNAFFECTED if error <= intact_error + tolerance else Effect.IMPAIRED


def classify_impairment(travel: float, intact_travel: float, has_target: bool) -> Effect:
    """Return `STOPPED`, `LOST_DIRECTION` or `IMPAIRED` for a lesion that increases a moving agent's error."""
    if travel < STOPPED_FRACTION * intact_travel:
        return Effect.STOPPED
    return Effect.LOST_DIRECTION if has_target else Effect.IMPAIRED
