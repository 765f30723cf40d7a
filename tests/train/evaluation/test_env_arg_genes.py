"""Env arguments that evolve."""

from pathlib import Path

import numpy as np
import pytest

import mincog
from mincog.envs.physics.urdf.parser import inline_urdf_file, parse_links

from ..run_helpers import VISUAL_WALKER, run_cli

LOCOMOTION = "Locomotion-v0"
RAY_RANGES = {"ray_spacing": (0.01, 0.1), "ray_range": (200, 600)}
LIMB_RANGES = {"thigh_length": (0.1, 0.6), "shin_length": (0.2, 0.8), "leg_angle": (0, 1.5)}
TRAIN_SENSORS = [
    *("train", "--env", VISUAL_WALKER, "--env-arg", "fall_speed=10"),
    *("--evolve", "ray-spacing=0.01,0.1", "--evolve", "frame_skip=1,4"),
    *("--validate-every", 2, "--validation-trials", 8),
]


@pytest.mark.parametrize(
    ("env_id", "ranges", "env_args"),
    [
        (VISUAL_WALKER, RAY_RANGES, {"fall_speed": 10}),
        (LOCOMOTION, LIMB_RANGES, {"physics": "batched", "duration": 0.25}),
        (LOCOMOTION, {"segment_length": (0.1, 0.5)}, {"physics": "batched", "duration": 0.25, "body": "snake"}),
        pytest.param(LOCOMOTION, LIMB_RANGES, {"physics": "pybullet", "duration": 0.25}, marks=pytest.mark.pybullet),
    ],
    ids=["rays", "limbs", "segments", "limbs on PyBullet"],
)
def test_individuals_run_shared_trials_with_their_own_arguments(env_id, ranges, env_args):
    evaluator = mincog.Evaluator(env_id, "mlp", {"hidden": 2}, threads=1, evolve=ranges, **env_args)
    assert evaluator.genome_size == evaluator.controller.genome_size + len(ranges)
    genomes = np.tile(np.random.default_rng(0).uniform(-0.1, 0.1, evaluator.genome_size), (3, 1))
    genomes[:, -len(ranges) :] = [[-2], [0.3], [1]]  # below the range, at 65% of it, and at its upper bound
    result = evaluator(genomes, 3, record=True)
    assert not ranges.keys() & result.trials.keys()
    assert len(set(result.error)) == 3
    for name, (low, high) in ranges.items():
        expected_values = [low, low + 0.65 * (high - low), high]
        np.testing.assert_allclose(result.outcomes[name].T, [expected_values] * 3, rtol=1e-6)
    agent_result = mincog.score(evaluator.agent(genomes[1]), trials=3)
    np.testing.assert_allclose(result.outcomes["error"][1], agent_result.outcomes["error"][0], rtol=0.01, atol=1e-3)


def test_fused_and_general_paths_agree_on_evolved_arguments():
    fused = mincog.Evaluator(VISUAL_WALKER, evolve=RAY_RANGES, path="fused", fall_speed=10)
    general = mincog.Evaluator(VISUAL_WALKER, evolve=RAY_RANGES, path="general", fall_speed=10)
    genomes = np.random.default_rng(0).uniform(-0.2, 0.2, (5, fused.genome_size))
    np.testing.assert_allclose(fused(genomes, 3).error, general(genomes, 3).error, rtol=1e-3)


def compute_negative_height(outcomes):
    return -outcomes["position"][..., 2]


@pytest.fixture(scope="module")
def height_run(tmp_path_factory):
    """A run whose episodes are too short for the controller to matter, so that only the body can improve."""
    return mincog.evolve(
        LOCOMOTION,
        tmp_path_factory.mktemp("height"),
        quiet=True,
        env_args={"duration": 0.05},
        evolve={"shin_length": (0.2, 0.8)},
        controller="mlp",
        controller_args={"hidden": 1},
        objective=compute_negative_height,
        generations=30,
        threads=1,
    )


def test_maximising_height_evolves_longer_shins(height_run):
    shin_length = mincog.load(height_run).env_args["shin_length"]
    assert shin_length == height_run.summary["evolved"]["shin_length"] > 0.75
    assert mincog.load(height_run, generation=1).env_args["shin_length"] < shin_length


def test_champion_with_evolved_body_has_the_reported_score(height_run):
    assert mincog.score(mincog.load(height_run)).error[0] == height_run.summary["test_error"]


def test_exported_body_has_the_evolved_length(height_run, tmp_cwd):
    agent = mincog.load(height_run)
    (urdf_path,) = mincog.save_urdf(agent, "tall.urdf")
    shin = parse_links(inline_urdf_file(urdf_path))[2]
    assert shin.geoms[0].size[1] == agent.env_args["shin_length"]


def test_exported_body_replaces_the_evolved_argument(height_run, cli):
    mincog.save_urdf(mincog.load(height_run), "tall.urdf")
    command = ["eval", height_run.folder, "--env-arg", "body=tall.urdf"]
    cli(*command, fails="give shin_length=None")
    assert cli(*command, "--env-arg", "shin_length=None") == cli("eval", height_run.folder)


@pytest.fixture(scope="module")
def sensor_run(tmp_path_factory):
    """The directory of a run that evolves a float argument and an integer argument."""
    run_directory = tmp_path_factory.mktemp("sensors")
    run_cli(*TRAIN_SENSORS, "--generations", 6, "--out", run_directory)
    return run_directory


def test_train_prints_the_evolved_arguments(cli):
    assert "Evolved: frame_skip" in cli(*TRAIN_SENSORS, "--generations", 1)


def test_evolved_integer_argument_stays_an_integer(sensor_run):
    assert type(mincog.load(sensor_run).env_args["frame_skip"]) is int


def test_resumed_run_with_evolved_arguments_matches_uninterrupted_run(sensor_run, cli):
    cli(*TRAIN_SENSORS, "--generations", 3, "--out", "resumed")
    cli("train", "--resume", "resumed", "--generations", 6)
    actual = mincog.load("resumed")
    expected = mincog.load(sensor_run)
    assert actual.env_args == expected.env_args
    np.testing.assert_array_equal(actual.genome, expected.genome)


def test_lesion_accepts_an_earlier_champion_with_evolved_arguments(sensor_run, cli):
    assert "vision" in cli("lesion", sensor_run, "vision", "--generations", 1, "--out", "lesions")


def test_init_encodes_the_evolved_arguments_as_genes(sensor_run, cli):
    cli(*TRAIN_SENSORS, "--init", sensor_run, "--generations", 1, "--out", "run")
    assert mincog.load("run", generation=0).env_args == pytest.approx(mincog.load(sensor_run).env_args)


def test_init_without_evolve_keeps_the_evolved_arguments_constant(sensor_run, cli):
    cli("train", "--env", VISUAL_WALKER, "--init", sensor_run, "--generations", 1, "--out", "run")
    assert mincog.load("run").env_args == mincog.load(sensor_run).env_args


def test_agent_without_a_body_is_not_converted_to_urdf(sensor_run, cli):
    cli("convert", sensor_run, "walker.urdf", fails="has no body")
    assert not Path("walker.urdf").exists()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--evolve ray_spacng=0.01,0.1", "did you mean 'ray_spacing'"),
        ("--evolve ray_spacing=0.1", "ray_spacing=LOW,HIGH"),
        ("--evolve ray_spacing=0.1,0.01", "the lower first"),
        ("--evolve ray_range=0,100", "ray_range must be a number from 1"),
        ("--evolve rays=3,9", "shapes the observation"),
        ("--evolve max_offset=10,100", "shapes the trials"),
        ("--evolve reward=0,1", "unknown reward"),
        ("--evolve ray_range=10,100 --env-arg ray_range=50", "cannot both evolve and be given"),
        ("--evolve g=1,10 --env Pendulum-v1", "only a mincog task's arguments"),
    ],
)
def test_argument_that_cannot_evolve_is_rejected(cli, flags, message):
    cli("train", "--env", VISUAL_WALKER, *flags.split(), fails=message)
    assert not Path("runs").exists()
