"""Format 2 gave 1 kg to each link without <inertial>, and a position servo to each wheel.

The stored run `cart` was evolved on cart.urdf, which has two such links and two wheels.
"""

import json
import shutil

import pytest

import mincog
from mincog.envs.core.registry import find_task
from mincog.envs.physics.model import get_actuated_joints
from mincog.envs.physics.urdf.migration import upgrade_urdf
from mincog.envs.physics.urdf.parser import parse_links
from mincog.envs.tasks.locomotion.task import Locomotion

from ..run_helpers import STORED_DIRECTORY

ENV_ID = "Locomotion-v0"
FIXTURE_DIRECTORY = STORED_DIRECTORY / "format-2"
CART_URDF = FIXTURE_DIRECTORY / "cart.urdf"
CHAMPION_FILE = FIXTURE_DIRECTORY / "cart" / "champion.npz"
FILE_MASS = 2.8  # kg
LEGACY_MASS = FILE_MASS + 2  # kg, with the two links that have no <inertial>


def summarize_body(env_args):
    """Return the total mass and the wheel count."""
    links = find_task(ENV_ID, env_args).links
    return pytest.approx(sum(link.mass for link in links)), sum(joint.is_wheel for joint in get_actuated_joints(links))


@pytest.fixture
def stored_run(tmp_cwd):
    return mincog.Run(shutil.copytree(FIXTURE_DIRECTORY / "cart", "cart"))


def test_stored_agent_keeps_its_masses_and_servos():
    assert summarize_body(mincog.load(CHAMPION_FILE).env_args) == (LEGACY_MASS, 0)


@pytest.mark.parametrize(
    ("env_args", "summary_key"),
    [
        ({"physics": "batched"}, "batched_test_error"),
        pytest.param({"physics": "pybullet"}, "test_error", marks=pytest.mark.pybullet),
    ],
)
def test_stored_agent_has_its_stored_score(stored_run, env_args, summary_key):
    error = mincog.score(CHAMPION_FILE, **env_args).error[0]
    assert error == pytest.approx(stored_run.summary[summary_key], rel=1e-3)


def test_stored_run_resumes_its_search_on_the_same_body(cli, stored_run, few_body_trials):
    expected = json.loads((FIXTURE_DIRECTORY / "cart-next.json").read_text())
    cli("train", "--resume", stored_run.folder, "--generations", 3)
    assert stored_run.history["diversity"][2] == pytest.approx(expected["diversity"], rel=1e-6)
    assert summarize_body(stored_run.settings.env_args) == (LEGACY_MASS, 0)
    assert not stored_run.summary["changes"]


def test_saving_a_stored_agent_keeps_its_body(tmp_cwd):
    mincog.load(CHAMPION_FILE).save("copy.npz")
    assert mincog.load("copy.npz").env_args == mincog.load(CHAMPION_FILE).env_args


def test_exported_body_of_a_stored_agent_keeps_its_masses_and_servos(tmp_cwd):
    mincog.save_urdf(mincog.load(CHAMPION_FILE), "exported.urdf")
    assert summarize_body({"body": "exported.urdf"}) == (LEGACY_MASS, 0)


def test_replacement_body_inherits_no_legacy_defaults():
    assert summarize_body(mincog.load(CHAMPION_FILE).env_args | {"body": CART_URDF}) == (FILE_MASS, 2)


@pytest.mark.parametrize("env_args", [{}, {"body": "hexapod"}, {"body": "missing.urdf"}])
def test_arguments_without_urdf_text_are_unchanged(env_args):
    assert Locomotion.upgrade_arguments(env_args, 2) == env_args


def test_stored_floating_joint_stays_welded():
    text = CART_URDF.read_text().replace('"mast" type="fixed"', '"mast" type="floating"')
    assert {link.joint.name: link.joint.type for link in parse_links(upgrade_urdf(text))}["mast"] == "fixed"
