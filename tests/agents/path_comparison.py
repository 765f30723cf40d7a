"""Compares a controller's episodes on the fused and the general path."""

import numpy as np

from mincog import Evaluator
from mincog.agents.intervention_schedule import InterventionSchedule

WALKER = "VisualWalker-v0"
SHORT_EPISODE_ARGS = {"fall_speed": 100, "max_offset": 30}  # 45 steps


def assert_paths_agree(controller, env_id=WALKER, lesion_sets=None, **env_args):
    """Compare the first 12 steps on the fused and general paths, and return the fused path's recording."""
    fused_evaluator = Evaluator(env_id, controller, path="fused", **SHORT_EPISODE_ARGS | env_args)
    general_evaluator = Evaluator(env_id, controller, path="general", **SHORT_EPISODE_ARGS | env_args)
    genomes = np.random.default_rng(1).uniform(-0.08, 0.08, (3, fused_evaluator.genome_size))
    schedule = None
    if lesion_sets:
        schedule = InterventionSchedule.from_lesions(fused_evaluator.controller, lesion_sets, start=4)
    actual = fused_evaluator(genomes, 2, record=True, interventions=schedule).recording
    expected = general_evaluator(genomes, 2, record=True, interventions=schedule).recording
    assert actual.action.std() > 1e-3
    np.testing.assert_allclose(actual.action[:, :, :12], expected.action[:, :, :12], atol=2e-4)
    np.testing.assert_allclose(actual.activity[:, :, :12], expected.activity[:, :, :12], atol=2e-4)
    return actual
