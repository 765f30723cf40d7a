"""What defines an evaluation, and the env adapter that follows from it."""

from dataclasses import dataclass, field
from typing import Any

from ...agents.registry import ControllerSpec
from ...envs.checks import InputError, check_name
from ...envs.core.registry import find_task, get_time_limit
from .env_adapter import EnvAdapter
from .env_arg_genes import EnvArgGenes, EvolvedRanges
from .gymnasium_adapter import GymnasiumAdapter
from .objective import ObjectiveSpec
from .task_adapter import TaskAdapter

# `Evaluator` and `Agent` take env arguments as keywords beside these.
RESERVED_NAMES = {"env_id", "controller", "controller_args", "threads", "path", "objective", "evolve", "genome"}


@dataclass(frozen=True, kw_only=True)
class EvaluatorConfig:
    """The parameters of `Evaluator`, with the env arguments in a dict of their own."""

    env_id: str
    env_args: dict[str, Any] = field(default_factory=dict)
    controller: ControllerSpec = None
    controller_args: dict[str, Any] | None = None
    threads: int | None = None
    path: str = "auto"
    objective: ObjectiveSpec = None
    evolve: EvolvedRanges | None = None
    warns_of_fallback: bool = True  # whether to log that "auto" could not take the fused path

    def __post_init__(self) -> None:
        if reserved_names := RESERVED_NAMES & set(self.env_args):
            raise InputError(f"{min(reserved_names)!r} is not an env argument")
        check_name(self.path, ["auto", "fused", "general"], "path")


def create_adapter(env_id: str, env_args: dict[str, Any], genes: EnvArgGenes | None = None) -> EnvAdapter:
    """Create the adapter of `env_id` with `env_args`, in which the arguments in `genes` evolve."""
    task = find_task(env_id, env_args | (genes.get_midpoints() if genes else {}))
    if not task:
        return GymnasiumAdapter(env_id, env_args)
    ranged_task = find_task(env_id, env_args | genes.get_bounds()) if genes else None
    return TaskAdapter(task, ranged_task, get_time_limit(env_id, env_args))
