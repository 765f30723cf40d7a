"""Runs of a user's module: the champion reloads with the score that its run reported."""

import numpy as np
import pytest
import snntorch
import torch
from torch import nn

import mincog
from mincog import Agent, InputError

from ..run_helpers import LEGGED_WALKER

SHORT_RUN = {"generations": 2, "population": 8, "quiet": True, "env_args": {"frame_skip": 50}}
GLOBAL_GAIN = 1.0


class UnseededReservoir(nn.Linear):
    def __init__(self, sensor_count, motor_count):
        super().__init__(sensor_count, motor_count)
        generator = np.random.default_rng()
        self.mixing = [torch.tensor(generator.normal(size=(2, 2)), dtype=torch.float32)]
        self.offset = generator.normal(size=2).astype(np.float32)

    def forward(self, observation):
        return super().forward(observation @ self.mixing[0] + torch.from_numpy(self.offset))


class Spiking(nn.Linear):
    def __init__(self, sensor_count, motor_count):
        super().__init__(sensor_count, motor_count)
        self.neurons = snntorch.Leaky(beta=0.9)

    def forward(self, observation, state=None):
        spikes, potential = self.neurons(super().forward(observation), state)
        return 2 * spikes - 1, potential


class DoublePrecision(nn.Linear):
    def __init__(self, sensor_count, motor_count):
        super().__init__(sensor_count, motor_count, dtype=torch.float64)


@pytest.mark.parametrize(
    ("module_class", "path"), [(UnseededReservoir, "general"), (Spiking, "auto"), (DoublePrecision, "auto")]
)
def test_reloaded_champion_has_the_reported_score(module_class, path, tmp_cwd):
    run = mincog.evolve(LEGGED_WALKER, controller=module_class, path=path, **SHORT_RUN)
    agent = mincog.load(run, controller=module_class)
    assert mincog.score(agent).error[0] == run.summary["test_error"]


def test_resumed_run_keeps_its_random_constants(tmp_cwd):
    run = mincog.evolve(LEGGED_WALKER, controller=UnseededReservoir, **SHORT_RUN)
    offset = mincog.load(run, controller=UnseededReservoir).controller.module.offset
    mincog.resume(run.folder, quiet=True, generations=3, controller=UnseededReservoir)
    assert not run.summary["changes"]
    np.testing.assert_array_equal(mincog.load(run, controller=UnseededReservoir).controller.module.offset, offset)


class UnseededPeriod(nn.Linear):
    def __init__(self, sensor_count, motor_count):
        super().__init__(sensor_count, motor_count)
        self.duration = 20 + 1000 * np.random.default_rng().random()
        self.late_gain = np.random.default_rng().random()

    def forward(self, observation, state=None):
        clock = observation.new_zeros(len(observation), 1) if state is None else state + 1
        return super().forward(observation) * torch.where(clock < self.duration, 1, self.late_gain), clock


def test_run_whose_champion_could_not_be_reloaded_does_not_start(tmp_cwd):
    with pytest.raises(InputError, match="would behave differently when it is opened"):
        mincog.evolve(LEGGED_WALKER, "run", controller=UnseededPeriod, **SHORT_RUN)
    assert not (tmp_cwd / "run").exists()


class GlobalGain(nn.Linear):
    def forward(self, observation):
        return GLOBAL_GAIN * super().forward(observation)


def test_loading_an_agent_reports_that_its_module_has_changed(tmp_cwd, caplog, monkeypatch):
    Agent(LEGGED_WALKER, None, GlobalGain).save("agent.npz")
    mincog.load("agent.npz", controller=GlobalGain)
    assert not caplog.messages
    monkeypatch.setitem(globals(), "GLOBAL_GAIN", 0.5)
    mincog.load("agent.npz", controller=GlobalGain)
    assert "now gives other outputs" in caplog.text


def test_sequential_instance_is_stored_without_its_code(tmp_cwd):
    encoder = nn.Sequential(nn.LazyLinear(4, bias=False), nn.LayerNorm(4), nn.LeakyReLU(0.3))
    encoder(torch.ones(1, 2))
    module = nn.Sequential(encoder.requires_grad_(False), nn.Linear(4, 3))
    run = mincog.evolve(LEGGED_WALKER, controller=module, **SHORT_RUN)
    mincog.resume(run.folder, quiet=True, generations=3)
    agent = mincog.load(run)
    assert repr(agent.controller.module) == repr(module)
    assert len(agent.genome) == 15
    torch.testing.assert_close(agent.controller.module[0].state_dict(), encoder.state_dict())
    assert mincog.score(agent).error[0] == run.summary["test_error"]


def test_study_of_a_sequential_instance_varies_an_env_argument(tmp_cwd):
    module = nn.Sequential(nn.Linear(2, 3))
    vary = {"frame_skip": [50, 100]}
    study = mincog.study(LEGGED_WALKER, vary, controller=module, generations=1, quiet=True, threads=1)
    assert [mincog.load(run).env_args["frame_skip"] for run in study.conditions.values()] == [50, 100]


def test_sequential_with_a_user_defined_layer_is_rejected_before_the_run(tmp_cwd):
    with pytest.raises(InputError, match="write a subclass"):
        mincog.evolve(LEGGED_WALKER, controller=nn.Sequential(GlobalGain(2, 3)), **SHORT_RUN)


@pytest.mark.parametrize(
    ("layer", "message"),
    [
        ({"type": "Linear", "in_features": 10**6, "out_features": 10**6}, "the limit is"),
        ({"type": "eval"}, "unknown layer type"),
        ({"type": "Linear"}, "does not describe"),
    ],
)
def test_invalid_layer_description_is_rejected(layer, message):
    with pytest.raises(InputError, match=message):
        Agent(LEGGED_WALKER, None, "sequential", {"layers": {"0": layer}})


class LargeInitialWeights(nn.Linear):
    def reset_parameters(self):
        nn.init.normal_(self.weight, std=3)
        nn.init.zeros_(self.bias)


def test_each_seed_of_own_init_equals_its_standalone_run(tmp_cwd):
    settings = SHORT_RUN | {"controller": LargeInitialWeights, "own_init": True}
    members = mincog.evolve(LEGGED_WALKER, runs=2, **settings).members
    assert members[0].settings.controller_args != members[1].settings.controller_args
    for seed, member in enumerate(members):
        standalone_run = mincog.evolve(LEGGED_WALKER, seed=seed, **settings)
        assert member.settings == standalone_run.settings
        assert member.summary["test_error"] == standalone_run.summary["test_error"]
