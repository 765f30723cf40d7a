"""Measure Locomotion-v0's physics steps per second on one core, against PyBullet and MuJoCo.

`python benchmarks/bodies.py [BODY ...]` takes bundled names and URDF files. The default is every bundled body and
PyBullet's a1. mincog's rate includes the controllers and sensors of random genomes. The peers only replay the joint
targets of some of those episodes.
"""

import os
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import gymnasium
import mujoco_peer
import numpy as np
import pybullet_data
from table_output import print_header, print_row
from timing import create_random_genomes, measure_seconds, pin_process

import mincog
from mincog.envs.tasks.locomotion.bodies import BODIES
from mincog.envs.tasks.locomotion.task import Locomotion

ENV_ID = "Locomotion-v0"
GENOME_COUNT = 64
REPLAYED_EPISODE_COUNT = 4
GENE_SCALE = 0.3  # genes are uniform in [-GENE_SCALE, GENE_SCALE]


def select_bodies(names):
    """Return the `body` env argument by label, for the command line's `names` or else the default bodies."""
    bodies = names or [*BODIES, f"{pybullet_data.getDataPath()}/a1/a1.urdf"]
    return {Path(body).name: body for body in bodies}


class PyBulletReplay:
    """Replays joint `targets`, of shape (episodes, env steps, joints), with direct calls to PyBullet.

    Only the calls that move the body are timed: resets are excluded, and no state is read back.
    """

    def __init__(self, body, targets):
        self._env = gymnasium.make(ENV_ID, body=body, physics="pybullet")
        self._env.reset(seed=0)
        self._targets = targets
        self.initial_state = self._env.state.body
        self.durations = []  # seconds, for each call of `run`

    def run(self):
        task = self._env.task
        simulation = self._env._batch._simulators[0].simulation
        pybullet = simulation.pybullet
        client = simulation.client
        duration = 0
        for episode_targets in self._targets.tolist():
            simulation.reset(task.links, task.simulation_options, self.initial_state)
            start_time = time.perf_counter()
            for step_targets in episode_targets:
                simulation.set_targets(step_targets)
                for _ in range(task.frame_skip):
                    pybullet.stepSimulation(client)
            duration += time.perf_counter() - start_time
        self.durations.append(duration)


def benchmark_body(label, body):
    """Print the table row of `body`."""
    preset = Locomotion.presets["default"]
    start_time = time.perf_counter()
    evaluator = mincog.Evaluator(
        ENV_ID, preset["controller"], preset["controller_args"], threads=1, body=body, physics="batched"
    )
    genomes = GENE_SCALE * create_random_genomes(GENOME_COUNT, evaluator.genome_size)
    evaluator(genomes[:1], 1)
    startup_seconds = time.perf_counter() - start_time

    task = evaluator.task
    recording = evaluator(genomes[:REPLAYED_EPISODE_COUNT], 1, record=True).recording
    actions = recording.action[:, 0, 1:].astype(float)
    targets = np.array(task.compute_joint_targets(actions.T)).T
    pybullet_replay = PyBulletReplay(body, targets)
    physics_step_targets = targets.repeat(task.frame_skip, axis=1)
    run_mujoco = mujoco_peer.create_rollout(task, pybullet_replay.initial_state, physics_step_targets)
    final_times = run_mujoco()[:, 0]
    assert np.allclose(final_times, task.duration), "MuJoCo diverged, and reset its clock"

    mincog_seconds, _, mujoco_seconds = measure_seconds(
        partial(evaluator, genomes, 1), pybullet_replay.run, run_mujoco, repeats=3
    )
    pybullet_seconds = np.median(pybullet_replay.durations[1:])  # without the warm-up call
    mincog_rate = task.steps * GENOME_COUNT / mincog_seconds
    cells = [label, len(task.links), len(task.motors), f"{mincog_rate / 1e6:.2f} M"]
    for peer_seconds in (pybullet_seconds, mujoco_seconds):
        peer_rate = task.steps * REPLAYED_EPISODE_COUNT / peer_seconds
        cells += [f"{peer_rate / 1e3:.0f} k", f"{mincog_rate / peer_rate:.3g}"]
    print_row(*cells, f"{startup_seconds:.1f}")


def main():
    pin_process(1)
    print_header("Body", "Links", "Joints", "mincog", "PyBullet", "Ratio", "MuJoCo", "Ratio", "First start, s")
    with tempfile.TemporaryDirectory() as cache_directory:
        os.environ["MINCOG_CACHE_DIR"] = cache_directory  # empty, so that the first start includes compilation
        for label, body in select_bodies(sys.argv[1:]).items():
            benchmark_body(label, body)


if __name__ == "__main__":
    main()
