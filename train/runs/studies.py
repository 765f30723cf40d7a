"""Starts and resumes studies. A study is a grid of conditions, each of which is a run of one or more seeds."""

from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

from ...envs.checks import InputError
from ..execution.executor import Executor
from ..execution.ray_cluster import RayExecutor
from ..storage import grid
from ..storage.locking import lock_directory
from ..storage.run_directory import Run, RunConfig
from ..storage.serialization import serialize_settings
from ..storage.settings import Settings
from ..storage.study_directory import Study
from . import trainer
from .config_resolution import resolve_config
from .scheduling import continue_seeds
from .study_overrides import build_overrides

MAX_RUNS = 100_000


def study(
    env: str,
    vary: grid.VariedValues,
    out: str | Path | None = None,
    quiet: bool = False,
    ray_address: str | None = None,
    **settings: Any,
) -> Study:
    """Evolve `runs` seeds for every combination of some values, with a process for each core.

    Args:
        env: As for `evolve`.
        vary: A list of values for each name. A name is a setting, an env argument, a controller argument, or a table's
            entry such as "algorithm_args.mutation_rate" or "objective.effort".
        out: A new or empty directory for the study. By default, a new one under `runs`.
        quiet: Whether to hide the progress bar.
        ray_address: As for `evolve`.
        **settings: The settings that all conditions share, as for `evolve`.

    Returns:
        The finished study.

    Raises:
        InputError: If any condition is invalid, or `out` is in use. Nothing has then been written.
    """
    new_study = Study(trainer.create_run(env, out).folder)
    return start(new_study, env, vary, settings, quiet, ray_address)


def resume(
    folder: Run | Study | str | Path, quiet: bool = False, ray_address: str | None = None, **changes: Any
) -> Any:
    """Continue a run or a study, to the same end that it would have reached without interruption.

    Args:
        folder: The run or the study, or its directory.
        quiet: Whether to hide the progress bar.
        ray_address: As for `evolve`.
        **changes: New values of `generations`, `max_env_steps`, `early_stop`, `target` or `threads`. A higher limit
            extends a finished run. Any setting that names your own code must be given again, so that it may be
            imported; if a study varies it, in `vary`.

    Returns:
        The finished `Run` or `Study`.

    Raises:
        InputError: If `changes` has a new value for another setting, a file is damaged, or the directory is in use.
    """
    stored_study = Study(folder)
    if stored_study.file.exists():
        return _resume_study(stored_study, changes, quiet, ray_address)
    if "vary" in changes:
        raise InputError(f"{stored_study.folder} is not a study, and a resumed run cannot become one")
    return trainer.resume(stored_study.folder, quiet, ray_address, **changes)


def start(
    study: Study, env: str, vary: grid.VariedValues, settings: dict[str, Any], quiet: bool, ray_address: str | None
) -> Study:
    """Validate every condition of `vary`, and then run them in the unused directory `study`."""
    stored_vary = grid.validate_vary(vary)
    common_overrides = settings | {"env": env}
    core_count = _pop_core_count(common_overrides)
    runs = study.locate_runs(stored_vary).values()
    conditions = grid.list_conditions(stored_vary)
    if len(runs) < len(conditions):
        raise InputError("two of the values to vary are written alike")
    configs = {
        run: _resolve_condition(common_overrides, condition) for run, condition in zip(runs, conditions, strict=True)
    }
    run_count = sum(config.settings.runs for config in configs.values())
    if run_count > MAX_RUNS:
        raise InputError(f"a study has at most {MAX_RUNS:,} runs, not {run_count:,}")
    cluster = RayExecutor(ray_address) if ray_address else None
    with lock_directory(study.folder):
        Run(study.folder).check_unused()
        for run, config in configs.items():
            run.folder.mkdir()
            run.save_config(config)
        study.save_vary(stored_vary)
        _continue_conditions(configs, core_count, quiet, cluster)
    return study


def _resolve_condition(common_overrides: dict[str, Any], condition: grid.Condition) -> RunConfig:
    try:
        overrides = build_overrides(common_overrides, condition)
        env = overrides.pop("env")
        return resolve_config(env, overrides)
    except InputError as error:
        raise InputError(f"with {grid.format_label(condition)}: {error}") from error


def _pop_core_count(settings: dict[str, Any]) -> int | None:
    """Remove `threads` from `settings`, and return it. It is for the whole study, and no run stores it."""
    return Settings.build({"threads": settings.pop("threads", None)}, "setting").threads


def _resume_study(study: Study, changes: dict[str, Any], quiet: bool, ray_address: str | None) -> Study:
    repeated_vary = grid.validate_vary(changes.pop("vary")) if "vary" in changes else {}
    changes = serialize_settings(changes)
    core_count = _pop_core_count(changes)
    with lock_directory(study.folder):
        vary = study.vary
        has_other_values = any(vary.get(name) != values for name, values in repeated_vary.items())
        if has_other_values or changes.keys() & vary.keys():
            raise InputError(f"a resumed study cannot change what it varies: {grid.format_label(vary)}")
        configs = {}
        for run, condition in zip(study.conditions.values(), grid.list_conditions(vary), strict=True):
            varied_code_names = [name for name in run.settings.import_paths if name in vary]
            for name in varied_code_names:
                if name not in repeated_vary:
                    flag = f"--vary {name}={','.join(map(str, vary[name]))}"
                    raise InputError(f"this study uses your own code; to let it be imported, add {flag}")
            import_paths = {name: condition[name] for name in varied_code_names}
            configs[run] = trainer.resolve_resumed_config(run, changes | import_paths)
        cluster = RayExecutor(ray_address) if ray_address else None
        _continue_conditions(configs, core_count, quiet, cluster)
    return study


def _continue_conditions(
    configs: dict[Run, RunConfig], core_count: int | None, quiet: bool, cluster: Executor | None
) -> None:
    for run, config in configs.items():
        with run.acquire_lock():
            trainer.apply_config_to_seeds(run, config)
    # A seed of each condition in turn, so that the conditions of an unfinished study can be compared.
    rounds = zip_longest(*(run.members for run in configs))
    seed_runs = [run for run in chain.from_iterable(rounds) if run]
    continue_seeds(seed_runs, cluster, core_count, quiet)
    for run in configs:
        trainer.save_summary_of_seeds(run)
