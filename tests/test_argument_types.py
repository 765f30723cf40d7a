"""The public functions accept arguments in the forms that users give, and name the cause if they reject one."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import mincog
from mincog import InputError
from mincog.envs.checks import Checked, setting
from mincog.train.cli.parsing import parse_value, parse_value_list

LEGGED_WALKER = "LeggedWalker-v0"


@pytest.mark.parametrize(
    ("env_id", "text", "expected"), [("Pendulum-v1", "2", [1]), (LEGGED_WALKER, "3,1,2", [2, 0, 1])]
)
def test_motor_numbers_are_accepted_from_a_flag(env_id, text, expected):
    assert mincog.Agent(env_id, None, "ctrnn", {"motors": parse_value(text)}).controller.motor_neurons == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [("1, 2.5,edge,[0,1],true", [1, 2.5, "edge", [0, 1], True]), ("-1:1:5", [-1, -0.5, 0, 0.5, 1])],
    ids=["list", "range"],
)
def test_varied_values_are_parsed_from_a_flag(text, expected):
    assert parse_value_list(text) == expected


def test_number_is_accepted_for_a_text_setting():
    @dataclass(frozen=True, kw_only=True)
    class Arguments(Checked):
        level: str = setting("1", "one of two levels", "1", "2")
        label: str = setting("", "any text")
        version: str = ""

    assert vars(Arguments(level=2, label=1.5, version=3)) == {"level": "2", "label": "1.5", "version": "3"}


def test_subcircuit_accepts_a_numpy_scalar_input():
    assert mincog.Subcircuit(mincog.load(LEGGED_WALKER), ["N1"], {"angle_L": np.float32(0.5)}).equilibria()


def test_lesion_rejects_held_without_a_sensor():
    with pytest.raises(InputError, match="no sensor is named"):
        mincog.lesion(LEGGED_WALKER, ["N1"], held=1)


@pytest.mark.parametrize("output_path", ["a/b/circuit.ns", "a/b/agent.npz"])
def test_convert_creates_the_output_directory(cli, output_path):
    cli("convert", LEGGED_WALKER, output_path)
    assert Path(output_path).is_file()


@pytest.fixture
def circuit_file(tmp_cwd):
    mincog.save_ns(mincog.load(LEGGED_WALKER), "circuit.ns")
    return "circuit.ns"


def test_load_ns_accepts_arrays_of_neuron_numbers(circuit_file):
    agent = mincog.load_ns(circuit_file, LEGGED_WALKER, sensors=1, motors=np.array([3, 1, 2]))
    assert agent.controller.motor_neurons == [2, 0, 1]


def test_load_ns_connects_each_sensor_to_its_neuron(circuit_file):
    input_weights = mincog.load_ns(circuit_file, sensors=(2, 1)).controller.values()["input"]
    assert input_weights[:, :2].tolist() == [[0, 1], [1, 0]]


def test_load_ns_rejects_invalid_sensors(circuit_file):
    with pytest.raises(InputError, match="sensors must be"):
        mincog.load_ns(circuit_file, sensors=(99, 99, 99))


@pytest.mark.parametrize(
    ("function_name", "arguments", "message"),
    [
        ("resume", [["a", "b"]], r"must be a path .* not \['a', 'b'\]"),
        ("evolve", [LEGGED_WALKER, __file__], "is a file; --out must be"),
        ("compare", ["run", 3], "out must be a path"),
        ("study", [LEGGED_WALKER, {"env_args": [{1: 2}]}], "each key of env_args"),
        ("evolve", [[LEGGED_WALKER, "VisualWalker-v0"]], "env must be one id"),
        ("Evaluator", [None], "env must be one id"),
        ("load", [LEGGED_WALKER, "1"], "generation must be a whole number"),
        ("Run", [None], "must be a path"),
        ("compare", [3], "each source of compare must be a path"),
        ("compare", [{"a": ["b", "c"]}], "each source of compare must be a path"),
        ("study", [LEGGED_WALKER, {1: [2]}], "each key of vary"),
        ("save_ns", [LEGGED_WALKER, "circuit.ns"], "source must be an agent"),
        ("save_urdf", [LEGGED_WALKER, "body.urdf"], "agent must be an agent"),
        ("load_ns", [None], "path must be a path"),
    ],
)
def test_wrong_type_names_the_cause(tmp_cwd, function_name, arguments, message):
    with pytest.raises(InputError, match=message):
        getattr(mincog, function_name)(*arguments)
