"""Conversion between agents and other formats: Beer's .ns circuits, and URDF."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..envs.checks import InputError, check_number, check_path
from ..envs.core.registry import find_spec, find_task
from ..envs.leg import DT
from .agent import Agent
from .circuits.ctrnn import CTRNN, INITIAL_STATE_LIMIT, BaseCTRNN, is_standard_ctrnn
from .controller import MAX_GENES, Controller, to_numpy
from .files import storage
from .files.ns import MAX_FILE_SIZE, WIRING_FILE_TYPE, get_wiring_path, read_tables, write_tables
from .multi_agent import get_first_member
from .ports import Ports
from .registry import build_controller


def _compute_limit(*arrays: np.ndarray) -> float:
    """Return the smallest power of two, at least 1, that bounds `arrays` in magnitude. Scaling by it is exact."""
    max_magnitude = max(1, *(np.abs(array).max() for array in arrays))
    return float(2 ** math.ceil(math.log2(max_magnitude)))


def _list_neuron_numbers(name: str, numbers: Any) -> list[int]:
    """Return `numbers`, which is one integer or a sequence or array of them, as a list."""
    return [check_number(f"each of {name}", number, 0, MAX_GENES, int) for number in np.ravel(numbers).tolist()]


def _check_agent(name: str, value: Any, allowed_types: tuple[type, ...]) -> None:
    if not isinstance(value, allowed_types):
        raise InputError(f"{name} must be an agent, not {value!r}; mincog.load opens a run, a file or a task's id")


def _build_standalone_ports(neuron_count: int) -> Ports:
    """Return the ports of a circuit without an env: one input and one output per neuron."""
    neuron_numbers = range(1, neuron_count + 1)
    return Ports(
        sensors=tuple(f"in{number}" for number in neuron_numbers),
        modalities=("input",) * neuron_count,
        motors=tuple(f"out{number}" for number in neuron_numbers),
        observation_shape=(neuron_count,),
        action_shape=(neuron_count,),
        low=(-1,) * neuron_count,
        high=(1,) * neuron_count,
    )


def _build_input_table(target_numbers: list[int], sensor_count: int, neuron_count: int) -> np.ndarray:
    """Return input weights of shape (sensors, neurons): 1 from sensor i to neuron number `target_numbers[i]`."""
    neuron_numbers = range(1, neuron_count + 1)
    if len(target_numbers) > sensor_count or not set(target_numbers) <= {0, *neuron_numbers}:
        raise InputError(
            f"sensors must be at most {sensor_count} numbers from 0 to {neuron_count}, not {target_numbers}"
        )
    padding = [0] * (sensor_count - len(target_numbers))
    return np.equal.outer(target_numbers + padding, neuron_numbers).astype(float)


def load_ns(
    path: str | Path, env: str | None = None, sensors: Sequence[int] = (), motors: Sequence[int] = (), **env_args: Any
) -> Agent | CTRNN:
    """Read a CTRNN from a file in Beer's .ns format.

    For an agent, `save_ns` also writes NAME.ns.json, which makes `env`, `sensors` and `motors` optional. `env` and
    `sensors` override that file, and if `motors` is specified, it is not read.

    Args:
        path: The .ns file.
        env: The id of the agent's env.
        sensors: For each of the env's sensors in order, the number of the neuron that it feeds with weight 1. Neurons
            are numbered from 1, and 0 leaves a sensor unconnected.
        motors: For each of the env's motors in order, the number of the neuron that drives it.
        **env_args: Keyword arguments of the env.

    Returns:
        An agent. Without an env, a CTRNN with one input and one output (2 × the neuron's output - 1) per neuron.

    Raises:
        InputError: If a file is invalid, or `sensors` or `motors` do not fit the circuit and the env.
    """
    path = check_path("path", path)
    sensors = _list_neuron_numbers("sensors", sensors)
    motors = _list_neuron_numbers("motors", motors)
    tables = read_tables(path)
    neuron_count = len(tables["tau"])
    initial_state_limit = INITIAL_STATE_LIMIT

    wiring_path = get_wiring_path(path)
    if not motors and wiring_path.exists():
        with storage.translate_read_errors(wiring_path, WIRING_FILE_TYPE):
            wiring = storage.load_json(wiring_path, WIRING_FILE_TYPE, MAX_FILE_SIZE)
            if ":" in wiring["env"]:
                raise InputError("its env id names a module")
            env = env or wiring["env"]
            env_args = wiring["env_args"] | env_args
            motors = wiring["motors"]
            initial_state_limit = wiring.get("start", INITIAL_STATE_LIMIT)
            if not sensors:
                tables["input"] = np.array(wiring["input"], float).reshape(-1, neuron_count)
    if not env and (len(sensors) or len(motors) or env_args):
        raise InputError("sensors, motors and env arguments need an env")
    if env and not motors:
        raise InputError("an .ns file does not specify which neurons drive the motors: give their numbers as motors")

    ports = Ports.from_env(env, env_args) if env else _build_standalone_ports(neuron_count)
    if "input" not in tables:
        target_numbers = list(sensors if env else range(1, neuron_count + 1))
        tables["input"] = _build_input_table(target_numbers, len(ports.sensors), neuron_count)
    if len(tables["input"]) != len(ports.sensors):
        raise InputError(f"{wiring_path} is for {len(tables['input'])} sensors, not {len(ports.sensors)}")

    controller_args = {
        "neurons": neuron_count,
        "motors": " ".join(map(str, motors)) if env else "",
        "max_gain": _compute_limit(tables["gain"]),
        "min_tau": DT,
        "max_tau": _compute_limit(tables["tau"]),
        "start": initial_state_limit,
        "weight_limit": _compute_limit(tables["bias"], tables["weight"], tables["input"]),
    }
    controller = build_controller("ctrnn", ports, controller_args)
    circuit = get_first_member(controller)
    assert isinstance(circuit, CTRNN)
    for name, values in tables.items():
        circuit.set_table_entries(name, ..., values)
    return Agent(find_spec(env).id, None, controller, **env_args) if env else circuit


def save_ns(source: Agent | BaseCTRNN, path: str | Path) -> None:
    """Write a CTRNN as a file in Beer's .ns format.

    For an agent, also write NAME.ns.json, with the neurons' names, the sensors' weights and the motor neurons.

    Args:
        source: An agent or a CTRNN.
        path: The file to write. Missing parent directories are created.

    Raises:
        InputError: If the controller is not a single agent's CTRNN with the standard equations.
    """
    _check_agent("source", source, (Agent, Controller))
    path = check_path("path", path)
    circuit = source.controller if isinstance(source, Agent) else source
    if not is_standard_ctrnn(circuit):
        raise InputError("only one agent's plain CTRNN can be written as an .ns file")
    tables = {name: to_numpy(table) for name, table in circuit.values().items()}
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(source, Agent):
        wiring = {
            "env": source.env_id,
            "env_args": source.env_args,
            "neurons": circuit.neurons,
            "start": circuit.initial_state_limit,
            "sensors": circuit.ports.sensors,
            "motors": [index + 1 for index in circuit.motor_neurons],
            "input": tables["input"],
        }
        storage.save_json(get_wiring_path(path), WIRING_FILE_TYPE, wiring)
    write_tables(path, tables)


def save_urdf(agent: Agent, path: str | Path) -> list[Path]:
    """Write an agent's body, with the dimensions in its `env_args`, as a URDF file.

    Args:
        agent: The agent.
        path: The file to write. Any meshes are written to the same directory.

    Returns:
        The paths of the files written.

    Raises:
        InputError: If the task has no body, or a mesh would overwrite a file with other content.
    """
    _check_agent("agent", agent, (Agent,))
    path = check_path("path", path)
    task = find_task(agent.env_id, agent.env_args)
    contents = task.body_files(path.name) if task else {}
    if not contents:
        raise InputError(f"{agent.env_id} has no body to write as URDF")
    for mesh_name in contents.keys() - {path.name}:
        mesh_path = path.with_name(mesh_name)
        if mesh_path.exists() and mesh_path.read_bytes() != contents[mesh_name]:
            raise InputError(f"{mesh_path} exists already, and a mesh would overwrite it")
    path.parent.mkdir(parents=True, exist_ok=True)
    for name, content in contents.items():
        storage.write_atomically(path.with_name(name), content)
    return [path.with_name(name) for name in contents]
