"""A run's TensorBoard events."""

import json
import textwrap
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from tensorboard.compat.proto import event_pb2, summary_pb2
from tensorboard.plugins.hparams import summary_v2 as hparams
from tensorboard.summary.writer.record_writer import RecordWriter
from torch.utils.tensorboard import summary

from ..evaluation.results import Metric
from .settings import Settings, abbreviate_settings

# Of the history's columns that are not named SUBJECT_QUANTITY. None means that a column is not logged.
TAGS_BY_COLUMN = {
    "generation": None,
    "seconds": None,
    "diversity": "search/diversity",
    "non_finite": "search/non_finite",
    "restarts": "search/restarts",
    "searches": "search/searches",
    "env_steps": "speed/env_steps",
    "steps_per_second": "speed/steps_per_second",
}
HISTOGRAM_BINS = np.linspace(-1, 1, 41)


class TensorBoardLogger:
    """Writes events in the calling thread, since `SummaryWriter`'s thread would compete with rollouts for the GIL.

    Args:
        directory: The run's directory, in which a new event file is created.
        settings: The run's settings.
        generation_count: The number of generations that earlier event files hold.
        metric: How errors are reported.
    """

    def __init__(self, directory: Path, settings: Settings, generation_count: int, metric: Metric) -> None:
        self._generation_count = generation_count
        self._metric = metric
        self._records: Any = RecordWriter((directory / f"events.out.tfevents.{time.time_ns()}").open("xb"))
        self._write_event(step=0, file_version="brain.Event:2")
        next_generation = generation_count + 1
        # A killed run may have logged generations that its checkpoint lacks. This tells TensorBoard to drop them.
        self._write_event(next_generation, session_log={"status": event_pb2.SessionLog.START})
        displayed_settings = abbreviate_settings(asdict(settings))
        markdown_code_block = textwrap.indent(json.dumps(displayed_settings, indent=1), "    ") + "\n"
        self._write_event(next_generation, summary=summary.text("settings", markdown_code_block))
        self._write_event(next_generation, summary=_build_hparams_summary(displayed_settings))

    def log_history(self, history: dict[str, list[float]], population: np.ndarray) -> None:
        """Write an event for each new generation of `history`, and a histogram of the genes of `population`."""
        seconds = history["seconds"]
        start_time = time.time() - seconds[-1]
        for index in range(self._generation_count, len(seconds)):
            scalars = self._build_scalar_summary({name: column[index] for name, column in history.items()})
            self._write_event(index + 1, wall_time=start_time + seconds[index], summary=scalars)
        self._generation_count = len(seconds)
        genes = population[np.isfinite(population)]
        if len(genes):
            self._write_event(self._generation_count, summary=summary.histogram("genes", genes, HISTOGRAM_BINS))
        self._records.flush()

    def log_test_scores(self, run_summary: dict[str, Any]) -> None:
        scores = {f"champion_{name}": value for name, value in run_summary.items() if name.startswith("test_")}
        self._write_event(self._generation_count, summary=self._build_scalar_summary(scores))

    def log_image(self, tag: str, image: np.ndarray) -> None:
        """Write `image`, which has shape (height, width, 3)."""
        self._write_event(self._generation_count, summary=summary.image(tag, image, dataformats="HWC"))

    def close(self) -> None:
        self._records.close()

    def _write_event(self, step: int, wall_time: float | None = None, **content: Any) -> None:
        event = event_pb2.Event(wall_time=wall_time or time.time(), step=step, **content)
        self._records.write(event.SerializeToString())

    def _build_scalar_summary(self, row: dict[str, float]) -> Any:
        values_by_tag = {}
        for column, value in row.items():
            tag, sign = self._get_tag_and_sign(column)
            if tag and np.isfinite(value):
                values_by_tag[tag] = sign * value
        return summary_pb2.Summary(value=[{"tag": tag, "simple_value": value} for tag, value in values_by_tag.items()])

    def _get_tag_and_sign(self, column: str) -> tuple[str | None, int]:
        """The tag of `best_effort` is effort/best, and that of `champion_effort` is champion/effort."""
        if column in TAGS_BY_COLUMN:
            return TAGS_BY_COLUMN[column], 1
        subject, _, quantity = column.partition("_")
        sign = 1
        if quantity.removesuffix("_as_trained").endswith("error"):
            quantity = quantity.replace("error", self._metric.name)
            sign = self._metric.sign
        tag = f"{subject}/{quantity}" if subject == "champion" else f"{quantity}/{subject}"
        return tag, sign


def _build_hparams_summary(settings: dict[str, Any]) -> Any:
    """TensorBoard infers the columns and their types from these summaries.

    A study writes no experiment summary, since TensorBoard would apply the first one to the whole log directory.
    """
    hyperparameters: dict[str, Any] = {}
    for name, value in settings.items():
        hyperparameters |= _flatten_hyperparameter(name, value)
    # With an empty id each run is a row, named by its directory. The default id averages runs with equal settings.
    return hparams.hparams_pb(hyperparameters, trial_id="")


def _flatten_hyperparameter(name: str, value: Any) -> dict[str, Any]:
    """Give each entry of a table, and each end of a range, a column of its own, so that numbers stay numbers."""
    if value is None:
        return {}
    if isinstance(value, list) and len(value) == 2:
        value = dict(enumerate(value))
    if not isinstance(value, dict):
        return {name: value if isinstance(value, int | float | str) else str(value)}
    columns: dict[str, Any] = {}
    for key, entry in value.items():
        columns |= _flatten_hyperparameter(f"{name}.{key}", entry)
    return columns
