"""A built-in circuit as a graph of sensors, neurons and motors, and as tables."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

import pandas as pd

from ...agents.circuits.circuit import Circuit
from .members import Member


class Role(StrEnum):
    SENSOR = "sensor"
    NEURON = "neuron"
    MOTOR = "motor"


class Node(NamedTuple):
    role: Role  # a sensor and a motor may have the same name
    name: str


class Connection(NamedTuple):
    source: Node
    target: Node
    table_name: str
    weight: float


class CircuitGraph(NamedTuple):
    layers: list[list[Node]]  # the diagram's rows from the top, without the sensors whose weights are all 0
    connections: list[Connection]
    motors_by_neuron: dict[str, list[str]]  # the motors that each motor neuron drives


def build_circuit_graph(circuit: Circuit) -> CircuitGraph:
    connections = _get_connections(circuit)
    motors_by_neuron: dict[str, list[str]] = {}
    for index, motor in zip(getattr(circuit, "motor_neurons", ()), circuit.ports.motors, strict=False):
        motors_by_neuron.setdefault(circuit.neurons[index], []).append(motor)
    return CircuitGraph(_get_layers(circuit, connections), connections, motors_by_neuron)


def tabulate_connections(connections: Sequence[Connection], member: Member) -> pd.DataFrame:
    """Return a row for each of `connections`, with names that are qualified for `member`."""
    rows = [
        (member.qualify_name(source.name), member.qualify_name(target.name), table_name, weight)
        for source, target, table_name, weight in connections
    ]
    return pd.DataFrame(rows, columns=["source", "target", "table", "weight"])


def tabulate_neurons(circuit: Circuit, member: Member) -> pd.DataFrame:
    """Return a row for each neuron, with its name qualified for `member`, and its parameters, such as the bias."""
    values = circuit.values()
    neuron_table = pd.DataFrame({"neuron": [member.qualify_name(name) for name in circuit.neurons]})
    for name, table in circuit.wiring.tables.items():
        if table.targets == circuit.neurons and not table.sources:
            neuron_table[name] = values[name].detach().numpy()
    return neuron_table


def _get_connections(circuit: Circuit) -> list[Connection]:
    values = {name: table.detach().numpy() for name, table in circuit.values().items()}
    connections = []
    for (source_name, target_name), entries in circuit.wiring.get_connections().items():
        for table_name, index in entries:
            table = circuit.wiring.tables[table_name]
            source = Node(_get_role(circuit, table.sources, Role.SENSOR), source_name)
            target = Node(_get_role(circuit, table.targets, Role.MOTOR), target_name)
            connections.append(Connection(source, target, table_name, float(values[table_name][index])))
    return connections


def _get_layers(circuit: Circuit, connections: Sequence[Connection]) -> list[list[Node]]:
    connected_sources = {connection.source for connection in connections if connection.weight}
    layers = []
    for depth, names in enumerate(circuit.get_diagram_rows()):
        is_motor_row = depth > 0 and names == circuit.ports.motors
        role = _get_role(circuit, names, Role.MOTOR if is_motor_row else Role.SENSOR)
        nodes = [Node(role, name) for name in names]
        if role == Role.SENSOR:
            nodes = [node for node in nodes if node in connected_sources]
        if nodes:
            layers.append(nodes)
    return layers


def _get_role(circuit: Circuit, names: Sequence[str], default_role: Role) -> Role:
    """Return `Role.NEURON` if all of `names` are neurons, and otherwise `default_role`."""
    return Role.NEURON if set(names).issubset(circuit.neurons) else default_role
