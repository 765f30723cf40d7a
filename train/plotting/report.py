"""The content of a report page: its captions, images and tables."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from ...agents.controller import Controller
from ..analysis.members import get_members
from ..analysis.tables import create_table
from .page import EmbeddedImage, render_page
from .style import render_png

CIRCUIT_HEADING = "Circuit and dynamics"
TASK_FIGURES_HEADING = "The task's own figures"
REPLAY_CAPTION = "The champion."
COMPARISON_CAPTIONS = {
    "scores": "Each run's test score, and each condition's median with its 95% interval.",
    "curves": "Each condition's median and quartiles, against env steps.",
}
CAPTIONS_BY_HEADING = {
    "Evolution": {"curves": "The score in each generation."},
    "Behaviour": {
        "trajectories": "The agent's path in each trial.",
        "final-positions": "Where the agent ends, against where it should.",
        "footfalls": "The gait.",
    },
    "Lesions": {"lesions": "The score after each lesion."},
    CIRCUIT_HEADING: {
        "circuit": "The connections.",
        "traces": "The sensors' readings and the neurons' outputs through one trial.",
        "phase-portrait": "Two motor neurons on their own, without input.",
        "bifurcations": "Their equilibria and cycles, as their strongest input changes.",
        "memory": "How well the distance still to go can be read from the neurons after blinding.",
    },
    "All the seeds": {
        "seeds-trajectories": "Their paths in the same trials.",
        "seeds-lesions": "The effect of each lesion in each seed.",
        "seeds-memory": "How well the distance still to go can be read from each.",
    },
}


@dataclass(frozen=True)
class StudySection:
    varied_table: pd.DataFrame
    images: list[EmbeddedImage]
    comparison_tables: list[pd.DataFrame]
    sentences: list[str]
    best_label: str


@dataclass(frozen=True)
class AgentSection:
    seed_description: str | None  # how the agent was selected, if its run has several seeds
    replay: EmbeddedImage | None  # None if the env cannot be rendered
    score_tables: list[pd.DataFrame]
    images_by_heading: dict[str, list[EmbeddedImage]]
    sentences: list[str]
    settings_table: pd.DataFrame


def render_report(title: str, study: StudySection | None, agent: AgentSection) -> str:
    return render_page("report.html.jinja", title, study=study, agent=agent)


def embed_figures(figures: Mapping[str, Figure], captions: Mapping[str, str]) -> list[EmbeddedImage]:
    """Render those of `figures` that have a caption, in the order of `captions`."""
    return [
        EmbeddedImage(render_png(figures[name]), "png", caption)
        for name, caption in captions.items()
        if name in figures
    ]


def embed_agent_figures(
    figures: Mapping[str, Figure], task_captions: Mapping[str, str], controller: Controller
) -> dict[str, list[EmbeddedImage]]:
    """Render an agent's `figures`, by heading. `task_captions` are those of the figures that its task defines."""
    captions_by_heading = CAPTIONS_BY_HEADING | {CIRCUIT_HEADING: _get_circuit_captions(controller)}
    standard_names = {name for captions in captions_by_heading.values() for name in captions}
    captions_by_heading[TASK_FIGURES_HEADING] = {
        name: caption for name, caption in task_captions.items() if name not in standard_names
    }
    return {heading: embed_figures(figures, captions) for heading, captions in captions_by_heading.items()}


def _get_circuit_captions(controller: Controller) -> dict[str, str]:
    """Return the captions under `CIRCUIT_HEADING`, with one for each member's figure if `controller` is a team."""
    named_members = [member for member in get_members(controller) if member.agent_name]
    captions = {}
    for name, caption in CAPTIONS_BY_HEADING[CIRCUIT_HEADING].items():
        captions[name] = caption
        for member in named_members:
            captions[name + member.file_suffix] = f"{member.agent_name}: {caption}"
    return captions


def format_name_value_table(name_header: str, values: Mapping[str, Any]) -> pd.DataFrame:
    """Return a table with a row for each of `values` that is neither None nor an empty list or dict."""
    displayed_values = {
        _format_field_name(name): value
        for name, value in values.items()
        if value is not None and str(value) not in ("{}", "[]")
    }
    return create_table({name_header: list(displayed_values), "value": list(displayed_values.values())})


def format_seed_tables(seed_scores: pd.DataFrame, statistics: Mapping[str, Any]) -> list[pd.DataFrame]:
    """Return the score tables of a run of several seeds. The scores among `statistics` are labelled as medians."""
    labelled_statistics = {
        f"median {name}" if name.startswith(("train_", "test_")) else name: value for name, value in statistics.items()
    }
    return [seed_scores.rename(columns=_format_field_name), format_name_value_table("all seeds", labelled_statistics)]


def _format_field_name(name: str) -> str:
    return name.replace("_", " ")
