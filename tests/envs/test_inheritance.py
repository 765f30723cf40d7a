"""How a task's subclass declares and overrides settings."""

from dataclasses import dataclass, field, fields
from typing import ClassVar

import gymnasium
import pytest

from mincog import InputError
from mincog.envs.checks import setting
from mincog.envs.core.registry import find_task

from .line_task import LineTask, register_task, step_from_origins

task_dataclass = dataclass(frozen=True, kw_only=True)


class Plain(LineTask):
    speed = 2


class Annotated(LineTask):
    speed: float = 2


class AnnotatedAsClassVar(LineTask):
    speed: ClassVar[float] = 2


class WithField(LineTask):
    speed = field(default=2)


@task_dataclass
class Decorated(LineTask):
    speed = 2


@task_dataclass
class DecoratedAndAnnotated(LineTask):
    speed: float = 2


@task_dataclass
class DecoratedGrandchild(Plain):
    other: int = 0


class FastMixin:
    speed = 2


class WithMixin(FastMixin, LineTask):
    pass


OVERRIDING_CLASSES = pytest.mark.parametrize(
    "task_class",
    [
        Plain,
        Annotated,
        AnnotatedAsClassVar,
        WithField,
        Decorated,
        DecoratedAndAnnotated,
        DecoratedGrandchild,
        WithMixin,
    ],
)


def get_field_names(task):
    return [task_field.name for task_field in fields(task)]


def get_rule(task, name):
    return next(task_field.metadata["rule"] for task_field in fields(task) if task_field.name == name)


@OVERRIDING_CLASSES
def test_class_attribute_sets_the_default(task_class):
    assert task_class().speed == 2
    assert task_class(speed=3).speed == 3
    assert LineTask().speed == 1
    assert step_from_origins(register_task(task_class), [0, 1]) == [2, 3]


@OVERRIDING_CLASSES
def test_overridden_setting_keeps_its_limits_and_help(task_class):
    assert get_rule(task_class(), "speed") == get_rule(LineTask(), "speed")
    with pytest.raises(InputError, match="speed must be a number from 0 to 10"):
        task_class(speed=11)


@pytest.mark.parametrize("value", [11, "fast", None, [1, 2], property(lambda _: 2)])
def test_invalid_default_is_rejected(value):
    with pytest.raises(InputError, match="speed"):
        gymnasium.make(register_task(speed=value))


def test_new_fields_need_no_decorator():
    class Extended(LineTask):
        gain: float = 2.0
        bias = setting(0.5, "added in each step", 0, 1)
        weights: list = [1.0]

        def move(self, state, action, step):
            return [self.gain * self.weights[0] + self.bias]

    env_id = register_task(Extended)
    assert step_from_origins(env_id, [0]) == [2.5]
    assert step_from_origins(env_id, [0], {"gain": 4}, gain=(1, 5), bias=1) == [5]
    with pytest.raises(InputError, match="bias must be a number from 0 to 1"):
        gymnasium.make(env_id, bias=2)


def test_annotated_constants_are_not_arguments():
    class Constants(LineTask):
        steps: int = 3
        motors: tuple = ("push",)
        scale: ClassVar[float] = 2.0

    assert get_field_names(Constants()) == get_field_names(LineTask)


def test_default_factory_overrides_inherited_default():
    class Parent(LineTask):
        weights: list | None = None

    @task_dataclass
    class Child(Parent):
        weights: list = field(default_factory=lambda: [1])

    assert Child().weights == [1]


def test_constructor_that_would_hide_a_default_is_rejected():
    with pytest.raises(InputError, match="__post_init__"):
        find_task(register_task(speed=2, __init__=lambda self: LineTask.__init__(self)), {})
