"""Interventions on a controller's sensors, neurons and connections, which are selected by name."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from ..envs.checks import InputError, check_number

MAX_STEP = 10**7
MAX_VALUE = 1e6

CLAMP = "clamp"
STIMULATE = "stimulate"
FREEZE = "freeze"
PLAY_BACK = "play back"


class Intervention(NamedTuple):
    operation: str  # CLAMP, STIMULATE, FREEZE or PLAY_BACK
    name: str  # of an element, or of a group of elements
    start: int  # the number of steps taken before it starts
    end: int | None  # the number of steps taken when it ends; None for the end of the episode
    value: float = 0.0  # of a clamp or a stimulus
    donor: Mapping[str, Any] | None = None  # the options of the trial that is played back

    def __str__(self) -> str:
        text = f"{self.operation} {self.name}"
        if self.operation == CLAMP:
            text += f" at {self.value:g}"
        elif self.operation == STIMULATE:
            text += f" by {self.value:g}"
        if self.donor:
            text += " of " + " and ".join(f"{option}={value}" for option, value in self.donor.items())
        if self.start:
            text += f" from {self.start}"
        if self.end:
            text += f" to {self.end}"
        return text


def _create_intervention(operation: str, name: str, start: int, end: int | None, value: float = 0) -> Intervention:
    """Return an intervention after validating its fields."""
    if not isinstance(name, str):
        raise InputError(f"an intervention takes one name, not {name!r}")
    start = check_number("start", start, 0, MAX_STEP, int)
    if end is not None:
        end = check_number("end", end, start + 1, MAX_STEP + 1, int)
    value = check_number("value", value, -MAX_VALUE, MAX_VALUE, float)
    return Intervention(operation, name, start, end, value)


def clamp(name: str, value: float = 0, start: int = 0, end: int | None = None) -> Intervention:
    """Return an intervention that fixes a sensor's reading, a neuron's output or a connection's weight.

    The state of a clamped neuron is still updated.

    Args:
        name: A sensor, a modality, a neuron, a mirrored pair of neurons, or a connection ("source->target").
        value: The fixed value. 0 silences the element.
        start: The number of steps taken before the intervention starts.
        end: The number of steps taken when it ends. If None, it lasts until the end of the episode.

    Raises:
        InputError: If `name` is not a string, or a number is out of range.
    """
    return _create_intervention(CLAMP, name, start, end, value)


def stimulate(name: str, amount: float, start: int = 0, end: int | None = None) -> Intervention:
    """Return an intervention that adds a constant to a sensor's reading or to a neuron's input.

    For a neuron without a time constant, the constant is added to its state at every step.

    Args:
        name: A sensor, a modality, a neuron or a mirrored pair of neurons.
        amount: The constant to add.
        start: The number of steps taken before the intervention starts.
        end: The number of steps taken when it ends. If None, it lasts until the end of the episode.

    Raises:
        InputError: If `name` is not a string, or a number is out of range.
    """
    return _create_intervention(STIMULATE, name, start, end, amount)


def freeze(name: str, start: int = 0, end: int | None = None) -> Intervention:
    """Return an intervention that holds a sensor's reading or a neuron's state at its value at step `start`.

    After `end`, a neuron continues from the held state.

    Args:
        name: A sensor, a modality, a neuron or a mirrored pair of neurons.
        start: The number of steps taken before the intervention starts.
        end: The number of steps taken when it ends. If None, it lasts until the end of the episode.

    Raises:
        InputError: If `name` is not a string, or a number is out of range.
    """
    return _create_intervention(FREEZE, name, start, end)


def play_back(name: str, donor: Mapping[str, Any], start: int = 0, end: int | None = None) -> Intervention:
    """Return an intervention that copies a sensor's reading or a neuron's state from the same step of another trial.

    After `end`, a neuron continues from the last copied state.

    Args:
        name: A sensor, a modality, a neuron or a mirrored pair of neurons.
        donor: The options of the other trial. The same agent runs that trial without interventions.
        start: The number of steps taken before the intervention starts.
        end: The number of steps taken when it ends. If None, it lasts until the end of the episode.

    Raises:
        InputError: If `name` is not a string, `donor` is not a mapping, or a number is out of range.
    """
    if not isinstance(donor, Mapping):
        raise InputError(f"donor must be a dict of a trial's options, not {donor!r}")
    return _create_intervention(PLAY_BACK, name, start, end)._replace(donor=dict(donor))
