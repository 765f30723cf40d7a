"""Python behaviour that a trace cannot record is refused, with its line, or gives the result of plain Python."""

import inspect
import itertools
import logging
import math
import sys
from collections import deque
from contextlib import suppress
from functools import cache, cached_property, partial
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest

from mincog import InputError
from mincog.envs import noise
from mincog.envs.core.episode import EpisodeDynamics
from mincog.envs.core.registry import find_task
from mincog.envs.gym.kernels import compute_dynamics_digest
from mincog.envs.lanes import if_any, repeat, vector

from ..line_task import LineTask, register_task, step_from_origins

call_count = 0
FLAGS = {"is_large": 0.0}
HISTORY = deque(maxlen=3)


class Accumulator:
    __slots__ = ("total",)
    instance_count = 0

    def __init__(self):
        self.total = 0.0


def assign_nonlocal_in_repeat(task, x):
    total = 0

    def add(_, state):
        nonlocal total
        total = total + x  # refused
        return state

    repeat(4, add, x)
    return total


def append_to_list_in_repeat(task, x):
    values = []
    repeat(4, lambda _, state: values.append(state) or state, x)  # refused
    return sum(values)


def update_array_in_if_any(task, x):
    totals = np.zeros(2)

    def add(state):
        totals[1] += 1  # refused
        return state

    if_any(x > 1, add, x)
    return totals[1]


def update_vector_through_partial(task, x):
    def add(totals, _, state):
        totals += x  # refused
        return state

    totals = vector([x, 0.0])
    repeat(2, partial(add, totals), x)
    return totals[0]


def assign_slot_in_repeat(task, x):
    accumulator = Accumulator()

    def add(_, state):
        accumulator.total += 1  # refused
        return state

    repeat(2, add, x)
    return accumulator.total


def assign_attribute_in_one_branch(task, x):
    namespace = SimpleNamespace(flag=0.0)

    def set_flag(_, state):
        if state > 1:
            namespace.flag = 1.0  # refused
        else:
            namespace.flag = 0.0
        return state

    repeat(1, set_flag, x)
    return namespace.flag


def advance_iterator_in_repeat(task, x):
    weights = iter([1, 2, 3])
    return repeat(3, lambda _, state: state * next(weights), x)  # refused


def advance_generator_in_repeat(task, x):
    weights = (2**power for power in range(3))
    return repeat(3, lambda _, state: state * next(weights), x)  # refused


def advance_counter_in_repeat(task, x):
    counter = itertools.count()
    return repeat(3, lambda _, state: state + next(counter), x)  # refused


def draw_from_seeded_generator_in_repeat(task, x):
    generator = np.random.default_rng(0)
    return repeat(3, lambda _, state: state + generator.normal(), x)  # refused


def read_state_changed_by_repeat(task, x):
    def add(_, totals):
        totals[0] += 1
        return totals

    repeat(3, add, totals := [x])
    return totals[0] * 2  # refused


def assign_global(task, x):
    global call_count
    call_count += 1  # refused
    return x


def assign_global_dict_under_if(task, x):
    if x > 1:
        FLAGS["is_large"] = 1.0  # refused
    return FLAGS["is_large"]


def append_to_global_deque(task, x):
    HISTORY.append(x)  # refused
    return HISTORY[0]


def assign_task_attribute(task, x):
    previous = getattr(task, "previous", 0.0)
    task.previous = x  # refused
    return previous


def assign_frozen_setting(task, x):
    task.speed = x  # refused
    return x


def assign_class_attribute(task, x):
    Accumulator.instance_count += 1  # refused
    return x


def append_to_default_argument(task, x, history=[]):  # noqa: B006
    history.append(x)  # refused
    return history[0]


@cache
def get_cached_noise():
    return noise.normal()


def cache_lanes(task, x):
    return x + get_cached_noise()  # refused


def catch_exception(task, x):
    try:
        return math.sqrt(x)  # refused
    except Exception:
        return 0.0


def catch_with_bare_except(task, x):
    try:
        return [1, 2][int(x)]  # refused
    except:  # noqa: E722
        return 0.0


def suppress_numpy_error(task, x):
    with suppress(TypeError):
        return np.exp(np.array([1.0, x])).sum()  # refused
    return 0.0


def catch_missing_float_method(task, x):
    try:
        return x.is_integer()  # refused
    except AttributeError:
        return 0.0


def catch_error_from_if_any(task, x):
    try:
        return if_any(x > 1, lambda _: {}["missing"], x)  # refused
    except KeyError:
        return 0.0


def register_move(function, **members):
    return register_task(move=lambda self, state, action, step: [function(self, state[0])], **members)


def find_refused_line(function):
    lines, first_line_number = inspect.getsourcelines(function)
    return first_line_number + next(index for index, line in enumerate(lines) if "# refused" in line)


@pytest.mark.parametrize(
    "function",
    [
        assign_nonlocal_in_repeat,
        append_to_list_in_repeat,
        update_array_in_if_any,
        update_vector_through_partial,
        assign_slot_in_repeat,
        assign_attribute_in_one_branch,
        advance_iterator_in_repeat,
        advance_generator_in_repeat,
        advance_counter_in_repeat,
        draw_from_seeded_generator_in_repeat,
        read_state_changed_by_repeat,
        assign_global,
        assign_global_dict_under_if,
        append_to_global_deque,
        assign_task_attribute,
        assign_frozen_setting,
        assign_class_attribute,
        append_to_default_argument,
        cache_lanes,
        catch_exception,
        catch_with_bare_except,
        suppress_numpy_error,
        catch_missing_float_method,
        catch_error_from_if_any,
    ],
)
def test_side_effect_is_refused_with_its_line_at_every_attempt(function):
    env_id = register_move(function)
    for _ in range(2):
        with pytest.raises(
            InputError, match=rf"LineTask.move, line {find_refused_line(function)} of test_side_effects"
        ):
            gymnasium.make(env_id)


def test_sense_cannot_change_its_state():
    def sense(self, state):
        state[0] = 0.0  # refused
        return state

    with pytest.raises(InputError, match=rf"sense, line {find_refused_line(sense)} .* its state"):
        gymnasium.make(register_task(sense=sense))


def test_start_cannot_store_trial_values_on_the_task():
    def start(self, trial):
        self.origin = trial["origin"]  # refused
        return [0.0]

    with pytest.raises(InputError, match=rf"start, line {find_refused_line(start)} .* an attribute of self"):
        gymnasium.make(register_task(start=start, sense=lambda self, state: [state[0] - self.origin]))


def test_cached_property_cannot_store_noise():
    env_id = register_move(lambda task, x: task.offset, offset=cached_property(lambda _: noise.normal()))
    with pytest.raises(InputError, match="cannot change an attribute of"):
        gymnasium.make(env_id)


def update_locals_under_if(task, x):
    values = [1.0]
    if x > 1:
        values.append(x)
    return sum(values)


def update_state_in_place(task, x):
    def add(_, totals):
        totals[0] += 1
        return totals

    return repeat(3, add, [x])[0]


def catch_unrelated_error(task, x):
    try:
        return x * FLAGS["missing"]
    except KeyError:
        return 2 * x


def catch_error_raised_under_if(task, x):
    try:
        if x > 1:
            raise ValueError("too large")
    except ValueError:
        return -1.0
    return x


@cache
def get_cached_number(exponent):
    return 2.0**exponent


def use_caches_and_logging(task, x):
    logging.getLogger(__name__).debug("tracing")
    return x * get_cached_number(2) * task.gain


def change_every_lane_in_if_any(task, x):
    return if_any(x > 1, lambda state: state + 10, x)


@pytest.mark.parametrize(
    "function",
    [
        update_locals_under_if,
        update_state_in_place,
        catch_unrelated_error,
        catch_error_raised_under_if,
        use_caches_and_logging,
        change_every_lane_in_if_any,
    ],
)
def test_function_without_side_effects_matches_its_result_on_floats(function):
    env_id = register_move(function, gain=cached_property(lambda self: 3 * self.speed))
    expected = [function(find_task(env_id, {}), origin) for origin in (0.25, 4.0)]
    assert step_from_origins(env_id, [0.25, 4.0]) == expected


def test_cached_property_may_branch_on_a_range():
    env_id = register_move(lambda task, x: task.gain, gain=cached_property(lambda self: 7 if self.speed > 1 else 3))
    assert step_from_origins(env_id, [0, 0], {"speed": [0.5, 2]}, speed=(0, 2)) == [3, 7]


def test_subclass_of_bundled_task_passes_the_checks(compiled_env):
    task = find_task(*compiled_env)
    subclass_task = find_task(register_task(type(task), error_unit="m"), compiled_env[1])
    assert compute_dynamics_digest(EpisodeDynamics(subclass_task)) == compute_dynamics_digest(EpisodeDynamics(task))


def test_exception_monitoring_ends_with_the_trace():
    gymnasium.make(register_task(LineTask))
    assert "mincog" not in map(sys.monitoring.get_tool, range(6))
