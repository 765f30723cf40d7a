"""`mincog.analyze`: every figure that applies to an agent's task and controller."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...agents.agent import Agent
from ...envs.checks import InputError
from ...envs.core.trials import Trials
from ...envs.figures import FinalPositions, Footfalls, Memory, Plot
from ...envs.task import Task
from ..analysis.dynamics import SubcircuitSystem
from ..analysis.evaluators import create_fast_evaluator, create_fast_evaluators, select_example_trials
from ..analysis.members import Member, get_members
from ..analysis.subcircuits import create_subcircuits, get_input_values, select_varied_input
from ..evaluation.evaluator import Evaluator
from ..evaluation.results import Recording, Result
from ..storage.loading import AgentSource, load, load_ensemble
from .behaviour import report_custom_figure, report_final_positions, report_footfalls, report_trajectories
from .ensembles import report_seed_attractors, report_seed_behaviour, report_seed_connections, report_seed_memory
from .findings import Findings
from .neurons import report_circuit, report_memory, report_traces
from .subcircuit import report_bifurcations, report_phase_portrait

MAX_TRIALS = 64


def analyze(
    source: AgentSource,
    out: str | Path | None = None,
    trials: Trials | None = None,
    subcircuit: Sequence[str] = (),
    inputs: Mapping[str, float] | None = None,
    vary: str | None = None,
    **env_args: Any,
) -> Findings:
    """Plot an agent's trajectories, its traces in the middle trial, its circuit and dynamics, and its task's figures.

    Each member of a team has its own circuit and dynamics, and names are those of lesions, such as `prey.N1`. For a
    run with several seeds, the best seed is analysed, and then all seeds are compared.

    Args:
        source: An agent, its file, a run or its directory, a result of `load_all`, or a task's id for its champion.
        out: The directory in which to write the tables as CSV and the figures as PNG. With None, nothing is written.
        trials: The trials to plot, at most 64, in any form that `Evaluator` takes. By default, the env's example set.
        subcircuit: The neurons whose dynamics are analysed; by default, the first two motor neurons. A controller
            other than a standard CTRNN has its dynamics analysed only if `subcircuit`, `inputs` or `vary` is set.
        inputs: Constant values of sensors, or of neurons outside `subcircuit`, by name. All others are 0.
        vary: The input to vary in the bifurcation diagram. By default, the sensor that affects `subcircuit` most.
        **env_args: Env arguments that override the agent's.

    Returns:
        The tables, the figures and the summary.

    Raises:
        InputError: If `source` cannot be loaded, there are more than 64 trials, a name is unknown, or dynamics are
            requested of a controller without state.
    """
    agent = load(source)
    evaluator = create_fast_evaluator(agent, env_args)
    subcircuits = create_subcircuits(evaluator.controller, subcircuit, inputs or {}, vary)
    if trials is None:
        trials = select_example_trials(evaluator, MAX_TRIALS)
    _check_trial_count(evaluator, trials)

    findings = Findings()
    for system in subcircuits:
        findings |= _add_member_suffix(_report_dynamics(evaluator.task, system, vary), system.member)
    findings |= _report_agent(evaluator, agent.genome, trials)
    if ensemble := load_ensemble(source):
        findings |= _report_seeds(ensemble.agents, env_args, trials, subcircuits)
    return findings.save(out)


def _check_trial_count(evaluator: Evaluator, trials: Trials) -> None:
    trial_count = len(evaluator.resolve_trials(trials)["seed"])
    if trial_count > MAX_TRIALS:
        raise InputError(
            f"at most {MAX_TRIALS} trials can be plotted, not {trial_count:,}; "
            "`mincog eval --out` writes the outcomes of more"
        )


def _add_member_suffix(findings: Findings, member: Member) -> Findings:
    """Return `findings` with `member.file_suffix` appended to the name of each table and figure."""
    tables = {name + member.file_suffix: table for name, table in findings.tables.items()}
    figures = {name + member.file_suffix: figure for name, figure in findings.figures.items()}
    return replace(findings, tables=tables, figures=figures)


def _report_dynamics(task: Task[Any] | None, system: SubcircuitSystem, vary: str | None) -> Findings:
    """Report the phase portrait of `system`, and its bifurcations if any input affects it."""
    findings = report_phase_portrait(system, {})
    if input_name := select_varied_input(system, vary):
        findings |= report_bifurcations(system, input_name, get_input_values(task, system, input_name))
    return findings


def _report_agent(evaluator: Evaluator, genome: np.ndarray, trials: Trials) -> Findings:
    """Report the trajectories in `trials`, the traces in the middle trial, the circuits and the task's figures."""
    result = evaluator(genome, trials, record=True)
    episode = result.get_recording().episode(0, len(result.trials["seed"]) // 2)
    findings = report_trajectories(evaluator.task, result, dynamics=evaluator.adapter.dynamics)
    findings |= report_traces(evaluator.task, evaluator.controller, episode)
    for member in get_members(evaluator.controller):
        findings |= _add_member_suffix(report_circuit(member), member)
    return findings | _report_task_figures(evaluator, genome, result, episode)


def _report_task_figures(evaluator: Evaluator, genome: np.ndarray, result: Result, episode: Recording) -> Findings:
    """Report each of `Task.figures`, apart from a `Ground`, which is part of the trajectories' figure."""
    findings = Findings()
    task = evaluator.task
    if task is None:
        return findings
    for spec in task.figures():
        match spec:
            case FinalPositions():
                findings |= report_final_positions(spec, evaluator, {"actual": genome})
            case Footfalls():
                findings |= report_footfalls(spec, task, episode)
            case Memory() if evaluator.controller.neurons:
                findings |= report_memory(spec, evaluator, genome)
            case Plot():
                findings |= report_custom_figure(spec, evaluator(genome, spec.trials) if spec.trials else result)
    return findings


def _report_seeds(
    agents: Mapping[int, Agent], env_args: dict[str, Any], trials: Trials, subcircuits: Sequence[SubcircuitSystem]
) -> Findings:
    """Compare the behaviour, the connections, the attractors and the memory of each seed's agent."""
    evaluators = create_fast_evaluators(agents, env_args)
    findings = report_seed_behaviour(agents, evaluators, trials) | report_seed_connections(agents)
    if subcircuits:
        findings |= report_seed_attractors(agents, subcircuits)
    task = next(iter(evaluators.values())).task
    for spec in task.figures() if task else ():
        if isinstance(spec, Memory):
            findings |= report_seed_memory(spec, agents, evaluators)
    return findings
