"""Tracing of user-defined torch modules for the fused path."""

from typing import TYPE_CHECKING

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional as F  # noqa: N812

from mincog import Agent, Evaluator, InputError
from mincog.envs.log import warn_once

from .. import modules
from ..path_comparison import SHORT_EPISODE_ARGS, assert_paths_agree

if TYPE_CHECKING:
    from torch import Tensor

WALKER = "VisualWalker-v0"
MODULE_CLASSES = [
    value for value in vars(modules).values() if isinstance(value, type) and value.__module__ == modules.__name__
]


def create_module_class(function, *layers):
    """Return a module class that applies `function(x, *layers)` to a hidden layer `x` of shape (rows, 12)."""

    class Net(nn.Module):
        def __init__(self, sensor_count, motor_count):
            super().__init__()
            self.input_layer = nn.Linear(sensor_count, 12)
            self.layers = nn.ModuleList(layers)
            feature_count = function(torch.ones(2, 12), *self.layers.eval()).reshape(2, -1).shape[1]
            self.register_buffer("output_weights", torch.randn(feature_count, motor_count) / feature_count)

        def forward(self, x):
            features = function(self.input_layer(x), *self.layers)
            return features.reshape(len(x), -1).float() @ self.output_weights

    return Net


@pytest.mark.parametrize("module_class", MODULE_CLASSES)
def test_fused_module_matches_general_path_with_and_without_lesions(module_class):
    neurons = Agent(WALKER, None, module_class).controller.neurons
    lesioned = slice(15, 17) if module_class is modules.Hebbian else slice(1, 3)  # neurons active from the start
    activity = assert_paths_agree(module_class, lesion_sets=[[], ["vision", "angle_L"], neurons[lesioned]]).activity
    assert activity.shape[-1] == len(neurons)
    if neurons:
        assert activity[2, :, 4, lesioned].any()
        assert not activity[2, :, 5:, lesioned].any()


def apply_in_place_operators(x):
    result = torch.zeros(len(x), 14)
    result[:, 1:13] = x
    view = result[:, ::2]
    view.mul_(2).add_(x[:, :7], alpha=0.5)
    result[:, 3] = 1
    result[:, [0, 5]] = x[:, :2].clone().relu_()
    return result.t().contiguous().t()


def create_batch_norm():
    layer = nn.BatchNorm1d(12)
    layer.running_mean = torch.linspace(-1, 1, 12)
    layer.running_var = torch.linspace(1, 2, 12)
    return layer


ACTIVATION_NAMES = """ReLU ReLU6 LeakyReLU PReLU ELU CELU SELU GELU SiLU Mish Softplus Softsign Sigmoid LogSigmoid
Hardtanh Hardswish Hardsigmoid Tanhshrink Softshrink Dropout"""
# Each value is the arguments of `create_module_class`.
OPERATOR_CASES = {
    "activations": (
        lambda x, *layers: torch.cat([layer(x) for layer in layers], 1),
        *(getattr(nn, name)() for name in ACTIVATION_NAMES.split()),
        nn.GELU("tanh"),
    ),
    "softmax": (
        lambda x: torch.cat(
            [x.softmax(1), x.view(-1, 3, 4).log_softmax(1).flatten(1), x.logsumexp(1, True), F.glu(x)], 1
        ),
    ),
    "norms": (
        lambda x, *layers: torch.cat([*(layer(x) for layer in layers), F.normalize(x)], 1),
        nn.LayerNorm(12),
        nn.GroupNorm(3, 12),
        nn.RMSNorm(12),
        create_batch_norm(),
    ),
    "reductions": (
        lambda x: torch.stack(
            [
                x.sum(1),
                x.mean(-1),
                x.amax(1),
                x.min(1).values,
                x.argmax(1) / 9,
                x.var(1),
                x.std(1, correction=0),
                x.norm(1, 1),
                x[:, :3].prod(1),
                x.cumsum(1)[:, 5],
                (x > 0).any(1).float(),
                torch.max(x[:, 0], x[:, 1]),
            ],
            1,
        ),
    ),
    "indexing": (
        lambda x: torch.cat(
            [
                x[:, [3, 1, 1]],
                x.flip(1)[:, 2:9:3],
                x.roll(2, 1),
                F.pad(x[:, :2], (1, 2), value=3),
                x.repeat(1, 2)[:, 7:15],
                x.gather(1, torch.tensor([[4, 2]]).expand(len(x), -1)),
                x[:, :9].view(-1, 3, 3).tril().flatten(1),
            ],
            1,
        ),
    ),
    "in place": (apply_in_place_operators,),
    "arithmetic": (
        lambda x: (
            torch.where(x > 0, x**2 % 0.3, 1 - x / (2 + x.abs()).sqrt())
            + torch.atan2(x, x.exp())
            + x.clamp(min=-0.1) * (2 / (3 + x.cos()))
            + torch.lerp(x, x.erf(), 0.3)
            + (3 * x).long()
        ),
    ),
    "convolutions": (
        lambda x, conv1d, conv2d: torch.cat(
            [
                F.max_pool1d(conv1d(x.view(-1, 2, 6)), 2).flatten(1),
                F.avg_pool2d(conv2d(x.view(-1, 1, 3, 4)), 2).flatten(1),
            ],
            1,
        ),
        nn.Conv1d(2, 4, 2, dilation=2, groups=2, padding="same"),
        nn.Conv2d(1, 2, (2, 3), padding=1, padding_mode="circular"),
    ),
    "attention": (lambda x, layer: layer(x.view(-1, 3, 4)), nn.TransformerEncoderLayer(4, 2, 6, batch_first=True)),
    "recurrent layers": (
        lambda x, *layers: torch.cat([layer(x.view(-1, 3, 4))[0] for layer in layers], 2),
        nn.GRU(4, 2, 2, batch_first=True),
        nn.RNN(4, 2, batch_first=True, bidirectional=True),
    ),
    "cells": (
        lambda x, lstm_cell, rnn_cell: torch.cat([*lstm_cell(x), rnn_cell(x)], 1),
        nn.LSTMCell(12, 2),
        nn.RNNCell(12, 2, nonlinearity="relu"),
    ),
}


@pytest.mark.parametrize("function_and_layers", OPERATOR_CASES.values(), ids=OPERATOR_CASES)
def test_traced_operators_match_general_path(function_and_layers):
    assert_paths_agree(create_module_class(*function_and_layers))


def test_discrete_actions_run_on_fused_path():
    assert Evaluator("BlindCatcher-v0", actions="discrete").path == "fused"
    recording = assert_paths_agree(modules.GRU, "BlindCatcher-v0", actions="discrete")
    assert np.ptp(recording.info["agent_x"]) > 1


class IntegerStateModule(nn.Linear):
    def forward(self, x, state=None):
        return super().forward(x), (state or 0) + 1


def scale_by_python_count(x):
    large_values = [value for value in x[0].tolist() if value > 99]
    return x * max(len(large_values), 1)


@pytest.mark.parametrize(
    ("module_class", "expected_message"),
    [
        (create_module_class(lambda x: x if x.sum() > 0 else -x), "branches on its data"),
        (create_module_class(scale_by_python_count), "out of torch"),
        (create_module_class(lambda x: x.sort(1).values), "aten.sort"),
        (create_module_class(lambda x: x + torch.randn_like(x)), "random numbers"),
        (create_module_class(lambda x: x.gather(1, x.argmax(1, True))), "indexes by its data"),
        (create_module_class(lambda x, layer: layer(x), nn.Linear(12, 2000)), "parameters, and the limit"),
        (IntegerStateModule, "holds more than tensors"),
    ],
)
def test_untraceable_module_falls_back_to_general_path_with_warning(module_class, expected_message, caplog):
    warn_once.cache_clear()
    evaluator = Evaluator(WALKER, module_class, **SHORT_EPISODE_ARGS)
    (warning,) = caplog.messages
    assert evaluator.path == "general"
    assert expected_message in warning
    genome = np.full(evaluator.genome_size, 0.01)
    first_error = evaluator(genome, 2).error[0]
    second_error = evaluator(genome, 2).error[0]
    assert first_error == second_error
    with pytest.raises(InputError, match=expected_message):
        Evaluator(WALKER, module_class, path="fused")


def test_analysis_commands_accept_user_module(cli, tmp_cwd):
    controller_flags = ["--controller", f"{modules.__name__}:Spiking"]
    cli("train", "--env", "LeggedWalker-v0", *controller_flags, "--generations", 3, "--out", "run")
    assert "| volts_1 " in cli("lesion", "run", *controller_flags)
    assert "| rate " in cli("lesion", "run", "rate", "volts", "--shapley", *controller_flags)
    cli("analyze", "run", *controller_flags)
    assert "volts_12" in (tmp_cwd / "run/analysis/traces.csv").read_text()
    cli("report", "run", *controller_flags)


def test_forward_annotations_may_use_type_checking_imports():
    class AnnotatedModule(nn.Linear):
        def forward(self, x: Tensor) -> Tensor:
            return torch.tanh(super().forward(x))

    evaluator = Evaluator(WALKER, AnnotatedModule, path="fused", **SHORT_EPISODE_ARGS)
    assert np.isfinite(evaluator(np.zeros((1, evaluator.genome_size))).error).all()
