"""Compare each champion's test error with three baselines: `python benchmarks/tricks.py [ID ...]`.

The baselines are zero action, an agent evolved without the task's main sensors, and an evolved MLP, which has no
memory. The evolved baselines use the task's default search from seed 0, with the env arguments on which they are tested
and the error as the only objective. An agent without its sensors has little to learn, and gets a quarter of the steps.
"""

import sys
from pathlib import Path
from typing import NamedTuple

import gymnasium
import numpy as np
from resuming import evolve_or_resume
from table_output import print_header, print_row

import mincog
from mincog.envs.lanes import pytree


class Case(NamedTuple):
    env_id: str
    env_args: dict
    modalities: list[str]  # of the main sensors
    max_env_steps: float  # of a search


CASES = [
    Case("VisualWalker-v0", {}, ["vision"], 2e9),
    Case("BlindCatcher-v0", {"hold": 0}, ["vision"], 2e9),
    Case("BlindCatcher-v0", {"hold": 100}, ["vision"], 2e9),
    Case("ChemoQuadruped-v0", {"sources": "edge"}, ["smell"], 4e7),
    Case("ChemoQuadruped-v0", {"sources": "anywhere"}, ["smell"], 4e7),
    Case("LeggedWalker-v0", {}, ["angle"], 1e9),
    Case("ObjectDiscrimination-v0", {}, ["vision"], 2e9),
    Case("DiagonalCatcher-v0", {}, ["vision"], 2e9),
    Case("SelectiveAttention-v0", {}, ["vision"], 2e9),
    Case("RelationalCategorization-v0", {}, ["vision"], 2e9),
    Case("PerceptualCrossing-v0", {}, ["touch"], 2e9),
    Case("PlumeQuadruped-v0", {}, ["smell"], 4e7),
    Case("Locomotion-v0", {}, ["touch", "angle", "gravity"], 8e6),
]


def register_deprived_task(env_id, modalities):
    """Register a copy of the task `env_id` whose sensors of `modalities` always read 0, and return its id."""
    task_class = type(gymnasium.make(env_id).task)

    class Deprived(task_class):
        def sense(self, state):
            readings = pytree.to_object_array(pytree.leaves(super().sense(state)))
            readings = readings.reshape(-1, len(self.sensors))  # a row for each agent
            readings[:, [sensor.modality in modalities for sensor in self.sensors]] = 0.0
            return readings.tolist()

    deprived_env_id = f"Deprived{env_id}"
    if deprived_env_id not in gymnasium.registry:
        mincog.register(deprived_env_id, Deprived)
    return deprived_env_id


def score_zero_action(env_id, env_args):
    action_shape = gymnasium.make(env_id).action_space.shape

    def act(observations):
        return np.zeros((len(observations), *action_shape))

    return mincog.score(act, env_id, batched=True, **env_args).error[0]


def evolve_baseline(run_directory, env_id, max_env_steps, **settings):
    """Run or resume one search, and return its champion's test error."""
    settings |= {"max_env_steps": int(max_env_steps), "objective": None, "early_stop": False, "searches": 1}
    (run,) = evolve_or_resume(run_directory, env_id, **settings)
    return run.summary["test_error"]


def benchmark_case(case):
    """Print the table row of `case`."""
    env_id, env_args, modalities, max_env_steps = case
    label = " ".join([env_id, *(f"{name}={value}" for name, value in env_args.items())])
    directory = Path("runs/tricks", label)
    deprived_env_id = register_deprived_task(env_id, modalities)
    errors = [
        mincog.score(env_id, **env_args).error[0],
        score_zero_action(env_id, env_args),
        evolve_baseline(directory / "deprived", deprived_env_id, max_env_steps / 4, env_args=env_args),
        evolve_baseline(directory / "mlp", env_id, max_env_steps, env_args=env_args, controller="mlp", step_size=0.1),
    ]
    print_row(label, *(f"{error:.3g}" for error in errors))


def main():
    selected_env_ids = sys.argv[1:]
    print_header("Task", "Champion", "Standing still", "Without its sense", "Without memory")
    for case in CASES:
        if not selected_env_ids or case.env_id in selected_env_ids:
            benchmark_case(case)


if __name__ == "__main__":
    main()
