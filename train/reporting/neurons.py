"""The findings about a controller's neurons: their traces, what they encode, and their connections."""

from typing import Any

import numpy as np
import pandas as pd

from ...agents.circuits.circuit import Circuit
from ...agents.controller import Controller
from ...envs.figures import Memory
from ...envs.task import Task
from ..analysis.circuit_graph import build_circuit_graph, tabulate_connections, tabulate_neurons
from ..analysis.members import Member
from ..analysis.memory import decode_memory
from ..analysis.traces import get_traces, tabulate_traces
from ..evaluation.evaluator import Evaluator
from ..evaluation.results import Recording
from ..plotting.circuit_diagram import plot_circuit
from ..plotting.memory import describe_memory, plot_memory
from ..plotting.traces import plot_traces
from .findings import Findings


def report_traces(task: Task[Any] | None, controller: Controller, episode: Recording) -> Findings:
    """Return the table and the figure "traces", and the table "events" if any of the task's events occurs."""
    traces = get_traces(task, controller, episode)
    tables = {"traces": tabulate_traces(traces)}
    if traces.event_onsets:
        tables["events"] = pd.DataFrame(list(traces.event_onsets.items()), columns=["event", "step"])
    return Findings(tables, {"traces": plot_traces(traces)})


def report_memory(spec: Memory, evaluator: Evaluator, genome: np.ndarray) -> Findings:
    """Return the table and the figure "memory", and the table "memory-by-moment", if there is a blind period."""
    decoding = decode_memory(spec, evaluator, genome)
    if decoding is None:
        return Findings(summary=[describe_memory(decoding)])
    tables = {
        "memory": pd.DataFrame(list(decoding.overall_r2.items()), columns=["reader", "r2"]),
        "memory-by-moment": decoding.r2_by_delay,
    }
    return Findings(tables, {"memory": plot_memory(decoding)}, [describe_memory(decoding)])


def report_circuit(member: Member) -> Findings:
    """Return the table and the figure "circuit", and the table "neurons", if `member` has a built-in circuit."""
    circuit = member.controller
    if not isinstance(circuit, Circuit):
        return Findings()
    graph = build_circuit_graph(circuit)
    tables = {"circuit": tabulate_connections(graph.connections, member), "neurons": tabulate_neurons(circuit, member)}
    return Findings(tables, {"circuit": plot_circuit(graph, member.agent_name)})
