"""The choice of physics engine. A task with several is searched on its fastest, and tested on its reference engine.

A task lists its reference engine first, and its fastest last.
"""

from typing import Any

from ...envs.core.registry import find_task
from ...envs.engines import Engine
from ...envs.task import get_engine


def _list_engines(env_id: str, env_args: dict[str, Any]) -> tuple[Engine, ...]:
    task = find_task(env_id, env_args)
    return task.physics_engines() if task else ()


def get_fast_args(env_id: str, env_args: dict[str, Any]) -> dict[str, Any]:
    """Return the env arguments that select the fastest engine. They are empty if there is no choice."""
    engines = _list_engines(env_id, env_args)
    return dict(engines[-1].arguments) if engines else {}


def get_reference_args(env_id: str, env_args: dict[str, Any]) -> dict[str, Any] | None:
    """Return `env_args` on the reference engine; or None if they select it already, or it is not installed."""
    task = find_task(env_id, env_args)
    if not task or not task.physics_engines():
        return None
    reference_engine = task.physics_engines()[0]
    if not reference_engine.installed or get_engine(task) == reference_engine:
        return None
    return env_args | reference_engine.arguments


def remove_engine_args(env_id: str, env_args: dict[str, Any]) -> dict[str, Any]:
    """Return `env_args` without those that select an engine, which an agent does not store."""
    engine_args = get_fast_args(env_id, env_args)
    return {name: value for name, value in env_args.items() if name not in engine_args}


def find_engine(env_id: str, name: str) -> Engine:
    return next(engine for engine in _list_engines(env_id, {}) if engine.name == name)


def list_missing(env_id: str) -> list[str]:
    """Return the titles of the task's engines that are not installed."""
    return [engine.title for engine in _list_engines(env_id, {}) if not engine.installed]
