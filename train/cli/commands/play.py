"""`mincog play`."""

from argparse import Namespace
from contextlib import closing
from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np

from ....envs.checks import InputError
from ..env_flags import add_env_arg_flag, parse_env_args
from ..parser import Subparsers, add_command

if TYPE_CHECKING:
    from ....envs.render.window import Window
    from ....envs.task import Task

FRAME_RATE = 40  # frames per second
RELEASED_ACTION = -1.0  # of a motor whose key is not pressed


def add_parser(subparsers: Subparsers) -> None:
    parser = add_command(subparsers, "play", run_command, "control the agent of a 2-D task with the keyboard")
    parser.add_argument("env", help="a task id")
    parser.add_argument("--seed", type=int, metavar="N", help="seed for the trials (default: random)")
    add_env_arg_flag(parser)


def run_command(args: Namespace) -> None:
    from ....envs.core.registry import find_spec, find_task
    from ....envs.render.window import Window

    env_args = parse_env_args(args.env_args, args.env)
    task = find_task(args.env, env_args)
    if not task or not task.keys or task.discrete_actions or task.agent_names:
        raise InputError(f"{args.env} cannot be played from the keyboard; the 2-D tasks can, with continuous actions")
    key_bindings = [f"{key}: {', '.join(motors)}".replace("_", " ") for key, motors in task.keys.items()]
    print("; ".join([*key_bindings, "escape: quit"]))
    env = gymnasium.make(find_spec(args.env).id, render_mode="rgb_array", **env_args)
    env.reset(seed=args.seed)
    with closing(Window.open(args.env)) as window:
        _play_episodes(env, task, window)


def _play_episodes(env: Any, task: Task[Any], window: Window) -> None:
    """Step `env` in real time until `window` is closed, and print the result of each episode."""
    steps_per_frame = max(1, round(env.metadata["render_fps"] / FRAME_RATE))
    episode_return = 0.0
    window.show(env.render(), FRAME_RATE)
    while window.is_open:
        action = _read_action(task, window)
        for _ in range(steps_per_frame):
            _, reward, terminated, truncated, info = env.step(action)
            episode_return += reward
            if terminated or truncated:
                _print_outcomes({"reward": episode_return} | info)
                episode_return = 0.0
                env.reset()
        window.show(env.render(), FRAME_RATE)


def _read_action(task: Task[Any], window: Window) -> np.ndarray:
    """Return the action that the pressed keys select."""
    values_by_motor: dict[str, float] = {}
    for key, key_values in task.keys.items():
        if window.is_key_pressed(key):
            values_by_motor.update(key_values)
    return np.array([values_by_motor.get(motor, RELEASED_ACTION) for motor in task.motors])


def _print_outcomes(outcomes: dict[str, Any]) -> None:
    print(", ".join(f"{name} {np.round(np.asarray(value, float), 2)}" for name, value in outcomes.items()))
