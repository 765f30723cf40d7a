"""Reading and writing URDF: encodings, malformed and invalid files, warnings, and meshes."""

import shutil
from itertools import pairwise
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import trimesh

import mincog
from mincog.envs.core.registry import find_task
from mincog.envs.lanes import pytree
from mincog.envs.physics.urdf.parser import inline_urdf_file, parse_body, parse_links

ENV_ID = "Locomotion-v0"
BOX = '<box size="0.4 0.2 0.1"/>'
ROBOT = f"""<?xml version="1.0"?>
<robot name="crab" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <!-- a comment -->
  <link name="shell">
    <inertial><origin xyz="0 0 0.1"/><mass value="2"/><inertia ixx="1" iyy="1" izz="1"/></inertial>
    <visual><geometry><mesh filename="http://localhost:1/never-read.dae"/></geometry></visual>
    <collision><geometry>{BOX}</geometry></collision>
  </link>
  <link name="pinçe">
    <inertial><mass value="1"/></inertial>
    <collision><geometry><capsule radius="0.05" length="0.3"/></geometry></collision>
  </link>
  <joint name="wrist" type="revolute">
    <parent link="shell"/><child link="pinçe"/><origin xyz="0.3 0 0" rpy="0 1.5 0"/><axis xyz="0 1 0"/>
    <limit lower="-1" upper="1" effort="0" velocity="0"/>
  </joint>
  <gazebo><plugin filename="never-run.so"/></gazebo>
</robot>
"""


def write_urdf(text, file_name="crab.urdf", encoding="utf-8"):
    path = Path(file_name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding, newline="")
    return path


def add_elements(xml):
    """Return `ROBOT` with `xml` appended to its links and joints."""
    return ROBOT.replace("<gazebo>", f"{xml}<gazebo>")


def make_joint(name, parent, child):
    return f'<joint name="{name}" type="continuous"><parent link="{parent}"/><child link="{child}"/></joint>'


def make_chain(link_count):
    """Return `ROBOT` with a serial chain of `link_count` additional links."""
    names = ["shell", *(f"l{index}" for index in range(link_count))]
    elements = [
        f'<link name="{child}"/>{make_joint(f"to_{child}", parent, child)}' for parent, child in pairwise(names)
    ]
    return add_elements("".join(elements))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (ROBOT.replace("\n", "\r\n"), "utf-8-sig"),
        (ROBOT, "utf-16"),
        (ROBOT.replace('"1.0"', '"1.0" encoding="ISO-8859-1"'), "latin-1"),
        ("\n  " + ROBOT, "utf-8"),
        (ROBOT.replace("0.3 0 0", " 3e-1\t0  +.0 "), "utf-8"),
        (ROBOT.replace("0.3 0 0", "0.3, 0, 0"), "utf-8"),
        (ROBOT + "\0", "utf-8"),
        (ROBOT.replace('"1.0"', '"0.0"'), "utf-8"),
        (ROBOT.replace("<robot", '<robot xmlns="http://www.ros.org"'), "utf-8"),
        (ROBOT.replace("</collision>", '<drake:rigid drake:id="1"/></collision>'), "utf-8"),
        ("<!-- licence -- © -->" + ROBOT, "utf-8"),
    ],
    ids=[
        "windows",
        "utf-16",
        "latin-1",
        "indented",
        "number format",
        "commas",
        "null",
        "version",
        "xmlns",
        "prefix",
        "comment",
    ],
)
def test_encoding_and_syntax_variants_parse_to_the_same_body(tmp_cwd, text, encoding):
    expected = pytree.leaves(parse_links(ROBOT))
    assert pytree.leaves(parse_links(inline_urdf_file(write_urdf(text, encoding=encoding)))) == expected


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("", "not well-formed"),
        (ROBOT[:300], "not well-formed XML: .* line"),
        ("<mujoco/>", "not a <mujoco>"),
        ("<robot/>", "no revolute, continuous or prismatic joint"),
        (ROBOT.replace("<robot", '<!DOCTYPE r [<!ENTITY x SYSTEM "secret.txt">]><robot'), "DOCTYPE"),
        (add_elements('<xacro:include filename="legs.xacro"/>'), "expand them with `xacro`"),
        (ROBOT.replace('child link="pinçe"', 'child link="pince"'), "joint 'wrist': unknown link 'pince'; did you"),
        (ROBOT.replace('"revolute"', '"hinge"'), "joint 'wrist': unknown type 'hinge'"),
        (ROBOT.replace('"0 1 0"', '"0 0 0"'), "joint 'wrist': <axis xyz> must have a length of at least 1e-06, not 0"),
        (ROBOT.replace("<limit", "<limits"), "joint 'wrist': .* no <limit>"),
        (ROBOT.replace("0.3 0 0", "${x} 0 0"), r"joint 'wrist': <origin xyz> must be 3 numbers .* not '\${x} 0 0'"),
        (ROBOT.replace("0.3 0 0", "$(optenv X)"), "joint 'wrist': <origin xyz> must be 3 numbers"),
        (ROBOT.replace('"revolute"', '"floating"'), "joint 'wrist': a floating joint is supported only as"),
        (ROBOT.replace('value="2"', 'value="nan"'), "link 'shell': <mass value> must be a number"),
        (ROBOT.replace('"0.05"', '"-1"'), "link 'pinçe': <capsule radius> must be a number from 0"),
        (ROBOT.replace("<capsule", "<cone"), "link 'pinçe': unknown shape 'cone'"),
        (ROBOT.replace("collision>", "visual>"), "no link has a <collision>"),
        (ROBOT.replace("capsule", "sphere").replace('"0.05"', '"0"'), "'wrist' moves nothing that has inertia"),
        (add_elements('<link name="shell"/>'), "two links named 'shell'"),
        (add_elements('<link name="spare"/>'), "no joints connect link 'spare'"),
        (
            add_elements(make_joint("again", "shell", "pinçe")),
            "joint 'again': link 'pinçe' is already the child of joint 'wrist'",
        ),
        (add_elements(make_joint("back", "pinçe", "shell")), "joint 'back' closes a loop"),
        (make_chain(110), "joint 'to_l99' is past the limit of 100"),
        (make_chain(5000), "link 'l126' is past the limit of 128"),
        (ROBOT + " " * 2**24, "over the limit of 16 MB"),
        (ROBOT.replace(BOX, '<mesh filename="gone.stl"/>'), "link 'shell': its mesh 'gone.stl' was not found"),
        (ROBOT.replace(BOX, '<mesh filename="crab.urdf"/>'), "link 'shell': .* must be an STL or an OBJ"),
        (ROBOT.replace(BOX, '<mesh filename="http://localhost:1/a.stl"/>'), "link 'shell': .* nothing is fetched"),
        (ROBOT.replace(BOX, '<mesh filename="//localhost/share/a.stl"/>'), "link 'shell': .* nothing is fetched"),
    ],
    ids=lambda value: value[:40] if "<" not in value[:1] else "",
)
def test_invalid_file_raises_a_single_line_error_with_its_location(tmp_cwd, text, expected_message):
    with pytest.raises(mincog.InputError, match=rf"^crab\.urdf: .*{expected_message}[^\n]*$"):
        gymnasium.make(ENV_ID, body=write_urdf(text))


def test_joint_axis_is_normalised():
    assert parse_links(ROBOT.replace('"0 1 0"', '"3 4 0"'))[1].joint.axis == (0.6, 0.8, 0)


def test_complete_file_gets_no_warning():
    assert parse_body(ROBOT).warnings == ()


@pytest.mark.parametrize("xyz", ["0.3. 0 0", "0.3 0 0 7", "0,3 0 0", "0.3,0,0", "0.3f 0 0", "$(optenv HOME 0.3 0 0)"])
def test_malformed_number_is_read_with_a_warning(xyz):
    links, warnings = parse_body(ROBOT.replace("0.3 0 0", xyz))
    assert links[1].joint.pose.xyz == (0.3, 0, 0)
    assert warnings == (f"joint 'wrist': <origin xyz> is {xyz!r}, and is read as '0.3 0 0'",)


@pytest.mark.parametrize(
    ("original", "replacement", "expected_warning"),
    [
        ('"0 1 0"', '"3 4 0"', "joint 'wrist': <axis> is scaled"),
        ('"revolute"', '"continuous"', "joint 'wrist': the limits of a continuous joint are ignored"),
        ('lower="-1" upper="1"', 'lower="0" upper="0"', "joint 'wrist': the lower and upper limits are equal"),
        ('lower="-1" upper="1"', "", "joint 'wrist': <limit> lacks lower"),
        ("<limit", '<mimic joint="other"/><limit', "joint 'wrist': <mimic> is ignored"),
        ("<limit", '<dynamics friction="0.1"/><limit', "joint 'wrist': <dynamics friction> is ignored"),
        ("<collision>", '<collision group="0" mask="0">', "links 'shell', 'pinçe': <collision group mask> is ignored"),
        ("<visual>", '<contact><restitution value="0.5"/></contact><visual>', "link 'shell': <restitution> is ignored"),
        ("<visual>", '<contact><mu value="1"/></contact><visual>', "link 'shell': <contact> has elements"),
        ('value="2"', 'value="0"', "link 'shell': a root of mass 0 is free here"),
        ('value="2"', 'value="0"', "link 'shell' moves but has no mass, and is given 0.01 kg"),
    ],
)
def test_ignored_or_guessed_value_gets_a_warning(tmp_cwd, caplog, original, replacement, expected_warning):
    find_task(ENV_ID, {"body": write_urdf(ROBOT.replace(original, replacement))})
    assert expected_warning in caplog.text


def test_floating_joint_from_an_empty_root_leaves_the_robot_free():
    text = add_elements('<link name="world"/>' + make_joint("free", "world", "shell").replace("continuous", "floating"))
    env = gymnasium.make(
        ENV_ID, body=text.replace('"shell"/></joint>', '"shell"/><origin xyz="0 0 5"/></joint>'), physics="batched"
    )
    start_height = env.reset(seed=0)[1]["position"][2]
    heights = [env.step([0])[-1]["position"][2] for _ in range(10)]
    assert start_height - heights[-1] == pytest.approx(9.8 * 0.5**2 / 2, rel=0.05)


def test_mesh_in_an_ancestor_directory_is_found_with_a_warning(tmp_cwd, caplog):
    trimesh.creation.box().export("shell.stl")
    path = write_urdf(ROBOT.replace(BOX, '<mesh filename="shell.stl"/>'), "crab/urdf/crab.urdf")
    assert parse_links(inline_urdf_file(path))[0].geoms[0].size.shape == (8, 3)
    assert f"is read from {tmp_cwd.resolve() / 'shell.stl'}" in caplog.text


@pytest.mark.parametrize(
    "name", ["biped/biped2d_pybullet.urdf", "cartpole.urdf", "husky/husky.urdf", "quadruped/minitaur.urdf"]
)
def test_irregular_file_from_pybullet_data_is_accepted(name):
    path = Path(pytest.importorskip("pybullet_data").getDataPath(), name)
    env = gymnasium.make(ENV_ID, body=path)
    env.reset(seed=0)
    assert np.isfinite(env.step(np.ones(env.action_space.shape))[0]).all()


def test_excessive_damping_is_clamped_and_the_body_stays_stable(caplog):
    light_robot = ROBOT.replace('<mass value="1"/>', '<mass value="0.05"/>')
    env = gymnasium.make(
        ENV_ID, body=light_robot.replace("<limit", '<dynamics damping="10"/><limit'), physics="batched"
    )
    env.reset(seed=0)
    positions = [env.step([(-1) ** (step // 5)])[-1]["position"] for step in range(100)]
    assert np.abs(positions).max() < 1
    assert "damping is lowered" in caplog.text


def test_stable_damping_is_unchanged():
    assert parse_links(ROBOT.replace("<limit", '<dynamics damping="0.1"/><limit'))[1].joint.damping == 0.1


@pytest.mark.parametrize("env_args", [{"body": ROBOT}, {"body": "biped", "leg_angle": 0.3}, {"body": "snake"}])
def test_exported_urdf_round_trips(tmp_cwd, env_args):
    (path,) = mincog.save_urdf(mincog.Agent(ENV_ID, **env_args), "out/body.urdf")
    expected_links = gymnasium.make(ENV_ID, physics="batched", **env_args).task.links
    assert pytree.leaves(parse_links(inline_urdf_file(path))) == pytest.approx(pytree.leaves(expected_links))


def test_urdf_text_with_a_mesh_file_name_is_rejected(tmp_cwd):
    trimesh.creation.box().export("shell.stl")
    with pytest.raises(mincog.InputError, match="must be given as a path"):
        gymnasium.make(ENV_ID, body=ROBOT.replace(BOX, '<mesh filename="shell.stl"/>'))


@pytest.fixture(params=["../meshes/shell.stl", "package://crab_description/meshes/shell.obj"])
def mesh_robot_paths(request, tmp_cwd):
    """The paths of a URDF and of its collision mesh, which is a box in millimetres."""
    mesh_element = f'<mesh filename="{request.param}" scale="0.001 0.001 0.001"/>'
    urdf_path = write_urdf(ROBOT.replace(BOX, mesh_element), "crab/urdf/crab.urdf")
    mesh_path = Path("crab/meshes", Path(request.param).name)
    mesh_path.parent.mkdir()
    trimesh.creation.box((900, 900, 800)).export(mesh_path)
    return urdf_path, mesh_path


def test_corrupt_mesh_is_rejected(mesh_robot_paths):
    urdf_path, mesh_path = mesh_robot_paths
    mesh_path.write_text("nonsense")
    with pytest.raises(mincog.InputError, match=r"link 'shell': its mesh .* is damaged"):
        inline_urdf_file(urdf_path)


@pytest.mark.pybullet
def test_saved_agent_embeds_its_mesh_which_collides_on_pybullet(cli, mesh_robot_paths, caplog):
    urdf_path, _ = mesh_robot_paths
    mincog.Agent(ENV_ID, body=urdf_path, duration=0.5).save("agent.npz")
    assert "link 'shell' collides as a mesh" in caplog.text
    shutil.rmtree("crab")
    cli("convert", "agent.npz", "exported.urdf")
    for agent in (mincog.load("agent.npz"), mincog.Agent(ENV_ID, body="exported.urdf", duration=0.5)):
        np.testing.assert_allclose(mincog.score(agent, trials=1).outcomes["position"], [[[0, 0, 0.5]]], atol=0.005)


def test_run_stores_its_body_independently_of_the_urdf_file(cli):
    flags = ["--env-arg", f"body={write_urdf(ROBOT)}", "--env-arg", "duration=0.2"]
    cli("train", "--env", ENV_ID, *flags, "--generations", 2, "--threads", 1, "--out", "run")
    cli("train", "--resume", "run", *flags, "--generations", 3)
    write_urdf(ROBOT.replace('value="2"', 'value="3"'))
    cli("train", "--resume", "run", *flags, fails="cannot change env_args")
    Path("crab.urdf").unlink()
    cli("train", "--resume", "run", "--generations", 4)
    assert "error" in cli("eval", "run/champion.npz", "--trials", 2)
    cli("analyze", "run", "--out", "figures")
    assert Path("figures/footfalls.csv").read_text("utf-8").startswith("seconds,shell,pinçe\n0,0,0\n0.05,")
