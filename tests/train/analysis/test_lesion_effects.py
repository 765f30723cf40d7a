import numpy as np
import pytest

from mincog.train.analysis.lesion_effects import Effect, classify_error, classify_impairment


@pytest.mark.parametrize(
    ("error", "intact_error", "baseline_error", "expected"),
    [
        (0.66, 1, 100, Effect.IMPROVED),
        (0.95, 1, 100, Effect.UNAFFECTED),
        (1.05, 1, 0, Effect.IMPAIRED),  # a baseline that beats the intact agent is no gain
        (1.005, 1, np.nan, Effect.UNAFFECTED),
        (np.inf, 1, np.inf, Effect.IMPAIRED),
        (1, np.nan, 2, Effect.NO_VERDICT),
    ],
)
def test_error_is_classified_relative_to_gain_over_baseline(error, intact_error, baseline_error, expected):
    assert classify_error(error, intact_error, baseline_error) is expected


@pytest.mark.parametrize(
    ("travel", "has_target", "expected"),
    [(0.9, True, Effect.STOPPED), (1.1, True, Effect.LOST_DIRECTION), (1.1, False, Effect.IMPAIRED)],
)
def test_impairment_is_classified_by_travel_and_target(travel, has_target, expected):
    assert classify_impairment(travel, intact_travel=3, has_target=has_target) is expected
