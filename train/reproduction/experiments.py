"""Starting or resuming the evolutionary runs of a paper."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...envs.checks import InputError
from ...envs.core.registry import find_task
from ...envs.task import Published
from ..runs.trainer import evolve, resume
from ..storage.run_directory import Run

RESUMABLE_SETTINGS = ("generations", "threads")  # these may differ from those of an existing run


def get_published_results(env_id: str) -> Published:
    task = find_task(env_id, {})
    assert task and task.published
    return task.published


@dataclass(frozen=True, kw_only=True)
class ExperimentRunner:
    """Runs experiments with the preset "paper", each in a subdirectory of `output_directory`."""

    output_directory: Path
    seed: int
    run_count: int | None  # None for the paper's
    generations: int | None  # None for the preset's
    threads: int | None
    quiet: bool

    def run_experiment(self, name: str, env_id: str, **settings: Any) -> Run:
        """Evolve agents in the subdirectory `name`, or resume the run that it contains."""
        run_count = get_published_results(env_id).runs if self.run_count is None else self.run_count
        settings |= {"preset": "paper", "seed": self.seed, "runs": run_count, "threads": self.threads}
        if self.generations is not None:
            settings["generations"] = self.generations
        run = Run(self.output_directory / name)
        if not run.settings_file.exists():
            return evolve(env_id, run.folder, quiet=self.quiet, **settings)
        self._check_resumable(run, settings)
        return resume(run.folder, quiet=self.quiet, **settings)

    def _check_resumable(self, run: Run, settings: dict[str, Any]) -> None:
        stored_settings = run.settings
        resumable_values = {name: getattr(stored_settings, name) for name in RESUMABLE_SETTINGS}
        if stored_settings.apply_overrides(settings).apply_overrides(resumable_values) != stored_settings:
            raise InputError(f"{self.output_directory} holds a reproduction with other settings; choose another --out")
