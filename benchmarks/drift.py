"""Measure how far Locomotion-v0's bodies drift under zero action: `python benchmarks/drift.py [BODY ...]`.

Each cell is the range over the seeds, in cm, for one physics engine and solver.
"""

import sys

import gymnasium
import numpy as np
from bodies import ENV_ID, select_bodies
from table_output import print_header, print_row

SEED_COUNT = 3
SETTLING_STEPS = 40  # 2 s of the episode's 10
EPISODE_STEPS = 200
ENV_ARGS_BY_COLUMN = {
    "PyBullet": {"physics": "pybullet"},
    "Batched": {"physics": "batched"},
    'With `solver="quick"`': {"physics": "batched", "solver": "quick"},
}


def measure_drifts(body, env_args):
    """Return the distance in cm that the root moves after settling, for each seed."""
    envs = gymnasium.make_vec(ENV_ID, SEED_COUNT, body=body, **env_args)
    envs.reset(seed=0)
    positions = [envs.step(np.zeros(envs.action_space.shape))[-1]["position"] for _ in range(EPISODE_STEPS)]
    envs.close()
    return 100 * np.linalg.norm(positions[-1] - positions[SETTLING_STEPS], axis=1)


def main():
    print_header("Body", *ENV_ARGS_BY_COLUMN)
    for label, body in select_bodies(sys.argv[1:]).items():
        cells = []
        for env_args in ENV_ARGS_BY_COLUMN.values():
            drifts = measure_drifts(body, env_args)
            cells.append(f"{drifts.min():.2f}-{drifts.max():.2f}")
        print_row(label, *cells)


if __name__ == "__main__":
    main()
