"""Example torch modules with different architectures, written without any dependency on mincog."""

import torch
from torch import nn
from torch.nn import functional as F  # noqa: N812


class MLP(nn.Sequential):
    def __init__(self, sensor_count, motor_count, hidden=16):
        super().__init__(nn.Linear(sensor_count, hidden), nn.Tanh(), nn.Linear(hidden, motor_count), nn.Tanh())


class GRU(nn.Module):
    def __init__(self, sensor_count, motor_count, hidden=8):
        super().__init__()
        self.cell = nn.GRUCell(sensor_count, hidden)
        self.output_layer = nn.Linear(hidden, motor_count)

    def forward(self, x, state=None):
        state = self.cell(x, state)
        return torch.tanh(self.output_layer(state)), state


class LSTM(nn.Module):
    def __init__(self, sensor_count, motor_count, hidden=6):
        super().__init__()
        self.lstm = nn.LSTM(sensor_count, hidden)
        self.output_layer = nn.Linear(hidden, motor_count)

    def forward(self, x, state=None):
        y, state = self.lstm(x[None], state)
        return torch.tanh(self.output_layer(y[0])), state


class Hebbian(nn.Module):
    def __init__(self, sensor_count, motor_count):
        super().__init__()
        self.layer = nn.Linear(sensor_count, motor_count)
        self.plasticity = nn.Parameter(torch.zeros(motor_count, sensor_count))
        self.rate_logits = nn.Parameter(torch.zeros(motor_count, sensor_count))

    def forward(self, x, trace=None):
        if trace is None:
            trace = x.new_zeros(len(x), *self.rate_logits.shape)
        y = torch.tanh(self.layer(x) + torch.einsum("boi,bi->bo", self.plasticity * trace, x))
        return y, trace + torch.sigmoid(self.rate_logits) * (y[:, :, None] * x[:, None] - trace)


class Retina(nn.Module):
    """A 1D convolution over the sensors."""

    def __init__(self, sensor_count, motor_count):
        super().__init__()
        feature_count = 4 * ((sensor_count + 1) // 2)
        self.conv = nn.Conv1d(1, 4, 3, stride=2, padding=1)
        self.norm = nn.LayerNorm(feature_count)
        self.output_layer = nn.Linear(feature_count, motor_count)

    def forward(self, x):
        features = F.relu(self.conv(x[:, None])).flatten(1)
        return self.output_layer(self.norm(features))


class Attention(nn.Module):
    """Each sensor is a token, and the query is computed from the recurrent state."""

    def __init__(self, sensor_count, motor_count, embedding_size=4):
        super().__init__()
        self.keys = nn.Parameter(torch.randn(sensor_count, embedding_size))
        self.values = nn.Parameter(torch.randn(sensor_count, embedding_size))
        self.query = nn.Linear(embedding_size, embedding_size)
        self.output_layer = nn.Linear(embedding_size, motor_count)

    def forward(self, x, state=None):
        if state is None:
            state = x.new_ones(len(x), self.keys.shape[1])
        attention = torch.softmax(self.query(state) @ self.keys.T + x, -1)
        state = 0.9 * state + 0.1 * (attention @ self.values)
        return self.output_layer(state), state


class Spiking(nn.Module):
    """Leaky integrate-and-fire neurons. The state is a dict."""

    def __init__(self, sensor_count, motor_count, neurons=12):
        super().__init__()
        self.synapses = nn.Linear(sensor_count + neurons, neurons)
        self.output_layer = nn.Linear(neurons, motor_count)

    def forward(self, x, state=None):
        state = state or dict.fromkeys(("volts", "rate"), x.new_zeros(len(x), self.output_layer.in_features))
        volts = 0.9 * state["volts"] + 0.1 * self.synapses(torch.cat([x, state["rate"]], 1))
        has_fired = volts > 1
        rate = 0.95 * state["rate"] + 0.05 * has_fired
        return self.output_layer(rate), {"volts": volts.masked_fill(has_fired, 0), "rate": rate}


class Oscillators(nn.Module):
    """Kuramoto oscillators whose frequencies depend on the observation."""

    def __init__(self, sensor_count, motor_count, oscillator_count=5):
        super().__init__()
        self.frequency_layer = nn.Linear(sensor_count, oscillator_count)
        self.coupling = nn.Parameter(torch.zeros(oscillator_count, oscillator_count))
        self.output_layer = nn.Linear(2 * oscillator_count, motor_count)
        self.register_buffer("initial_phase", torch.linspace(0, 3, oscillator_count))

    def forward(self, x, phase=None):
        if phase is None:
            phase = self.initial_phase.expand(len(x), -1)
        sin, cos = phase.sin(), phase.cos()
        coupling_term = cos * (sin @ self.coupling) - sin * (cos @ self.coupling)
        y = self.output_layer(torch.cat([sin, cos], -1))
        return y, phase + 0.02 * (self.frequency_layer(x).tanh() + coupling_term)
