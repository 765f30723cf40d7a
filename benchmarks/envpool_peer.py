"""Measure CartPole's steps per second as a mincog task, in EnvPool and in Gymnasium's NumPy vector env.

`python benchmarks/envpool_peer.py` steps all three with the same random actions on one core, so an episode ends and
restarts about every 22 steps.
"""

from dataclasses import dataclass
from typing import NamedTuple

import envpool
import gymnasium
import numpy as np
from table_output import print_header, print_row
from timing import measure_seconds, pin_process

import mincog
from mincog.envs.task import Option, Sensor

ENV_ID = "OurCartPole-v0"
PEER_ENV_ID = "CartPole-v1"
ENV_COUNTS = (16, 1024, 16_384)
TIMED_STEP_COUNT = 200

# As in CartPole-v1.
GRAVITY = 9.8  # m/s²
POLE_MASS = 0.1  # kg
TOTAL_MASS = 1.1  # kg
POLE_HALF_LENGTH = 0.5  # m
FORCE = 10.0  # N
TIME_STEP = 0.02  # s
POSITION_LIMIT = 2.4  # m
ANGLE_LIMIT = np.radians(12)


class CartPoleState(NamedTuple):
    x: float
    velocity: float
    angle: float
    angular_velocity: float
    step: float = 0.0


@dataclass(frozen=True, kw_only=True)
class CartPole(mincog.Task):
    steps = 500
    terminates = False
    motors = ("push",)
    discrete_actions = ((-1,), (1,))
    sensors = tuple(Sensor(name, "body", -np.inf, np.inf) for name in CartPoleState._fields[:4])
    options = {"start": Option(0.05, (4,))}

    def choose(self, chance):
        return {"start": 0.1 * chance - 0.05}

    def start(self, trial):
        return CartPoleState(*trial["start"].T)

    def move(self, state, action, step):
        x, velocity, angle, angular_velocity, _ = state
        sin = np.sin(angle)
        cos = np.cos(angle)
        force_per_mass = (FORCE * action[0] + POLE_MASS * POLE_HALF_LENGTH * angular_velocity**2 * sin) / TOTAL_MASS
        effective_length = POLE_HALF_LENGTH * (4 / 3 - POLE_MASS * cos**2 / TOTAL_MASS)
        angular_acceleration = (GRAVITY * sin - cos * force_per_mass) / effective_length
        acceleration = force_per_mass - POLE_MASS * POLE_HALF_LENGTH * angular_acceleration * cos / TOTAL_MASS
        return CartPoleState(
            x=x + TIME_STEP * velocity,
            velocity=velocity + TIME_STEP * acceleration,
            angle=angle + TIME_STEP * angular_velocity,
            angular_velocity=angular_velocity + TIME_STEP * angular_acceleration,
            step=step,
        )

    def sense(self, state):
        return state[:4]

    def cost(self, state):
        return -state.step

    def done(self, state):
        return (abs(state.x) > POSITION_LIMIT) | (abs(state.angle) > ANGLE_LIMIT)


def check_against_gymnasium():
    """Assert that one episode has the same observations, rewards and termination in both implementations."""
    env = gymnasium.make(ENV_ID)
    peer_env = gymnasium.make(PEER_ENV_ID)
    peer_env.reset(seed=0)
    env.reset(options={"start": peer_env.unwrapped.state})
    for action in np.random.default_rng(0).integers(2, size=CartPole.steps):
        observation, reward, terminated, *_ = env.step(action)
        peer_observation, peer_reward, peer_terminated, *_ = peer_env.step(action)
        assert np.allclose(observation, peer_observation, atol=1e-4), "the observations differ from the peer's"
        assert (reward, terminated) == (peer_reward, peer_terminated), "the reward or end differs from the peer's"
        if terminated:
            return


def create_step_loop(envs, actions):
    """Return a function that steps the vector env `envs` through `actions`, of shape (steps, envs)."""
    envs.reset()

    def run_steps():
        for step_actions in actions:
            envs.step(step_actions)

    return run_steps


def main():
    pin_process(1)
    gymnasium.logger.min_level = gymnasium.logger.ERROR  # EnvPool's spaces cause warnings
    mincog.register(ENV_ID, CartPole)
    check_against_gymnasium()
    print_header("Envs", "mincog, M steps/s", "x EnvPool", "x Gymnasium's native vector env")
    for env_count in ENV_COUNTS:
        actions = np.random.default_rng(0).integers(2, size=(TIMED_STEP_COUNT, env_count), dtype=np.int32)
        vector_envs = [
            gymnasium.make_vec(ENV_ID, env_count),
            envpool.make_gymnasium(PEER_ENV_ID, num_envs=env_count, num_threads=1),
            gymnasium.make_vec(PEER_ENV_ID, env_count),
        ]
        step_loops = [create_step_loop(envs, actions) for envs in vector_envs]
        mincog_seconds, *peer_seconds = measure_seconds(*step_loops, repeats=3)
        rate = env_count * TIMED_STEP_COUNT / mincog_seconds
        speedups = [f"{seconds / mincog_seconds:.3g}" for seconds in peer_seconds]
        print_row(f"{env_count:,}", f"{rate / 1e6:.3g}", *speedups)


if __name__ == "__main__":
    main()
