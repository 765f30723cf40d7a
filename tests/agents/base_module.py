"""A minimal torch module, which tests subclass."""

import torch
from torch import nn


class Base(nn.Module):
    def __init__(self, sensor_count, motor_count):
        super().__init__()
        self.linear = nn.Linear(sensor_count, motor_count)
        self.set_up()

    def set_up(self):
        pass


class CounterInBuffer(Base):
    def set_up(self):
        self.register_buffer("step_count", torch.zeros(()))

    def forward(self, x):
        self.step_count += 1
        return self.linear(x) * (self.step_count != 40)
