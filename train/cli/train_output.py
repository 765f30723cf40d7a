"""The terminal output of `mincog train`: the results of a run or a study, and the commands to run next."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import oslex

import mincog

from ...envs import TASKS
from ..storage.settings import abbreviate_settings

if TYPE_CHECKING:
    from ..storage.run_directory import Run
    from ..storage.study_directory import Study

AGENT_CODE_SETTINGS = ("env", "controller")  # the settings whose import paths are needed to load an agent


def print_tensorboard_command(directory: Path) -> None:
    print(f"Live curves: tensorboard --logdir {_format_arguments(directory)}", flush=True)


def print_resume_command(directory: Path, import_flags: Iterable[tuple[str, str]]) -> None:
    print(f"\nStopped. Continue with: python -m train.run --resume {_format_arguments(directory, import_flags)}")


def print_study_summary(study: Study) -> None:

    import_paths = {}
    for run in study.conditions.values():
        import_paths.update(_get_agent_import_paths(run))
    print(mincog.compare(study))
    print(f"\nStudy folder: {study.folder}")
    print("Try next:")
    print(f"  tensorboard --logdir {_format_arguments(study.folder)}")
    print(f"  mincog compare {_format_arguments(study.folder)}")
    print(f"  mincog report {_format_arguments(study.folder, import_paths.items())}")


def print_run_summary(run: Run) -> None:
    agent_arguments = _format_arguments(run.folder, _get_agent_import_paths(run).items())
    for line in RunSummaryFormatter(run).format_lines():
        print(line)
    print(f"Run folder: {run.folder}")
    print("Try next:")
    print(f"  tensorboard --logdir {_format_arguments(run.folder)}")
    print(f"  mincog replay {agent_arguments}")
    print(f"  mincog report {agent_arguments}")


def _get_agent_import_paths(run: Run) -> dict[str, str]:
    return {name: path for name, path in run.settings.import_paths.items() if name in AGENT_CODE_SETTINGS}


def _format_arguments(directory: Path, flags: Iterable[tuple[str, str]] = ()) -> str:
    """Return `directory` and the (name, value) pairs of `flags` as shell-quoted arguments."""
    arguments = [f"./{directory}" if str(directory).startswith("-") else str(directory)]
    for name, value in flags:
        arguments += [f"--{name}", value]
    return oslex.join(arguments)


class RunSummaryFormatter:
    """Formats the summary of a finished run as lines of text."""

    def __init__(self, run: Run) -> None:
        from ...envs.core.registry import find_task
        from ..evaluation.results import Metric

        self._settings = run.settings
        self._summary = run.summary
        self._metric = Metric.from_summary(self._summary)
        self._task = find_task(self._settings.env, {})
        self._has_several_seeds = self._settings.runs > 1
        self._test_label = "Median test" if self._has_several_seeds else "Test"

    def format_lines(self) -> Iterator[str]:
        yield self._format_test_score()
        if self._settings.train_args:
            yield self._format_score_as_trained()
        if evolved_args := self._summary.get("evolved"):
            yield "Evolved: " + ", ".join(f"{name} {value:.4g}" for name, value in evolved_args.items())
        if "test_objective" in self._summary:
            yield self._format_objective()
        if self._has_several_seeds:
            yield from self._format_seed_statistics()
        yield self._format_cost()

    def _format_value(self, key: str, sign: int = 1) -> str:
        value = self._summary[key]
        return "not finite" if value is None else f"{sign * value:.4g}"

    def _format_score(self, key: str) -> str:
        """Format the error `key` of the summary as the run's metric, with the task's unit."""
        unit = self._task.error_unit if self._task else ""
        return f"{self._format_value(key, self._metric.sign)} {unit}".rstrip()

    def _format_test_score(self) -> str:
        from ..evaluation import engines

        settings = self._settings
        line = f"{self._test_label} {self._metric.name}: {self._format_score('test_error')}"
        if self._summary["engine"]:
            line += f" on {engines.find_engine(settings.env, self._summary['engine']).title}"
            for engine_title in engines.list_missing(settings.env):
                line += f" ({engine_title} is not installed)"
        if self._task is None:
            return line
        for engine in self._task.physics_engines():
            key = f"{engine.name}_test_error"
            if key in self._summary:
                line += f", {self._format_score(key)} on {engine.title}"
        published = self._task.published
        if published and published.test_errors:
            is_task_changed = settings.env_args or settings.evolve or settings.env not in TASKS
            qualifier = ", on the unchanged task" if is_task_changed else ""
            line += f" (the paper's best{qualifier}: {min(published.test_errors)})"
        return line

    def _format_score_as_trained(self) -> str:
        train_args = abbreviate_settings(asdict(self._settings))["train_args"]
        assignments = ", ".join(f"{name}={value}" for name, value in train_args.items())
        score = self._format_score("test_error_as_trained")
        return f"{self._test_label} {self._metric.name} with {assignments}, as in training: {score}"

    def _format_objective(self) -> str:
        line = f"{self._test_label} objective: {self._format_value('test_objective')}"
        terms = [
            f"{name} {self._format_value(f'test_{name}')}"
            for name in self._settings.objective or ()
            if f"test_{name}" in self._summary
        ]
        return f"{line} ({', '.join(terms)})" if terms else line

    def _format_seed_statistics(self) -> Iterator[str]:
        sign = self._metric.sign
        mean = self._format_value("interquartile_mean", sign)
        low = self._format_value("interval_low", sign)
        high = self._format_value("interval_high", sign)
        if sign < 0:
            low, high = high, low
        yield f"Interquartile mean of {self._settings.runs} runs: {mean} (95% interval {low} to {high})"
        if self._summary["success_rate"] is not None:
            yield f"Success rate: {self._summary['success_rate']:.0%} reached {self._settings.success:g}"

    def _format_cost(self) -> str:
        line = "{generations:,} generations, {env_steps:,} env steps, {seconds:.1f} s".format(**self._summary)
        if self._has_several_seeds:
            return f"{line}, in all seeds together"
        return f"{line}, stopped early as solved" if self._summary["solved"] else line
