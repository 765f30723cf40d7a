"""Measure the figures in docs/speed.md that cite no other script: `python benchmarks/speed.py [SECTION ...]`.

The sections are the keys of `SECTIONS`. Each runs in a separate process, so that it can pin itself to its cores before
any library starts threads; for the same reason, sections import their peers after pinning.
"""

import logging
import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np
from table_output import print_header, print_row
from timing import create_random_genomes, measure_seconds, pin_process

import mincog
from mincog.envs import TASKS
from mincog.train.evaluation import engines

WALKER = "VisualWalker-v0"
CATCHER = "BlindCatcher-v0"
QUADRUPED = "ChemoQuadruped-v0"
GENOME_COUNT = 100
TRIAL_COUNT = 6  # as in the walker's and the catcher's "paper" trials
EPISODE_STEPS = 4500  # of the walker and the catcher
QUADRUPED_EPISODE_STEPS = 500
POLL_INTERVAL = 0.01  # s
BYTES_PER_MB = 2**20


def print_comparison(workload, peer, step_count, mincog_seconds, peer_seconds):
    """Print both rates in steps per second, and their ratio."""
    mincog_rate = step_count / mincog_seconds
    peer_rate = step_count / peer_seconds
    print_row(workload, f"{mincog_rate:,.0f}", peer, f"{peer_rate:,.0f}", f"{mincog_rate / peer_rate:.2f}")


def print_rates(label, step_counts, seconds):
    """Print a row of rates, in millions of steps per second."""
    print_row(label, *(f"{rate / 1e6:.3g}" for rate in np.divide(step_counts, seconds)))


def create_step_loop(env, step_count):
    """Return a function that steps a single or vector `env` with a constant action, including any resets."""
    env.reset(seed=0)
    action = env.action_space.sample()
    needs_manual_reset = isinstance(env, gymnasium.Env)

    def run_steps():
        for _ in range(step_count):
            _, _, terminated, truncated, _ = env.step(action)
            if needs_manual_reset and (terminated or truncated):
                env.reset()

    return run_steps


def benchmark_jax():
    """Compare the fused path with the faster of two JAX formulations of the same episodes."""
    pin_process(1)
    import jax_peer

    for env_id in (WALKER, CATCHER):
        evaluator = mincog.Evaluator(env_id, threads=1)
        genomes = create_random_genomes(GENOME_COUNT, evaluator.genome_size)
        result = evaluator(genomes, "paper")
        jax_rollouts = []
        for layout in jax_peer.LAYOUTS:
            rollout = jax_peer.create_rollout(evaluator.controller, genomes, result.trials, layout)
            jax_peer.check_errors(rollout(), result.error)
            jax_rollouts.append(rollout)
        mincog_seconds, *jax_seconds = measure_seconds(partial(evaluator, genomes, "paper"), *jax_rollouts, repeats=11)
        workload = f"fused {env_id}, {GENOME_COUNT} x {TRIAL_COUNT}"
        print_comparison(workload, "JAX", result.steps, mincog_seconds, min(jax_seconds))


def benchmark_physics():
    """Compare the quadruped on the batched engine with MuJoCo and PyBullet, which replay its actions."""
    pin_process(1)
    genome_count = 64
    champion = mincog.load(QUADRUPED)
    compare_physics_engines("the champion", champion, np.tile(champion.genome, (genome_count, 1)))
    default_agent = mincog.Agent(QUADRUPED)
    random_genomes = create_random_genomes(genome_count, len(default_agent.genome))
    compare_physics_engines("random genomes", default_agent, random_genomes)


def compare_physics_engines(label, agent, genomes):
    """Print the comparisons for `genomes` of `agent`'s controller."""
    import mujoco_peer

    from mincog.envs.physics.bullet import Simulation
    from mincog.envs.physics.friction_anchors import make_zero_slips
    from mincog.envs.tasks.quadruped.body import JOINT_LIMIT

    trial_count = 4
    replayed_episode_count = 8
    env = gymnasium.make(QUADRUPED, physics="pybullet")
    env.reset()
    task = env.task
    initial_state = env.state.body
    substeps = task.simulation_options.substeps
    evaluator = mincog.Evaluator.of(agent, threads=1, physics="batched")
    actions = evaluator(genomes[:replayed_episode_count], 1, record=True).recording.action[:, 0, 1:]
    targets = (JOINT_LIMIT * actions).tolist()

    run_mujoco = mujoco_peer.create_rollout(task, initial_state, np.repeat(targets, substeps, axis=1))
    final_heights = run_mujoco()[:, 3]
    assert np.all(abs(final_heights - 1) < 0.6), "MuJoCo's body must stay on its feet"

    simulation = Simulation()
    floor_velocities = list(map(tuple, make_zero_slips(task.links)))

    def run_pybullet_calls():
        for episode_targets in targets:
            simulation.reset(task.links, task.simulation_options, initial_state)
            for step_targets in episode_targets:
                simulation.step(step_targets, floor_velocities)

    def run_pybullet_env():
        for episode_actions in actions:
            env.reset()
            for action in episode_actions:
                env.step(action)

    seconds = measure_seconds(
        partial(evaluator, genomes, trial_count), run_mujoco, run_pybullet_calls, run_pybullet_env
    )
    # From here on, durations are per episode.
    batched_seconds = seconds[0] / (len(genomes) * trial_count)
    mujoco_seconds, pybullet_seconds, env_seconds = seconds[1:] / replayed_episode_count
    physics_step_count = QUADRUPED_EPISODE_STEPS * substeps
    workload = f"batched physics steps, {label}"
    print_comparison(workload, "MuJoCo", physics_step_count, batched_seconds, mujoco_seconds)
    print_comparison(workload, "PyBullet", physics_step_count, batched_seconds, pybullet_seconds)
    print_comparison(
        f"PyBullet env, {label}", "its bare engine calls", QUADRUPED_EPISODE_STEPS, env_seconds, pybullet_seconds
    )


def benchmark_envs():
    """Compare `step` of the single and the vector env with that of Gymnasium's CartPole."""
    pin_process(1)
    peer_env_id = "CartPole-v1"
    single_step_count = 10 * EPISODE_STEPS
    vector_step_count = EPISODE_STEPS + 1  # an episode and its autoreset
    env_count = 1024
    for env_id in (WALKER, CATCHER):
        seconds = measure_seconds(
            create_step_loop(gymnasium.make(env_id), single_step_count),
            create_step_loop(gymnasium.make(peer_env_id), single_step_count),
        )
        print_comparison(f"make({env_id}).step", peer_env_id, single_step_count, *seconds)
        seconds = measure_seconds(
            create_step_loop(gymnasium.make_vec(env_id, env_count), vector_step_count),
            create_step_loop(gymnasium.make_vec(peer_env_id, env_count), vector_step_count),
        )
        workload = f"make_vec({env_id}, {env_count}).step"
        print_comparison(workload, f"native vector {peer_env_id}", vector_step_count * env_count, *seconds)


def benchmark_evotorch():
    """Compare the general path with EvoTorch's `VecGymNE`, on MLPs of the same size and weights."""
    pin_process(1)
    import torch
    from torch import nn

    torch.jit.script = lambda function: function  # EvoTorch's import needs it
    from evotorch.neuroevolution import VecGymNE

    logging.getLogger("evotorch").setLevel(logging.ERROR)
    hidden_size = 8  # the defaults of the built-in MLP
    weight_limit = 4
    for env_id in (WALKER, "Pendulum-v1"):
        evaluator = mincog.Evaluator(env_id, "mlp", path="general", threads=1)
        ports = evaluator.controller.ports
        network = nn.Sequential(
            nn.Linear(len(ports.sensors), hidden_size), nn.Tanh(), nn.Linear(hidden_size, len(ports.motors)), nn.Tanh()
        )
        problem = VecGymNE(env_id, network)
        assert problem.solution_length == evaluator.genome_size, "the peer's network has a different size"
        genomes = create_random_genomes(GENOME_COUNT, evaluator.genome_size)
        solutions = problem.generate_batch(GENOME_COUNT)
        solutions.set_values(torch.from_numpy(weight_limit * genomes))
        seconds = measure_seconds(partial(evaluator, genomes, 1), partial(problem.evaluate, solutions), repeats=3)
        print_comparison(f"general path, MLP on {env_id}", "VecGymNE", evaluator(genomes, 1).steps, *seconds)


def benchmark_threads():
    """Compare two threads with one, and a Shapley analysis with as many episodes without lesions."""
    pin_process(2)
    serial_evaluator = mincog.Evaluator(WALKER, threads=1)
    parallel_evaluator = mincog.Evaluator(WALKER, threads=2)
    steps_per_genome = TRIAL_COUNT * EPISODE_STEPS
    genomes = create_random_genomes(GENOME_COUNT, serial_evaluator.genome_size)
    seconds = measure_seconds(
        partial(parallel_evaluator, genomes, "paper"), partial(serial_evaluator, genomes, "paper"), repeats=41
    )
    workload = f"fused walker on two cores, {GENOME_COUNT} x {TRIAL_COUNT}"
    print_comparison(workload, "one core", GENOME_COUNT * steps_per_genome, *seconds)

    lesion_set_count = 4096  # in the walker's Shapley analysis
    champion_copies = np.tile(mincog.load(WALKER).genome, (lesion_set_count, 1))
    seconds = measure_seconds(
        partial(mincog.shapley, WALKER), partial(parallel_evaluator, champion_copies, "paper"), repeats=3
    )
    workload = f"Shapley values, {lesion_set_count:,} sets x {TRIAL_COUNT}"
    print_comparison(workload, "intact rollouts", lesion_set_count * steps_per_genome, *seconds)


def benchmark_interfaces():
    """Measure every task through every interface, in millions of env steps per second on one core."""
    pin_process(1)
    print_env_rates()
    print_evaluator_rates()
    print_evaluator_memory()


def print_env_rates():
    env_counts = (1, 7, 1024, 16_384)
    single_step_count = 500
    vector_step_count = 20
    step_counts = [single_step_count, *(vector_step_count * env_count for env_count in env_counts)]
    print_header("task", "single", *(f"vector {env_count:,}" for env_count in env_counts))
    for env_id in TASKS:
        env_args = engines.get_fast_args(env_id, {})
        step_loops = [create_step_loop(gymnasium.make(env_id, **env_args), single_step_count)]
        for env_count in env_counts:
            step_loops.append(create_step_loop(gymnasium.make_vec(env_id, env_count, **env_args), vector_step_count))
        print_rates(env_id, step_counts, measure_seconds(*step_loops, repeats=3))


def print_evaluator_rates():
    cases = [("fused", 1), ("fused", 37), ("fused", 100), ("fused", 1000), ("general", 100)]  # path, genome count
    print_header("task, controller", *(f"{path} {genome_count} x {TRIAL_COUNT}" for path, genome_count in cases))
    for env_id in TASKS:
        env_args = engines.get_fast_args(env_id, {})
        controller_names = [mincog.Evaluator(env_id).controller.name]
        if env_id in (WALKER, QUADRUPED):
            controller_names += ["ctrnn", "mlp", "gru"]
        for controller_name in controller_names:
            evaluations = []
            for path, genome_count in cases:
                evaluator = mincog.Evaluator(env_id, controller_name, threads=1, path=path, **env_args)
                genomes = create_random_genomes(genome_count, evaluator.genome_size)
                evaluations.append(partial(evaluator, genomes, TRIAL_COUNT))
            step_counts = [evaluate().steps for evaluate in evaluations]
            print_rates(f"{env_id}, {controller_name}", step_counts, measure_seconds(*evaluations, repeats=1))


def print_evaluator_memory():
    evaluator = mincog.Evaluator(WALKER, threads=1)
    evaluator(create_random_genomes(1, evaluator.genome_size), TRIAL_COUNT)  # compiles the kernel
    for genome_count in (100, 1000, 10_000):
        tracemalloc.start()
        evaluator(create_random_genomes(genome_count, evaluator.genome_size), TRIAL_COUNT)
        _, peak_bytes = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        print(f"peak memory for {genome_count:,} walkers x {TRIAL_COUNT}: {peak_bytes / BYTES_PER_MB:.1f} MB")


def time_command(working_directory, arguments, awaited_file=None):
    """Return the seconds until `mincog` with `arguments` exits, or until it writes `awaited_file`."""
    start_time = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "mincog", *arguments],
        cwd=working_directory,
        env=os.environ | {"MINCOG_CACHE_DIR": str(working_directory / "cache")},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    while process.poll() is None and not (awaited_file and awaited_file.exists()):
        time.sleep(POLL_INTERVAL)
    assert not process.returncode, f"mincog {' '.join(arguments)} exited with code {process.returncode}"
    process.kill()
    return time.perf_counter() - start_time


def benchmark_commands():
    """Measure each command in seconds, twice: without its kernels in the cache, and then with them."""
    pin_process(2)
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = Path(temporary_directory)
        print(f"--help: {time_command(directory, ['train', '--help']):.1f}")
        for env_id in (WALKER, QUADRUPED):
            training_seconds = []
            for run_name in (f"{env_id}-cold", f"{env_id}-warm"):
                arguments = ["train", "--env", env_id, "--out", run_name]
                training_seconds.append(time_command(directory, arguments, directory / run_name / "checkpoint.npz"))
            print(f"{env_id}: first generation saved:", *(f"{seconds:.1f}" for seconds in training_seconds))
            for command in ("eval", "lesion", "replay", "analyze"):
                cold_seconds = time_command(directory, [command, env_id])
                warm_seconds = time_command(directory, [command, env_id])
                print(f"{env_id}: {command}: {cold_seconds:.1f} {warm_seconds:.1f}", flush=True)


SECTIONS = {
    "jax": benchmark_jax,
    "physics": benchmark_physics,
    "envs": benchmark_envs,
    "evotorch": benchmark_evotorch,
    "threads": benchmark_threads,
    "commands": benchmark_commands,
    "interfaces": benchmark_interfaces,
}


def main():
    section_names = sys.argv[1:] or list(SECTIONS)
    if len(section_names) == 1:
        SECTIONS[section_names[0]]()
        return
    print_header("work", "our steps/s", "peer", "its steps/s", "ratio")
    for section_name in section_names:
        subprocess.run([sys.executable, __file__, section_name], check=True)


if __name__ == "__main__":
    main()
