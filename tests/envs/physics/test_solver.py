"""The choice of solver, and the drift of a body at rest."""

import numpy as np
import pytest

from mincog.envs.core.registry import find_task

from .robots import CAR, run_episodes

ENV_ID = "Locomotion-v0"
BOX = '<geometry><box size="0.4 0.2 0.1"/></geometry>'
CYLINDER = '<geometry><cylinder radius="0.1" length="0.04"/></geometry>'


@pytest.mark.parametrize(
    ("env_args", "is_quick"),
    [({}, True), ({"shin_length": 0.5}, True), ({"body": "biped", "shin_length": 0.5}, False), ({"body": CAR}, False)],
)
def test_default_solver_is_quick_only_for_bodies_that_stand_still_with_it(env_args, is_quick):
    assert find_task(ENV_ID, env_args).simulation_options.use_quick_solver == is_quick


@pytest.mark.pybullet
def test_real_quadruped_drifts_as_little_as_on_pybullet(robots):
    drifts = []
    for physics in ("batched", "pybullet"):
        _, positions = run_episodes(robots / "aliengo.urdf", physics, lambda _: 0, step_count=120)
        drifts.append(np.linalg.norm(positions[-1] - positions[40], axis=1))
    np.testing.assert_allclose(*drifts, atol=0.005)
