"""Starts and resumes runs, of one seed or of several."""

import secrets
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ...envs.checks import InputError
from ...envs.core.registry import embed_argument_files, find_spec
from ..execution.executor import Executor
from ..execution.ray_cluster import RayExecutor
from ..storage.run_directory import Run, RunConfig
from ..storage.serialization import serialize_settings
from ..storage.settings import LIMIT_SETTINGS
from .config_resolution import resolve_config, resolve_seed_config
from .scheduling import continue_seeds
from .seed_runner import apply_config, continue_seed

# Those that a resume may change.
MUTABLE_SETTINGS = (*LIMIT_SETTINGS, "early_stop", "target", "expected_generations", "threads")


def evolve(
    env: str, out: str | Path | None = None, quiet: bool = False, ray_address: str | None = None, **settings: Any
) -> Run:
    """Evolve a controller, as `python -m train.run` does.

    Args:
        env: A task's id, any Gymnasium id, or "module:Id-v0".
        out: A new or empty directory for the run. By default, a new one under `runs`.
        quiet: Whether to hide the progress bar.
        ray_address: "HOST:PORT" or "auto", to use a Ray cluster that is running.
        **settings: Settings that override the task's preset, named as the flags are, with underscores. Here,
            `controller` may also be a module's class or a module to start from, `init` an agent, and `objective` a
            function.

    Returns:
        The finished run.

    Raises:
        InputError: If a setting is invalid, or `out` is in use. Nothing has then been written.
    """
    run = create_run(env, out)
    return start(run, resolve_config(env, settings), quiet, ray_address)


def create_run(env: str, out: str | Path | None) -> Run:
    """Return a run in the unused directory `out`, or else in a new one named for `env` and the time."""
    env_name = find_spec(env).id.replace("/", "-")
    suffix = secrets.token_hex(2)  # a script may start several runs in one second
    run = Run(out or Path("runs", f"{env_name}-{time.strftime('%Y%m%d-%H%M%S')}-{suffix}"))
    run.check_unused()
    return run


def start(run: Run, config: RunConfig, quiet: bool, ray_address: str | None) -> Run:
    """Run `config` in the unused directory `run`. A failure before the first checkpoint leaves that unused."""
    cluster = RayExecutor(ray_address) if ray_address else None
    with run.acquire_lock():
        run.check_unused()
        run.save_config(config)
        try:
            _continue_run(run, run.load_config(), quiet, cluster)  # from the file, exactly as a resume would
        except Exception:
            run.discard_if_unbegun()
            raise
    return run


def resume(directory: str | Path, quiet: bool = False, ray_address: str | None = None, **changes: Any) -> Run:
    """Continue the run in `directory`, with `changes` to its settings."""
    run = Run(directory)
    run.check_exists()
    with run.acquire_lock():
        config = resolve_resumed_config(run, serialize_settings(changes))
        cluster = RayExecutor(ray_address) if ray_address else None
        _continue_run(run, config, quiet, cluster)
    return run


def resolve_resumed_config(run: Run, changes: dict[str, Any]) -> RunConfig:
    """Return the config of `run` with `changes`. Raise InputError if a resume may not make them. Write no file."""
    if isinstance(changes.get("env"), str):
        find_spec(changes["env"])  # imports the user's task, which a migration of the config needs
    config = run.load_config()
    settings = config.settings
    for name, import_path in settings.import_paths.items():
        if changes.get(name) != import_path:
            raise InputError(f"this run uses your own code; to let it be imported, add --{name} {import_path}")
    if "env_args" in changes:
        env_args = settings.apply_overrides(changes).env_args
        changes = changes | {"env_args": embed_argument_files(settings.env, env_args)}
    for name, value in asdict(settings.apply_overrides(changes)).items():
        if value != getattr(settings, name) and name not in MUTABLE_SETTINGS:
            raise InputError(f"a resumed run cannot change {name}; start a new one from its champion with --init")
    # Reading every checkpoint also finds a damaged one before any file is changed.
    generation_count = max(member.load_checkpoint().generation for member in run.members)
    if changes.get("generations") and changes["generations"] < generation_count:
        raise InputError(
            f"{run.folder} has run {generation_count:,} generations already; --generations is the new total"
        )
    is_solved = run.is_finished and any(member.summary["solved"] for member in run.members)
    if is_solved and "target" not in changes and changes.keys() & LIMIT_SETTINGS:
        changes = {"early_stop": False} | changes  # or it would stop again at once
    settings = settings.apply_overrides(changes)
    settings.check_has_limit()
    return config._replace(settings=settings)


def apply_config_to_seeds(run: Run, config: RunConfig) -> None:
    """Store `config` in `run`, and if that has several seeds, each one's own config in its directory."""
    apply_config(run, config)
    if config.settings.runs == 1:
        return
    mutable_values = {name: getattr(config.settings, name) for name in MUTABLE_SETTINGS}
    for seed, member in enumerate(run.members, start=config.settings.seed):
        with member.acquire_lock():
            if member.settings_file.exists():  # it keeps the weights that it started from
                stored_config = member.load_config()
                seed_config = stored_config._replace(settings=stored_config.settings.apply_overrides(mutable_values))
            else:
                seed_config = resolve_seed_config(config, seed)
            apply_config(member, seed_config)


def save_summary_of_seeds(run: Run) -> None:
    """Write the summary of `run` if it has several seeds, all of which must have finished."""
    from ..analysis.seed_statistics import summarise_seeds  # it imports SciPy, which is slow

    if run.settings.runs > 1:
        run.save_summary(summarise_seeds([member.summary for member in run.members], run.settings.success))


def _continue_run(run: Run, config: RunConfig, quiet: bool, cluster: Executor | None) -> None:
    """One seed distributes its episodes over the cores or the cluster, and several seeds run whole on a core each."""
    if config.settings.runs == 1:
        continue_seed(run, config, quiet, cluster)
        return
    apply_config_to_seeds(run, config)
    continue_seeds(run.members, cluster, config.settings.threads, quiet)
    save_summary_of_seeds(run)
