"""Agent files."""

import zipfile

import numpy as np
import pytest
import torch

import mincog
from mincog import Agent
from mincog.agents.files import storage


def test_saved_agent_preserves_genome_and_env_args(tmp_cwd):
    agent = Agent("VisualWalker-v0", np.linspace(-1, 1, 70), None, None, rays=9, fall_speed=np.float32(2))
    agent.save("a/b.npz")
    loaded_agent = mincog.load("a/b.npz")
    np.testing.assert_array_equal(loaded_agent.genome, agent.genome)
    assert loaded_agent.env_args == {"rays": 9, "fall_speed": 2}
    assert mincog.score(loaded_agent, trials=4).error == mincog.score(agent, trials=4).error


def update_header(path, **changes):
    header, arrays = storage.load_arrays(path, "agent", 2**20)
    storage.save_arrays(path, "agent", header | changes, arrays)


def write_oversized_archive(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("genome.npy", bytes(70 * 2**20))


@pytest.mark.parametrize(
    ("corrupt_file", "expected_message"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-40]), "cut short"),
        (lambda path: path.write_bytes(b""), "cut short"),
        (lambda path: path.write_text("hello"), "not a mincog agent"),
        (lambda path: np.savez(path, weights=np.ones(3)), "not a mincog agent"),
        (lambda path: np.savez(path, header=np.array([print], object)), "not a mincog agent"),
        (lambda path: torch.save({"a": 1}, path), "not a mincog agent"),
        (lambda path: update_header(path, version=storage.FORMAT_VERSION + 1), "needs a newer mincog"),
        (lambda path: update_header(path, format="mincog checkpoint"), "it is a mincog checkpoint"),
        (lambda path: update_header(path, controller="mlp", controller_args={}), "94 weights, but mlp needs"),
        (lambda path: update_header(path, controller="untrusted:Net"), "--controller untrusted:Net"),
        (lambda path: update_header(path, env="untrusted:Env-v0"), "names a module"),
        (lambda path: update_header(path, env_args={"task": "untrusted:Task"}), "not an env argument"),
        (write_oversized_archive, "the limit is 64 MB"),
    ],
)
def test_invalid_agent_file_reports_error_without_importing_code(cli, tmp_cwd, corrupt_file, expected_message):
    (tmp_cwd / "untrusted.py").write_text("raise SystemExit('imported')")
    Agent("VisualWalker-v0").save("agent.npz")
    corrupt_file(tmp_cwd / "agent.npz")
    cli("eval", "agent.npz", fails=expected_message)
