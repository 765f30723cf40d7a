"""Which runs `compare` pools into one condition."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

import mincog
from mincog import InputError, Run
from mincog.train.analysis.conditions import group_runs
from mincog.train.plotting.comparison import describe_grouping

LEGGED_WALKER = "LeggedWalker-v0"
SHORT_RUN = {"generations": 1, "population": 4, "validation_trials": 2, "quiet": True, "threads": 1}
OUTPUT_GAIN = 1
EFFORT_WEIGHT = 1


class ScaledLinear(torch.nn.Linear):
    def forward(self, observation):
        return OUTPUT_GAIN * super().forward(observation)


def penalise_effort(outcomes):
    return outcomes["error"] + EFFORT_WEIGHT * outcomes["effort"]


@pytest.fixture(scope="module")
def two_seed_run(tmp_path_factory):
    return mincog.evolve(LEGGED_WALKER, tmp_path_factory.mktemp("run"), runs=2, controller=ScaledLinear, **SHORT_RUN)


@pytest.fixture
def run(two_seed_run, tmp_cwd):
    return Run(shutil.copytree(two_seed_run, "run"))


def get_seeds_by_label(sources):
    conditions = group_runs(sources).conditions
    return {condition.label: [run.settings.seed for run in condition.runs] for condition in conditions}


def test_runs_that_differ_only_in_seed_are_pooled(run):
    mincog.evolve(LEGGED_WALKER, "third", seed=2, controller=ScaledLinear, **SHORT_RUN)
    findings = mincog.compare([run, "third"])
    assert findings.tables["scores"]["runs"].tolist() == [3]
    assert findings.tables["runs"]["directory"].iloc[-1] == "third"
    assert "run includes third" in str(findings)


@pytest.mark.parametrize("seed", [0, 2])
def test_edited_network_is_another_condition(run, monkeypatch, seed):
    monkeypatch.setitem(globals(), "OUTPUT_GAIN", -1)
    mincog.evolve(LEGGED_WALKER, "edited", seed=seed, controller=ScaledLinear, **SHORT_RUN)
    assert get_seeds_by_label([run, "edited"]) == {"run": [0, 1], "edited": [seed]}
    assert "differ in controller" in describe_grouping(group_runs([run, "edited"]))[0]


@pytest.mark.parametrize(
    ("constant_name", "settings"),
    [
        ("EFFORT_WEIGHT", {"objective": penalise_effort}),
        ("OUTPUT_GAIN", {"controller": ScaledLinear, "own_init": True}),
    ],
    ids=["objective", "own_init"],
)
def test_only_runs_of_the_same_code_are_pooled(tmp_cwd, monkeypatch, constant_name, settings):
    for seed, value in enumerate((1, 1, 2)):
        monkeypatch.setitem(globals(), constant_name, value)
        mincog.evolve(LEGGED_WALKER, f"seed{seed}", seed=seed, **settings, **SHORT_RUN)
    assert get_seeds_by_label(["seed0", "seed1", "seed2"]) == {"seed0": [0, 1], "seed2": [2]}


def test_seed_that_was_resumed_after_an_edit_is_another_condition(run, monkeypatch):
    monkeypatch.setitem(globals(), "OUTPUT_GAIN", -1)
    mincog.resume(run.members[1], quiet=True, controller=ScaledLinear)
    assert get_seeds_by_label(run) == {"run (seed 0)": [0], "run (seed 1)": [1]}


def test_different_task_fingerprints_are_not_pooled(run):
    checkpoint = run.members[1].load_checkpoint()
    checkpoint.fingerprints["task"] = "another digest"
    run.members[1].save_checkpoint(checkpoint)
    assert len(get_seeds_by_label(run.members)) == 2


def test_long_initial_genomes_are_compared_in_full(run):
    for index, member in enumerate(run.members):
        member.save_config(member.load_config()._replace(initial_genome=np.eye(1, 2000, 1000 + index)[0]))
    assert len(get_seeds_by_label(run.members)) == 2


def test_repeated_seed_is_neither_dropped_nor_pooled(run):
    shutil.copytree(run.members[0], "copy")
    assert get_seeds_by_label([run, "copy"]) == {"run": [0, 1], "copy": [0]}
    assert "both have seed 0" in describe_grouping(group_runs([run, "copy"]))[0]


def test_run_that_is_listed_twice_counts_once(run):
    assert get_seeds_by_label([run, Path("run").resolve(), "run/seed-1"]) == {"run": [0, 1]}


def test_run_under_two_labels_raises_input_error(run):
    with pytest.raises(InputError, match="two labels, 'a' and 'b'"):
        mincog.compare({"a": run, "b": "run"})


def test_numeric_dict_keys_are_labels(run):
    assert get_seeds_by_label(dict(enumerate(run.members))) == {"0": [0], "1": [1]}


def test_unfinished_seed_is_omitted_and_counted(run):
    run.members[0].summary_file.unlink()
    assert get_seeds_by_label(run) == {"run": [1]}
    assert "Only 1 of 2 runs have finished" in describe_grouping(group_runs(run))[0]
