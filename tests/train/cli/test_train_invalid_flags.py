"""`mincog train` reports invalid flags in one line, before it writes any file."""

import pytest
import ray

from ..run_helpers import LEGGED_WALKER, VISUAL_WALKER


@pytest.fixture(autouse=True)
def forbid_ray_init(monkeypatch):
    monkeypatch.setattr(ray, "init", lambda *_, **__: pytest.fail("ray.init was called"))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--env", "VisualWalker"], "did you mean 'VisualWalker-v0'"),
        (["--generation", 3], "did you mean '--generations'"),
        (["--algorithm", "cmaes"], "did you mean 'cma-es'"),
        (["--algorithm-arg", "speed=1"], "speed"),
        (["--algorithm", "pgpe", "--population", 7], "even"),
        (["--controller", "GRU"], "did you mean 'gru'"),
        (["--controller", "nowhere:Net"], "cannot import 'nowhere'"),
        (["--controller", "mlp", "--controller-arg", "hiden=3"], "did you mean 'hidden'"),
        (["--env-arg", "ray=3"], "did you mean 'rays'"),
        (["--env-arg", "rays"], "NAME=VALUE"),
        (["--env-arg", "fall_speed=0"], "fall_speed must be a number from"),
        (["--physics", "batched"], "unexpected keyword argument 'physics'"),
        (["--population", -4], "population must be"),
        (["--population", 100_000, "--trials", 10_000], "at most"),
        (["--generations", "many"], "generations must be"),
        (["--trial-set", "test"], "must not be trained on"),
        (["--env", LEGGED_WALKER, "--preset", "paper"], "preset"),
        (["--config", "missing.toml"], "missing.toml: No such file"),
        (["--config", __file__], "is not UTF-8 TOML"),
        (["--init", "BlindCatcher-v0"], "91 genes"),
        (
            ["--env", LEGGED_WALKER, "--init", LEGGED_WALKER, "--controller-arg", "weight_limit=4"],
            "weight_limit",
        ),
        (["--env", "Pendulum-v1", "--env-arg", "g=abc"], "cannot take a step"),
        (["--resume", "."], "is not a run"),
        (["--ray-address", "local"], "never starts one"),
    ],
)
def test_invalid_flag_is_rejected_before_any_file_is_written(cli, tmp_cwd, flags, message):
    cli("train", "--env", VISUAL_WALKER, *flags, fails=message)
    assert not list(tmp_cwd.iterdir())


@pytest.mark.parametrize(
    ("vary", "message"),
    [
        ("neuron=3,4", "neurons"),
        ("neurons=3,0", "with neurons=0"),
        ("seed=1,2", "--runs"),
        ("neurons=3,3", "twice"),
        ("neurons=3,", "A,B,C"),
        ("step_size=0.1:1:1001", "at most 1,000 conditions"),
    ],
)
def test_invalid_vary_flag_is_rejected_before_any_file_is_written(cli, tmp_cwd, vary, message):
    cli("train", "--env", LEGGED_WALKER, "--vary", vary, "--out", "study", fails=message)
    assert not (tmp_cwd / "study").exists()


def test_varied_text_setting_keeps_its_spelling(cli):
    cli("train", "--env", LEGGED_WALKER, "--vary", "preset=007,1.10", fails="with preset=007: unknown preset")


def test_ray_address_variable_cannot_start_a_cluster(cli, monkeypatch):
    monkeypatch.setenv("RAY_ADDRESS", "local")
    cli("train", "--env", LEGGED_WALKER, "--ray-address", "auto", fails="never starts one")
