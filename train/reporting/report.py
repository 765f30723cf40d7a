"""`mincog.report`."""

import tempfile
from pathlib import Path

import pandas as pd

from ...agents.agent import Agent
from ...agents.files.storage import write_atomically
from ...envs.checks import InputError
from ..analysis import summaries
from ..analysis.comparison import Comparison, compare_conditions
from ..analysis.conditions import group_runs
from ..evaluation import engines
from ..evaluation.results import Metric
from ..plotting.comparison import MAX_DISPLAYED_PAIRS
from ..plotting.page import EmbeddedImage
from ..plotting.report import (
    COMPARISON_CAPTIONS,
    REPLAY_CAPTION,
    AgentSection,
    StudySection,
    embed_agent_figures,
    embed_figures,
    format_name_value_table,
    format_seed_tables,
    render_report,
)
from ..storage.loading import AgentSource, find_run_directory, load, load_ensemble, select_best_seed
from ..storage.run_directory import Run
from ..storage.study_directory import Study
from .behaviour import report_learning_curves
from .comparison import render_comparison
from .findings import Findings
from .lesions import lesion
from .overview import analyze
from .replay import replay

REPLAY_FRAME_COUNT = 75  # per trial


def report(
    source: AgentSource | Study, out: str | Path, controller: str | None = None, env: str | None = None
) -> Findings:
    """Write a self-contained HTML page with an agent's scores, learning curves, replay, lesions and dynamics.

    Of a run of several seeds, the best seed on validation is analysed. A study's page compares its conditions, and
    then analyses the condition with the best median test score.

    Args:
        source: An agent or a source that `load` accepts, or a study or its directory.
        out: The path of the HTML file. Missing directories are created.
        controller: The agent's network as "module:Class", if it is user-defined.
        env: The agent's env as "module:Id-v0", if it is user-defined.

    Returns:
        The page's tables, figures and text. Those of a study's comparison have names that start with "study-".

    Raises:
        InputError: If `source` cannot be loaded, or is a study or a run of several seeds of which none has finished.
    """
    findings = Findings()
    study_section = None
    directory = getattr(source, "folder", source)
    if isinstance(directory, str | Path) and (study := Study(directory)).file.exists():
        comparison = compare_conditions(group_runs(study), "test_error")
        comparison_findings = render_comparison(comparison)
        study_section = _build_study_section(study, comparison, comparison_findings)
        findings = comparison_findings.add_prefix("study-")
        source = comparison.rank_conditions()[0].source_run
    elif isinstance(source, Study):
        source = source.folder

    run = find_run_directory(source)
    seed_run, seed_description = select_best_seed(run) if run and run.settings.runs > 1 else (run, None)
    agent = load(seed_run or source, controller=controller, env=env)
    ensemble = load_ensemble(run, controller=controller, env=env)
    agent_findings = analyze(ensemble or agent) | lesion(ensemble or seed_run or agent, controller=controller, env=env)
    if run:
        agent_findings |= report_learning_curves(run, Metric.from_env_id(agent.env_id))
    agent_section = _build_agent_section(agent, run, seed_description, agent_findings)

    source_name = Path(str(directory)).resolve().name if run else agent.controller.name
    page = render_report(f"{agent.env_id}: {source_name}", study_section, agent_section)
    Path(out).parent.mkdir(parents=True, exist_ok=True)
    write_atomically(Path(out), page)
    return findings | agent_findings


def _build_study_section(study: Study, comparison: Comparison, findings: Findings) -> StudySection:
    tables = [comparison.score_table]
    if not comparison.pair_table.empty:
        tables.append(comparison.pair_table.head(MAX_DISPLAYED_PAIRS))
    return StudySection(
        varied_table=format_name_value_table("varied", study.vary),
        images=embed_figures(findings.figures, COMPARISON_CAPTIONS),
        comparison_tables=tables,
        sentences=findings.sentences[1:],  # the first is the title of the printed score table
        best_label=comparison.rank_conditions()[0].label,
    )


def _build_agent_section(
    agent: Agent, run: Run | None, seed_description: str | None, findings: Findings
) -> AgentSection:
    return AgentSection(
        seed_description=seed_description,
        replay=_embed_replay(agent),
        score_tables=_build_score_tables(agent, run),
        images_by_heading=embed_agent_figures(findings.figures, findings.captions, agent.controller),
        sentences=findings.sentences,
        settings_table=format_name_value_table("setting", summaries.collect_settings(agent, run)),
    )


def _embed_replay(agent: Agent) -> EmbeddedImage | None:
    engine_args = engines.get_fast_args(agent.env_id, agent.env_args)
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "replay.gif")
        try:
            replay(agent, path, frames=REPLAY_FRAME_COUNT, **engine_args)
        except InputError:  # the env cannot be rendered
            return None
        return EmbeddedImage(path.read_bytes(), "gif", REPLAY_CAPTION)


def _build_score_tables(agent: Agent, run: Run | None) -> list[pd.DataFrame]:
    if run and run.settings.runs > 1:
        seed_scores = summaries.tabulate_seed_scores(run, agent.env_id)
        return format_seed_tables(seed_scores, summaries.read_seed_statistics(run, agent.env_id))
    if run and run.is_finished:
        return [format_name_value_table("score", summaries.read_summary(run, agent.env_id))]
    return [format_name_value_table("score", summaries.compute_test_summary(agent))]
