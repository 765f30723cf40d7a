"""Sensor names that contain the command line's separators."""

import numpy as np
import pandas as pd
import pytest

import mincog

from ..seeker_task import SPECIAL_MODALITY, SPECIAL_NAMES, SpecialNameSeeker

ENV_ID = "SpecialNames-v0"

mincog.register(ENV_ID, SpecialNameSeeker)


@pytest.fixture(scope="module")
def agent():
    genome_size = len(mincog.Agent(ENV_ID).genome)
    return mincog.Agent(ENV_ID, np.random.default_rng(0).uniform(-0.1, 0.1, genome_size))


@pytest.fixture(scope="module")
def agent_file(agent, tmp_path_factory):
    path = tmp_path_factory.mktemp("agent") / "agent.npz"
    agent.save(path)
    return path


@pytest.fixture(scope="module")
def intact_error(agent):
    return mincog.score(agent, trials=1).error[0]


def test_lesion_accepts_names_with_separators(cli, agent, agent_file):
    lesion_sets = [*([name] for name in SPECIAL_NAMES), ["a+b", "a@1"], [SPECIAL_MODALITY], ["a+b->N1"]]
    labels = ["+".join(names) for names in lesion_sets]
    cli("lesion", agent_file, "--trials", 2, "--out", ".", "--", *labels)
    table = pd.read_csv("lesions.csv")[1:]  # without the intact agent
    errors = dict(zip(table["lesion"].str.strip("'"), table["error"], strict=True))
    evaluator = mincog.Evaluator.of(agent)
    expected_errors = evaluator([agent.genome] * len(lesion_sets), 2, interventions=lesion_sets).error
    assert errors == pytest.approx(dict(zip(labels, expected_errors, strict=True)), rel=1e-6)


@pytest.mark.parametrize(
    ("flag", "suffix", "arguments"),
    [("clamp", "=1@2:5", (1, 2, 5)), ("stimulate", "=-1", (-1,)), ("freeze", "", ()), ("freeze", "@3:", (3,))],
)
@pytest.mark.parametrize("names", [SPECIAL_NAMES, [SPECIAL_MODALITY]])
def test_intervention_flag_accepts_names_with_separators(
    cli, agent, agent_file, intact_error, names, flag, suffix, arguments
):
    output = cli("eval", agent_file, "--trials", 1, *(f"--{flag}={name}{suffix}" for name in names))
    interventions = [getattr(mincog, flag)(name, *arguments) for name in names]
    expected_error = mincog.score(agent, trials=1, interventions=interventions).error[0]
    assert f"error {expected_error:.6g} " in output
    assert expected_error != intact_error


def test_flag_accepts_name_that_starts_with_dash(cli, agent_file):
    cli("information", agent_file, "--trials", 1, "--pair", "-a", "-hip", fails="position '-hip'")
