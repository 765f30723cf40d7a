"""A central pattern generator for legged bodies: a pacemaker sets the rhythm, and a small network modulates it."""

import math
from collections.abc import Hashable
from dataclasses import dataclass

import torch

from ...envs.checks import Checked, InputError, check_name, setting
from ...envs.leg import DT
from .circuit import Array, Circuit, Functions, Values
from .mirroring import get_mirror_key, get_side
from .wiring import ABSENT, Wiring

PACEMAKERS = ("sin", "cos")  # the last two neurons
LATERAL_SENSOR_SUFFIX = "_y"  # mirroring negates the reading of a sensor with this suffix
RECURRENT_WEIGHT_RANGE = (-2.0, 2.0)
DRIVE_RANGE = (-3.0, 3.0)
REST_RANGE = (-1.0, 1.0)


def _is_input_negated(sensor: str, neuron: str) -> bool:
    return sensor.endswith(LATERAL_SENSOR_SUFFIX) and get_side(neuron) == "R"


def _is_drive_negated(source: str, motor: str) -> bool:
    """Negating the drive of the motors on the right delays them by half a cycle."""
    return get_side(motor) == "R"


class Oscillator(Circuit):
    """A pattern generator: each motor follows a sine wave, whose amplitude and phase recurrent interneurons set.

    With φ the pacemaker's phase and h the interneurons' outputs, an action is tanh(rest + (a + h·A) sin φ + (b + h·B)
    cos φ). The interneurons are a CTRNN of tanh units, in pairs. Elements whose names differ in a final L or R are
    mirror images, half a cycle apart.
    """

    time_step = DT

    @dataclass(frozen=True, kw_only=True)
    class Settings(Checked):
        pairs: int = setting(2, "number of pairs of interneurons", 1, 100)
        symmetric: bool = setting(True, "whether the interneurons are mirror images, and respond alike to both sides")
        senses: str = setting("", 'the modalities that feed the interneurons, such as "smell touch" (default: all)')
        weight_limit: float = setting(12.0, "maximum magnitude of the sensors' weights and the biases", 1e-3, 1e6)
        max_tau: float = setting(1.0, "maximum time constant", 2 * DT, 1e6)
        min_period: float = setting(12.0, "minimum period of the pacemaker, in steps", 2, 1e6)
        max_period: float = setting(24.0, "maximum period of the pacemaker, in steps", 2, 1e6)

    def _get_connected_sensors(self) -> set[str]:
        """Return the sensors whose modality the setting `senses` selects."""
        ports = self.ports
        modalities = self.settings.senses.split() or ports.modalities
        for modality in modalities:
            check_name(modality, dict.fromkeys(ports.modalities), "modality")
        return {name for name, modality in zip(ports.sensors, ports.modalities, strict=True) if modality in modalities}

    def wire(self, wiring: Wiring) -> tuple[str, ...]:
        settings = self.settings
        if settings.min_period >= settings.max_period:
            raise InputError(
                f"min_period must be below max_period, but they are {settings.min_period:g} and {settings.max_period:g}"
            )
        connected_sensors = self._get_connected_sensors()
        interneurons = tuple(f"I{index + 1}_{side}" for index in range(settings.pairs) for side in "LR")

        def get_interneuron_key(*names: str) -> Hashable:
            return get_mirror_key(*names) if settings.symmetric else names

        def get_input_key(sensor: str, neuron: str) -> Hashable:
            return get_interneuron_key(sensor, neuron) if sensor in connected_sensors else ABSENT

        sensors = self.ports.sensors
        motors = self.ports.motors
        weight_range = (-settings.weight_limit, settings.weight_limit)
        frequency_range = (math.tau / settings.max_period, math.tau / settings.min_period)  # rad/step
        wiring.add("tau", (DT, settings.max_tau), interneurons, key=get_interneuron_key)
        wiring.add("bias", weight_range, interneurons, key=get_interneuron_key)
        wiring.add("weight", RECURRENT_WEIGHT_RANGE, interneurons, interneurons, key=get_interneuron_key)
        wiring.add("input", weight_range, sensors, interneurons, key=get_input_key, negated=_is_input_negated)
        wiring.add("pace", frequency_range, PACEMAKERS, key=lambda _: "shared")
        wiring.add("drive", DRIVE_RANGE, PACEMAKERS, motors, key=get_mirror_key, negated=_is_drive_negated)
        for name in PACEMAKERS:
            wiring.add(
                f"{name}_drive", DRIVE_RANGE, interneurons, motors, key=get_mirror_key, negated=_is_drive_negated
            )
        wiring.add("rest", REST_RANGE, motors, key=get_mirror_key)
        return (*interneurons, *PACEMAKERS)

    def outputs(self, values: Values, state: Array, functions: Functions) -> Array:
        """Return tanh of the interneurons' states, and the sine and cosine of the pacemakers' states, their phases."""
        return torch.cat([functions.tanh(state[..., :-2]), state[..., -2:-1].sin(), state[..., -1:].cos()], -1)

    def compute_input_gain(self, values: Values, functions: Functions) -> Array:
        return torch.nn.functional.pad(functions.divide(DT, values["tau"]), (0, len(PACEMAKERS)), value=1)

    def advance(self, values: Values, x: Array, state: Array, outputs: Array, functions: Functions) -> Array:
        interneuron_states = state[..., :-2]
        net_input = values["bias"] + x @ values["input"] + outputs[..., :-2] @ values["weight"]
        next_phases = (state[..., -2:] + values["pace"]) % math.tau  # an unbounded phase would lose float32 precision
        next_states = interneuron_states + functions.divide(DT, values["tau"]) * (net_input - interneuron_states)
        return torch.cat([next_states, next_phases], -1)

    def act(self, values: Values, outputs: Array, functions: Functions) -> Array:
        interneuron_outputs = outputs[..., :-2]
        sin_modulation = outputs[..., -2:-1] * (interneuron_outputs @ values["sin_drive"])
        cos_modulation = outputs[..., -1:] * (interneuron_outputs @ values["cos_drive"])
        modulation = sin_modulation + cos_modulation
        return functions.tanh(values["rest"] + outputs[..., -2:] @ values["drive"] + modulation)
