"""A task's body in MuJoCo, simulated by MuJoCo's C rollout, as the peer in `bodies.py` and `speed.py`.

The model has the task's time step and servo gain, and only contacts with the floor.
"""

import math

import mujoco
import numpy as np
from mujoco import rollout

from mincog.envs.physics.kinematics import compute_world_frames
from mincog.envs.physics.model import FIXED, PRISMATIC

# The velocity error at which a servo applies its maximum torque, in rad/s.
SERVO_SATURATION_ERROR = 0.3
BULLET_DEFAULTS_SERVO_SATURATION_ERROR = 6.0  # with a stiffer servo, light links chatter
BULLET_DEFAULTS_ARMATURE = 0.01  # kg m²; without it, light links diverge
MIN_INERTIA = 1e-5  # kg m²
MIN_GEOM_SIZE = 1e-4  # m
FREE_JOINT_COORDINATE_COUNT = 7  # a position and a quaternion


def convert_to_quaternion(rotation):
    quaternion = np.empty(4)
    mujoco.mju_mat2Quat(quaternion, np.array(rotation, float).ravel())
    return quaternion


def get_pose_arguments(frame):
    return {"pos": np.array(frame.origin, float), "quat": convert_to_quaternion(frame.rotation)}


def add_geom(body, geom, friction):
    size = np.array([*geom.size, 0, 0][:3], float)
    size /= 2 if geom.shape == "box" else [1, 2, 1]  # MuJoCo takes a radius and half-lengths
    body.add_geom(
        **get_pose_arguments(geom.pose.frame),
        type=getattr(mujoco.mjtGeom, f"mjGEOM_{geom.shape.upper()}"),
        size=np.maximum(size, MIN_GEOM_SIZE),
        friction=[friction, 0, 0],
        conaffinity=0,  # no contacts between links
        priority=1,  # contacts take this geom's friction, not the floor's
    )


def add_actuated_joint(spec, body, joint, options):
    limits = {"range": [joint.lower_limit, joint.upper_limit]} if math.isfinite(joint.lower_limit) else {}
    body.add_joint(
        name=joint.name,
        type=mujoco.mjtJoint.mjJNT_SLIDE if joint.type == PRISMATIC else mujoco.mjtJoint.mjJNT_HINGE,
        axis=joint.axis,
        armature=BULLET_DEFAULTS_ARMATURE if options.use_bullet_defaults else 0.0,
        **limits,
    )
    servo = spec.add_actuator(target=joint.name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
    saturation_error = BULLET_DEFAULTS_SERVO_SATURATION_ERROR if options.use_bullet_defaults else SERVO_SATURATION_ERROR
    damping = options.max_torque / saturation_error
    if joint.is_wheel:
        servo.set_to_velocity(kv=damping)
    else:
        servo.set_to_position(kp=options.servo_gain * damping, kv=damping)
    servo.forcerange = [-options.max_torque, options.max_torque]


def add_link(spec, parent, link, frame, options):
    """Add `link` as a child of the MuJoCo body `parent`, at the relative pose `frame`. Return the new body."""
    body = parent.add_body(**get_pose_arguments(frame), mass=link.mass, explicitinertial=True)
    principal_moments, principal_axes = np.linalg.eigh(np.array(link.inertia, float))
    handedness = np.linalg.det(principal_axes)  # -1 if the axes form a reflection
    body.inertia = np.maximum(principal_moments, MIN_INERTIA)
    body.ipos = link.inertial_pose.xyz
    body.iquat = convert_to_quaternion(link.inertial_pose.frame.rotation @ principal_axes * handedness)
    for geom in link.geoms:
        if not geom.skip_collision:
            add_geom(body, geom, options.floor_friction * link.friction)
    if link.joint.type != FIXED:
        add_actuated_joint(spec, body, link.joint, options)
    return body


def build_model(task, initial_state):
    """Return the MuJoCo model of `task`'s body and the floor, with the root at its pose in `initial_state`."""
    options = task.simulation_options
    spec = mujoco.MjSpec()
    spec.compiler.degree = False
    spec.option.timestep = options.dt
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    spec.option.gravity = [0, 0, -options.gravity]
    spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0, 0, 1], contype=0)

    root_link, *child_links = task.links
    root_frame = compute_world_frames(task.links, initial_state)[0]
    root_body = add_link(spec, spec.worldbody, root_link, root_frame, options)
    root_body.add_freejoint()
    bodies = [root_body]
    for link in child_links:
        bodies.append(add_link(spec, bodies[link.joint.parent], link, link.joint.pose.frame, options))
    return spec.compile()


def create_rollout(task, initial_state, targets):
    """Return a function that simulates joint `targets`, of shape (episodes, physics steps, joints).

    Every episode starts at `initial_state`. The function returns MuJoCo's final state of each episode: the time,
    followed by the positions and the velocities.
    """
    model = build_model(task, initial_state)
    data = mujoco.MjData(model)
    data.qpos[FREE_JOINT_COORDINATE_COUNT:] = initial_state.angles
    state_signature = mujoco.mjtState.mjSTATE_FULLPHYSICS
    state_vector = np.empty(mujoco.mj_stateSize(model, state_signature))
    mujoco.mj_getState(model, data, state_vector, state_signature)

    def run_rollout():
        states, _ = rollout.rollout(model, data, state_vector, targets)
        return states[:, -1]

    return run_rollout
