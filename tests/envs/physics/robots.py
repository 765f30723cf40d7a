"""Builders of small URDF models, and a function that runs episodes on them."""

import gymnasium
import numpy as np

from mincog.envs.physics.urdf.parser import parse_body

ENV_ID = "Locomotion-v0"
BOX = '<geometry><box size="0.4 0.2 0.1"/></geometry>'
CYLINDER = '<geometry><cylinder radius="0.1" length="0.04"/></geometry>'
COAXIAL_CYLINDER = f'<origin rpy="1.57 0 0"/>{CYLINDER}'


def make_link(name, mass=None, collision=None):
    inertial_xml = "" if mass is None else f'<inertial><mass value="{mass}"/></inertial>'
    collision_xml = "" if collision is None else f"<collision>{collision}</collision>"
    return f'<link name="{name}">{inertial_xml}{collision_xml}</link>'


def make_joint(parent, child, joint_type="continuous", xyz="0 0 0", axis="0 1 0"):
    return (
        f'<joint name="to_{child}" type="{joint_type}"><parent link="{parent}"/><child link="{child}"/>'
        f'<origin xyz="{xyz}"/><axis xyz="{axis}"/></joint>'
    )


def make_robot(*elements):
    return f'<robot name="robot">{make_link("base", 2, BOX)}{"".join(elements)}</robot>'


CAR = make_robot(
    make_link("footprint"),
    make_joint("footprint", "base", "fixed", "0 0 0.1"),
    make_link("imu"),
    make_joint("base", "imu", "fixed"),
    *(
        make_link(f"wheel{index}", 0.2, COAXIAL_CYLINDER) + make_joint("base", f"wheel{index}", xyz=f"{x} {y} 0")
        for index, (x, y) in enumerate([(0.2, 0.15), (0.2, -0.15), (-0.2, 0.15), (-0.2, -0.15)])
    ),
)


def get_masses(body):
    return {link.name: link.mass for link in parse_body(body).links}


def run_episodes(body, physics, choose_action, env_count=2, step_count=200, **env_args):
    """Return the observations and the positions, each as (step, env, value). `choose_action` takes the step's index."""
    envs = gymnasium.make_vec(ENV_ID, env_count, body=body, physics=physics, **env_args)
    envs.reset(seed=0)
    results = [envs.step(np.full(envs.action_space.shape, choose_action(index))) for index in range(step_count)]
    envs.close()
    return np.array([result[0] for result in results]), np.array([result[4]["position"] for result in results])
