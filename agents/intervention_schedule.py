"""The interventions of a population, as arrays.

A kernel depends only on which operations act on which elements. Their times and values are its inputs.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..envs.checks import InputError, check_name, check_number
from .circuits.circuit import ARROW
from .circuits.mirroring import mirror_name
from .controller import Controller, Overrides
from .interventions import CLAMP, FREEZE, MAX_VALUE, PLAY_BACK, STIMULATE, Intervention, clamp

type Treatment = Sequence[Intervention | str]
"""The interventions on one individual. A string is the name of an element or group to clamp at 0."""

START, END, VALUE = range(3)  # indices on the last axis of `InterventionSchedule.timing`


class Slot(NamedTuple):
    """A column of a schedule. Each individual has at most one intervention in it."""

    operation: str
    element: str
    occurrence: int  # the number of preceding slots with the same operation and element


@dataclass(frozen=True)
class InterventionSchedule:
    """A table of interventions, with one row per individual and one column per slot."""

    slots: tuple[Slot, ...]
    timing: np.ndarray  # (individuals, slots, 3): start, end and value; all 0 where an individual does not use a slot
    donors: np.ndarray  # (individuals, slots): the options of a playback's donor trial, or None
    playback_signals: np.ndarray  # (individuals, steps, playback slots); empty until the donor trials have run

    @classmethod
    def from_treatments(cls, controller: Controller, treatments: Sequence[Treatment]) -> InterventionSchedule:
        element_groups = controller.get_element_groups()
        rows = [_assign_slots(controller, element_groups, treatment) for treatment in treatments]
        slots = tuple(sorted({slot for row in rows for slot in row}))
        if ambiguous_names := get_ambiguous_names(controller).intersection(slot.element for slot in slots):
            raise InputError(
                f"{min(ambiguous_names)!r} names both a sensor and a neuron of {controller.name}; rename the sensor"
            )
        columns = {slot: column for column, slot in enumerate(slots)}
        timing = np.zeros((len(rows), len(slots), 3), np.float32)
        donors = np.full((len(rows), len(slots)), None)
        for row_index, row in enumerate(rows):
            for slot, intervention in row.items():
                start = intervention.start
                if intervention.operation == FREEZE and slot.element not in controller.neurons:
                    start += 1  # a sensor must be read at step `start` before that reading can be held
                timing[row_index, columns[slot]] = start, intervention.end or math.inf, intervention.value
                donors[row_index, columns[slot]] = intervention.donor
        return cls(slots, timing, donors, playback_signals=np.empty((len(rows), 1, 0), np.float32))

    @classmethod
    def from_lesions(
        cls, controller: Controller, lesion_sets: Sequence[Sequence[str]], start: int = 0, held: float = 0
    ) -> InterventionSchedule:
        """Return one row per lesion set. From step `start`, its sensors are clamped at `held`, and the rest at 0."""
        held = check_number("held", held, -MAX_VALUE, MAX_VALUE, float)
        treatments = [[clamp(name, 0, start) for name in as_list(names)] for names in lesion_sets]
        schedule = cls.from_treatments(controller, treatments)
        is_sensor = np.isin([slot.element for slot in schedule.slots], controller.input_names)
        if held and not is_sensor.any():
            raise InputError(
                f"held={held:g} is the reading of a lesioned sensor, but no sensor is named; a lesioned neuron always "
                "outputs 0"
            )
        schedule.timing[..., VALUE] = held * is_sensor
        return schedule

    def __len__(self) -> int:
        return len(self.timing)

    @cached_property
    def playback_columns(self) -> list[int]:
        """The indices of the playback slots, in the order of the last axis of `playback_signals`."""
        return [column for column, slot in enumerate(self.slots) if slot.operation == PLAY_BACK]

    @property
    def is_symmetric(self) -> bool:
        """Whether every individual's treatment equals its mirror image."""
        mirrored_slots = [_mirror_slot(slot) for slot in self.slots]
        if self.playback_columns or set(mirrored_slots) != set(self.slots):
            return False
        mirrored_columns = [self.slots.index(slot) for slot in mirrored_slots]
        return np.array_equal(self.timing, self.timing[:, mirrored_columns])

    def combine_lesions(self, is_included: np.ndarray) -> InterventionSchedule:
        """Return unions of this schedule's lesion sets, one per row of `is_included`, shape (unions, lesion sets)."""
        end_steps = self.timing[..., END]
        is_slot_used = is_included.astype(np.float32) @ (end_steps > 0) > 0
        slot_timing = self.timing[end_steps.argmax(axis=0), np.arange(len(self.slots))]  # from a row that uses the slot
        template = self.select_rows(np.zeros(len(is_included), int))
        return replace(template, timing=np.where(is_slot_used[..., None], slot_timing, 0))

    def select_rows(self, rows: slice | np.ndarray | list[int]) -> InterventionSchedule:
        return InterventionSchedule(self.slots, self.timing[rows], self.donors[rows], self.playback_signals[rows])

    @cached_property
    def _column_cache(self) -> dict[tuple[str, tuple[int, ...], bytes], np.ndarray]:
        return {}

    def _find_columns(self, operation: str, names: np.ndarray) -> np.ndarray:
        """Return the columns of `operation` on `names`, with shape (occurrences, *names.shape).

        A missing slot gets the index `len(self.slots)`.
        """
        key = (operation, names.shape, names.tobytes())
        if key not in self._column_cache:
            columns = {
                (slot.element, slot.occurrence): column
                for column, slot in enumerate(self.slots)
                if slot.operation == operation
            }
            occurrence_count = 1 + max((occurrence for _, occurrence in columns), default=0)
            indices = [
                columns.get((name, occurrence), len(self.slots))
                for occurrence in range(occurrence_count)
                for name in names.flat
            ]
            self._column_cache[key] = np.array(indices, int).reshape(occurrence_count, *names.shape)
        return self._column_cache[key]

    def apply(
        self,
        controller: Controller,
        step: Tensor,
        timing: Tensor,
        playback_values: Tensor,
        observations: Tensor,
        previous_observations: Tensor,
    ) -> tuple[Tensor, Any]:
        """Return the observations after the interventions on sensors, and the perturbations for `Policy.step`.

        Args:
            controller: The controller that the schedule was built for.
            step: The number of steps taken so far.
            timing: `self.timing` as a tensor.
            playback_values: The current step of `self.playback_signals`, as a tensor.
            observations: The env's observations.
            previous_observations: The observations that this method returned in the previous step.
        """
        start, end, values = timing.unbind(-1)
        values = values.clone()
        is_active = (start <= step) & (step < end)
        values[:, self.playback_columns] = playback_values
        # The appended column of zeros is the one that `_find_columns` returns for a missing slot.
        active_flags = torch.nn.functional.pad(torch.where(is_active, 1.0, 0), (0, 1))
        active_values = torch.nn.functional.pad(torch.where(is_active, values, 0), (0, 1))

        def get_overrides(names: Any) -> Overrides:
            name_array = np.array(names, str, ndmin=2)  # a vector of names gets an axis that broadcasts over trials
            clamp_columns = self._find_columns(CLAMP, name_array)
            stimulus_columns = self._find_columns(STIMULATE, name_array)
            freeze_columns = self._find_columns(FREEZE, name_array)
            playback_columns = self._find_columns(PLAY_BACK, name_array)
            return Overrides(
                is_clamped=active_flags[:, clamp_columns].sum(1) > 0,
                is_frozen=active_flags[:, freeze_columns].sum(1) > 0,
                is_played_back=active_flags[:, playback_columns].sum(1) > 0,
                clamp_value=active_values[:, clamp_columns].sum(1),
                stimulus=active_values[:, stimulus_columns].sum(1),
                playback_value=active_values[:, playback_columns].sum(1),
            )

        sensor_overrides = get_overrides(controller.input_names)
        has_connections = any(is_connection(controller, slot.element) for slot in self.slots)
        observations = sensor_overrides.apply_to_state(observations, previous_observations)
        observations = sensor_overrides.apply_clamp(observations)
        return observations, controller.build_perturbations(get_overrides, has_connections)


def as_list(treatment: Any) -> list[Any]:
    """Return `treatment`, which is one name or intervention or an iterable of them, as a list."""
    return [treatment] if isinstance(treatment, str | Intervention) else list(treatment)


def is_connection(controller: Controller, element: str) -> bool:
    """Return whether `element` is a connection. A sensor's or an agent's name may contain the arrow too."""
    return ARROW in element and element not in controller.input_names and element not in controller.neurons


def get_ambiguous_names(controller: Controller) -> set[str]:
    """Return the names that denote both a sensor and a neuron of `controller`."""
    return set(controller.input_names).intersection(controller.neurons)


def _mirror_slot(slot: Slot) -> Slot:
    return slot._replace(element=ARROW.join(map(mirror_name, slot.element.split(ARROW))))


def _assign_slots(
    controller: Controller, element_groups: dict[str, list[str]], treatment: Treatment
) -> dict[Slot, Intervention]:
    """Return one row of a schedule: the interventions of `treatment`, by slot."""
    row = {}
    for element, interventions in _group_by_element(controller, element_groups, treatment).items():
        _check_no_conflicts(element, interventions)
        operation_counts = Counter[str]()
        for intervention in interventions:
            row[Slot(intervention.operation, element, operation_counts[intervention.operation])] = intervention
            operation_counts[intervention.operation] += 1
    return row


def _group_by_element(
    controller: Controller, element_groups: dict[str, list[str]], treatment: Treatment
) -> dict[str, list[Intervention]]:
    """Return the interventions on each element. Duplicates are dropped, except stimuli, which add up."""
    interventions_by_element: dict[str, list[Intervention]] = {}
    for item in as_list(treatment):
        intervention = item if isinstance(item, Intervention) else clamp(item)
        check_name(intervention.name, element_groups, "sensor, modality, neuron or connection")
        elements = element_groups[intervention.name]
        if intervention.operation != CLAMP and is_connection(controller, elements[0]):
            raise InputError(f"cannot {intervention}: a connection can only be clamped or silenced")
        for element in elements:
            interventions = interventions_by_element.setdefault(element, [])
            if intervention.operation == STIMULATE or not _is_duplicate(intervention, interventions):
                interventions.append(intervention)
    return interventions_by_element


def _is_duplicate(intervention: Intervention, others: list[Intervention]) -> bool:
    """Return whether one of `others` equals `intervention` in every field but `name`."""
    return any(other._replace(name=intervention.name) == intervention for other in others)


def _check_no_conflicts(element: str, interventions: list[Intervention]) -> None:
    """Raise InputError if two interventions with the same operation, other than stimuli, overlap in time."""
    for first, second in combinations(interventions, 2):
        is_overlapping = max(first.start, second.start) < min(first.end or math.inf, second.end or math.inf)
        if is_overlapping and first.operation == second.operation and first.operation != STIMULATE:
            raise InputError(f"{element} cannot follow both at once: {first}, and {second}")
