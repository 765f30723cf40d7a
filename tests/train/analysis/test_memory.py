"""The cross-validated regression that decodes the remaining distance."""

import numpy as np

from mincog.train.analysis.memory import compute_cross_validated_r2

TRIAL_COUNT = 40
SAMPLE_COUNT = 10


def sample_features(rng):
    """Return features that are constant within a trial, and so identify it."""
    return rng.choice([-1.0, 1.0], (TRIAL_COUNT, 1, 20)).repeat(SAMPLE_COUNT, axis=1)


def test_linear_target_is_decoded():
    features = sample_features(np.random.default_rng(0))
    assert compute_cross_validated_r2(features, 3 * features[..., 4] + 1) > 0.999


def test_random_target_of_each_trial_is_not_decoded_in_held_out_trials():
    rng = np.random.default_rng(0)
    features = sample_features(rng)
    targets = rng.normal(size=(TRIAL_COUNT, 1)).repeat(SAMPLE_COUNT, axis=1)
    assert compute_cross_validated_r2(features, targets) < 0.1
