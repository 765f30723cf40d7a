"""Continues the run of one seed, in this process."""

from ...envs.log import log_warning
from ..execution.executor import Executor
from ..loop.fingerprints import check_genome_size, revalidate_if_changed
from ..loop.race import Race
from ..storage.run_directory import Run, RunConfig
from .config_resolution import create_evaluator


def continue_seed(
    run: Run, config: RunConfig, quiet: bool, executor: Executor | None = None, core_count: int | None = None
) -> None:
    """Store `config` in `run`, whose lock the caller holds, and run it to its end.

    Args:
        run: The directory of one seed.
        config: It is stored only once it has proved to fit the checkpoint.
        quiet: Whether to hide the progress bar.
        executor: If given, its processes run the episodes.
        core_count: If given, it overrides the setting `threads`.
    """
    from ..loop.session import run_to_completion  # it imports TensorBoard, which is slow

    with create_evaluator(config, executor, core_count) as evaluator:
        state = run.load_checkpoint()
        check_genome_size(state, evaluator)
        race = Race(config, evaluator, state)
        apply_config(run, config)
        if change := revalidate_if_changed(race):
            log_warning(f"{run.folder}: {change}")
            run.mark_unfinished()
        if run.is_finished:
            run.save_history(state)
        else:
            run_to_completion(run, race, quiet)


def apply_config(run: Run, config: RunConfig) -> None:
    """Store `config` in `run`. If any setting but `threads` changes, the run is no longer finished."""
    if run.settings_file.exists():
        stored_settings = run.settings.apply_overrides({"threads": config.settings.threads})
        if stored_settings != config.settings:
            run.mark_unfinished()
    run.save_config(config)
