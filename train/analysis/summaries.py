"""The scores and settings of an agent or a run, with errors converted to the metric that users see."""

from dataclasses import asdict
from typing import Any

import pandas as pd

from ...agents.agent import Agent
from ..evaluation import engines
from ..evaluation.results import Metric
from ..storage.loading import list_finished_seeds
from ..storage.run_directory import Run
from ..storage.settings import abbreviate_settings
from .scoring import score
from .seed_statistics import SUMMED_FIELDS
from .tables import create_table

SEED_FIELD_SUFFIXES = ("seed", "_error", "_return", "_objective", "generations", "seconds")


def read_summary(run: Run, env_id: str) -> dict[str, Any]:
    """Return the summary of `run`, with its scores first and in its metric, and with its engine's title."""
    summary = run.summary
    metric = Metric.from_summary(summary)
    del summary["shown_as_return"]
    if summary["engine"]:
        summary["engine"] = engines.find_engine(env_id, summary["engine"]).title
    return _convert_errors(summary, metric)


def read_seed_statistics(run: Run, env_id: str) -> dict[str, Any]:
    """Return the summary of a `run` of several seeds, without totals and per-seed values. It is empty if unfinished."""
    if not run.is_finished:
        return {}
    omitted_names = (*SUMMED_FIELDS, "test_errors")
    return {name: value for name, value in read_summary(run, env_id).items() if name not in omitted_names}


def tabulate_seed_scores(run: Run, env_id: str) -> pd.DataFrame:
    """Return a row for each finished seed of `run`, with the fields whose names end in `SEED_FIELD_SUFFIXES`."""
    rows = [{"seed": member.settings.seed} | read_summary(member, env_id) for member in list_finished_seeds(run)]
    column_names = [name for name in rows[0] if name.endswith(SEED_FIELD_SUFFIXES)]
    return create_table({name: [row.get(name) for row in rows] for name in column_names})


def compute_test_summary(agent: Agent) -> dict[str, Any]:
    """Score `agent` on the test trials, on its task's fastest engine."""
    result = score(agent, **engines.get_fast_args(agent.env_id, agent.env_args))
    return _convert_errors({"test_error": result.error[0], "engine": result.engine}, Metric.from_env_id(agent.env_id))


def collect_settings(agent: Agent, run: Run | None) -> dict[str, Any]:
    """Return the settings of `run`, or without one the origin of `agent`. Long values are abbreviated."""
    if run:
        settings = asdict(run.settings)
    else:
        settings = {"env_args": agent.env_args} | _convert_errors(agent.origin, Metric.from_env_id(agent.env_id))
    settings["env_args"] = settings["env_args"] | agent.env_args  # the agent's include the evolved arguments
    return abbreviate_settings(settings)


def _convert_errors(values: dict[str, Any], metric: Metric) -> dict[str, Any]:
    """Return `values` with its `*_error` entries first, renamed and signed as `metric`."""
    scores = {}
    other_values = {}
    for name, value in values.items():
        if name.endswith("_error"):
            scores[name.removesuffix("error") + metric.name] = None if value is None else metric.sign * value
        else:
            other_values[name] = value
    return scores | other_values
