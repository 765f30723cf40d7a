"""Resolves an env id to its task, or to a third-party env."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec, load_env_creator

from .. import ENTRY_POINT
from ..checks import InputError, check_name, check_number
from ..task import Task
from .arguments import make_task
from .import_utils import import_module

TIME_LIMIT_ARGUMENT = "max_episode_steps"  # Gymnasium's argument for any env, and not a field of a task
NO_TIME_LIMIT = -1  # as in `gymnasium.make`
MAX_TIME_LIMIT = 10**18  # env steps


def find_spec(env_id: str) -> EnvSpec:
    """Return the registered spec of `env_id`. For "module:Id-v0", first import the module."""
    if not isinstance(env_id, str):
        raise InputError(
            f"env must be one id, such as 'VisualWalker-v0', not {env_id!r}; mincog.register gives a task's class an "
            "id, and mincog.study with vary={'env': [...]} runs several"
        )
    module_name, _, name = env_id.rpartition(":")
    if module_name:
        import_module(module_name)
    check_name(name, list(gymnasium.registry), "env id")
    return gymnasium.spec(name)


def get_task_class(env_id: str) -> type[Task[Any]] | None:
    """Return the task class of `env_id`, or None if it is a third-party env or is not registered."""
    spec = gymnasium.registry.get(env_id)
    if not spec or spec.entry_point != ENTRY_POINT:
        return None
    task = spec.kwargs["task"]
    return load_env_creator(task) if isinstance(task, str) else task  # type: ignore[return-value]


def is_derived_from(env_id: str, ancestor_id: str) -> bool:
    """Return whether `env_id` equals `ancestor_id`, or its task is a subclass of that env's task."""
    task_class = get_task_class(env_id)
    ancestor_class = get_task_class(ancestor_id)
    return env_id == ancestor_id or bool(task_class and ancestor_class and issubclass(task_class, ancestor_class))


def find_task(env_id: str, env_args: dict[str, Any]) -> Task[Any] | None:
    """Return the task of `env_id`, constructed with `env_args`, or None for a third-party env."""
    spec = find_spec(env_id)
    if spec.entry_point != ENTRY_POINT:
        return None
    if "task" in env_args:  # it names code, and env arguments may come from a file
        raise InputError("'task' is not an env argument")
    return make_task(**get_task_arguments(spec, env_args))


def get_task_arguments(spec: EnvSpec, env_args: dict[str, Any]) -> dict[str, Any]:
    """Return the keywords of the task registered as `spec`, overridden by `env_args`, without the time limit."""
    if spec.additional_wrappers:
        raise InputError(
            f"{spec.id} is registered with additional_wrappers, which only gymnasium.make applies to a task; "
            "register an entry point that returns the wrapped env"
        )
    return {name: value for name, value in (spec.kwargs | env_args).items() if name != TIME_LIMIT_ARGUMENT}


def check_time_limit(max_episode_steps: Any) -> int | None:
    """Return `max_episode_steps` as a positive integer, or None if it is None or -1."""
    if max_episode_steps is None or np.array_equal(max_episode_steps, NO_TIME_LIMIT):
        return None
    try:
        return check_number(TIME_LIMIT_ARGUMENT, max_episode_steps, 1, MAX_TIME_LIMIT, int)
    except InputError:
        raise InputError(
            f"{TIME_LIMIT_ARGUMENT} must be a positive integer, or -1 for no limit, not {max_episode_steps!r}"
        ) from None


def get_time_limit(env_id: str, env_args: dict[str, Any]) -> int | None:
    """Return the limit in env steps that `gymnasium.make(env_id, **env_args)` applies, or None if there is none."""
    override = env_args.get(TIME_LIMIT_ARGUMENT)
    return check_time_limit(find_spec(env_id).max_episode_steps if override is None else override)


def embed_argument_files(env_id: str, env_args: dict[str, Any]) -> dict[str, Any]:
    """Return `env_args` with each file path replaced by its contents, so that they remain valid without the file."""
    task = find_task(env_id, env_args)
    stored_arguments = task.stored_arguments() if task else {}
    return env_args | {name: value for name, value in stored_arguments.items() if name in env_args}


def make_third_party_env(env_id: str, env_args: dict[str, Any]) -> gymnasium.Env[Any, Any]:
    env_args = env_args | {TIME_LIMIT_ARGUMENT: get_time_limit(env_id, env_args) or NO_TIME_LIMIT}
    try:
        return gymnasium.make(find_spec(env_id), **{"disable_env_checker": True} | env_args)
    except (TypeError, gymnasium.error.Error) as error:
        raise InputError(f"cannot make {env_id}: {error}") from error
