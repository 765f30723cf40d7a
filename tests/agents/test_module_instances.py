"""The initial weights and the weight limits of a search over a user's module."""

import numpy as np
import pytest
import torch
from torch import nn

import mincog
from mincog import Evaluator, InputError

from . import modules

WALKER = "VisualWalker-v0"


class BatchNormModule(nn.Sequential):
    def __init__(self, sensor_count, motor_count):
        super().__init__(nn.BatchNorm1d(sensor_count), nn.Linear(sensor_count, motor_count))


# With this step size, the champion stays close to the initial weights.
SHORT_SEARCH_SETTINGS = {"generations": 2, "population": 8, "quiet": True, "step_size": 1e-6}


def test_search_starts_from_weights_and_buffers_of_module_instance(tmp_cwd):
    pretrained = BatchNormModule(2, 3)
    pretrained[0].running_mean += 0.5
    pretrained[1].weight.data[0] = -10
    run = mincog.evolve("LeggedWalker-v0", controller=pretrained, **SHORT_SEARCH_SETTINGS)
    mincog.resume(run.folder, quiet=True, generations=3, controller=BatchNormModule)
    champion = mincog.load(run, controller=BatchNormModule)
    assert champion.controller.arguments == {"weight_limit": 32, "frozen_parameters": []}
    torch.testing.assert_close(champion.controller.module.state_dict(), pretrained.state_dict(), atol=1e-3, rtol=0)
    assert pretrained.training
    with pytest.raises(InputError, match="beyond weight_limit"):
        mincog.evolve("LeggedWalker-v0", init=champion, controller_args={"weight_limit": 3}, **SHORT_SEARCH_SETTINGS)


def test_own_init_starts_search_from_seeded_constructor_weights(tmp_cwd):
    def evolve_module(seed):
        run = mincog.evolve(
            "LeggedWalker-v0", controller=BatchNormModule, own_init=True, seed=seed, **SHORT_SEARCH_SETTINGS
        )
        return mincog.load(run, controller=BatchNormModule).controller.module

    first_module = evolve_module(seed=1)
    second_module = evolve_module(seed=2)
    torch.testing.assert_close(first_module[0].weight, torch.ones(2), atol=1e-3, rtol=0)
    assert (first_module[1].weight - second_module[1].weight).abs().max() > 0.1


def test_weight_limit_bounds_module_parameters():
    evaluator = Evaluator(WALKER, modules.MLP, {"weight_limit": 0.3, "hidden": 2})
    agent = evaluator.agent(np.full(evaluator.genome_size, -7))
    assert agent.controller.weights.tolist() == pytest.approx([-0.3] * 45)
