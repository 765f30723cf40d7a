"""Train Stable-Baselines3's PPO as a baseline, on one core, and plot its learning curves against evolution's.

`python benchmarks/rl.py ID [SEED ...]` trains, and `python benchmarks/rl.py plot` draws docs/images/rl.png. The final
policy is the one that is tested. Validation only provides the learning curve, and its time is not counted.
"""

import json
import sys
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from sb3_contrib import RecurrentPPO
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize

import mincog
from mincog.train.plotting.style import BLUE, RED, create_subplots, render_png, set_log_scale, styled
from mincog.train.sb3 import NativeVecEnv

OUTPUT_DIRECTORY = Path("runs/rl")
DEFAULT_SEEDS = (1000, 1001, 1002)
VALIDATION_COUNT = 8
STACKED_FRAME_COUNT = 4  # for a feed-forward policy: one observation has no velocities, nor whether the foot is down
PLOTTED_EVOLUTION_SEED_COUNT = 3


class Baseline(NamedTuple):
    env_args: dict
    total_timesteps: int  # actions, summed over the envs
    env_count: int
    ppo_args: dict
    is_recurrent: bool = False


BASELINES = {
    "VisualWalker-v0": Baseline(
        env_args={"frame_skip": 100},
        total_timesteps=1_600_000,
        env_count=128,
        ppo_args={"n_steps": 75, "batch_size": 1200, "gamma": 0.95},
    ),
    "ChemoQuadruped-v0": Baseline(
        env_args={"frame_skip": 4, "physics": "batched"},
        total_timesteps=4_000_000,
        env_count=128,
        ppo_args={"n_steps": 64, "batch_size": 1024, "gamma": 0.97},
    ),
    "BlindCatcher-v0": Baseline(
        env_args={"frame_skip": 50, "actions": "discrete"},
        total_timesteps=400_000,
        env_count=32,
        ppo_args={
            "n_steps": 90,
            "batch_size": 720,
            "gamma": 0.99,
            "ent_coef": 0.01,
            "policy_kwargs": {"lstm_hidden_size": 32},
        },
        is_recurrent=True,
    ),
}


def create_policy(model, envs, frame_count):
    """Return `model` as a batched policy for `mincog.score`, with the frame stacking and normalisation of `envs`."""

    def act(observations, state):
        trial_count, observation_size = observations.shape
        if state is None:
            state = (np.zeros((trial_count, frame_count * observation_size), np.float32), None)
        frames, lstm_state = state
        frames = np.hstack([frames[:, observation_size:], observations])
        actions, lstm_state = model.predict(envs.normalize_obs(frames), lstm_state, deterministic=True)
        return actions, (frames, lstm_state)

    return act


def train_baseline(env_id, seed):
    """Train one model, print its errors, and save its curve as rows of (simulated steps, seconds, validation error)."""
    baseline = BASELINES[env_id]
    env_args = baseline.env_args
    frame_count = 1 if baseline.is_recurrent else STACKED_FRAME_COUNT
    envs = VecFrameStack(NativeVecEnv(env_id, baseline.env_count, **env_args), frame_count)
    envs = VecNormalize(envs, gamma=baseline.ppo_args["gamma"])
    algorithm_class, policy_name = (RecurrentPPO, "MlpLstmPolicy") if baseline.is_recurrent else (PPO, "MlpPolicy")
    model = algorithm_class(policy_name, envs, seed=seed, learning_rate=1e-3, n_epochs=5, **baseline.ppo_args)
    policy = create_policy(model, envs, frame_count)

    curve = []
    training_seconds = 0
    for _ in range(VALIDATION_COUNT):
        start_time = time.perf_counter()
        model.learn(baseline.total_timesteps // VALIDATION_COUNT, reset_num_timesteps=False)
        training_seconds += time.perf_counter() - start_time
        validation_error = mincog.score(policy, env_id, "validation", batched=True, **env_args).error[0]
        curve.append((model.num_timesteps * env_args["frame_skip"], training_seconds, validation_error))

    test_env_args = {name: value for name, value in env_args.items() if name != "physics"}  # on the default engine
    test_error = mincog.score(policy, env_id, "test", batched=True, **test_env_args).error[0]
    OUTPUT_DIRECTORY.mkdir(parents=True, exist_ok=True)
    (OUTPUT_DIRECTORY / f"{env_id}-{seed}.json").write_text(json.dumps(curve))
    validation_errors = " ".join(f"{error:.3g}" for *_, error in curve)
    print(
        f"{env_id} seed {seed}: test error {test_error:.4g}, {training_seconds:.0f} s; {validation_errors}", flush=True
    )


def load_curves(env_id):
    """Yield (label, colour, curve) for each PPO run, and for the first seeds that presets.py has run.

    The rows of a curve are the simulated steps, the seconds and the validation error.
    """
    for path in OUTPUT_DIRECTORY.glob(f"{env_id}-*"):
        yield "PPO, one core", RED, np.array(json.loads(path.read_text())).T
    for run in mincog.Run(Path("runs/presets", env_id)).members[:PLOTTED_EVOLUTION_SEED_COUNT]:
        history = run.history
        best_errors = np.fmin.accumulate(history["validation_error"])
        yield "evolution, one core", BLUE, np.array([history["env_steps"], history["seconds"], best_errors])


@styled
def plot_learning_curves():
    figure, panels = create_subplots(2, len(BASELINES), (9.5, 5.4), sharey="col")
    legend_lines = {}
    for (steps_axes, seconds_axes), env_id in zip(panels.T, BASELINES, strict=True):
        for label, colour, (step_counts, seconds, errors) in load_curves(env_id):
            steps_axes.plot(step_counts, errors, color=colour)
            (legend_lines[label],) = seconds_axes.plot(seconds, errors, color=colour)
        steps_axes.set_title(env_id)
        for axes, x_label in ((steps_axes, "simulated steps"), (seconds_axes, "seconds")):
            axes.set(xscale="log", xlabel=x_label, ylabel="validation error")
            axes.xaxis.set_major_formatter("{x:g}")
            set_log_scale(axes)
    figure.legend(legend_lines.values(), legend_lines, loc="outside lower center", ncols=2)
    Path("docs/images/rl.png").write_bytes(render_png(figure))


def main():
    torch.set_num_threads(1)
    if sys.argv[1] == "plot":
        plot_learning_curves()
        return
    for seed in sys.argv[2:] or DEFAULT_SEEDS:
        train_baseline(sys.argv[1], int(seed))


if __name__ == "__main__":
    main()
