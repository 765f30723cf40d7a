"""Measure how much of the kernel's speed reaches a run: `python benchmarks/scaling.py [SECTION ...]`."""

import sys
import tempfile
import time
from functools import partial
from unittest.mock import patch

import numpy as np
from table_output import print_header, print_row
from timing import create_random_genomes, measure_seconds

import mincog
from mincog.agents.controller import use_deterministic_torch
from mincog.train.evaluation import fused
from mincog.train.evaluation.rollout_kernel import RolloutArrays
from mincog.train.loop.race import Race
from mincog.train.runs import studies
from mincog.train.runs.config_resolution import create_evaluator, resolve_config
from mincog.train.storage.checkpoint import TrainingState

WALKER = "VisualWalker-v0"
LEGGED_WALKER = "LeggedWalker-v0"
GENERATION_COUNTS = {WALKER: 240, LEGGED_WALKER: 300}  # about those of a default run
SEED_COUNT = 32
VARIED_VALUES = {"step_size": [0.3, 0.4]}
# One search of 128 episodes a generation, for about 10 s of one core's time.
SMALL_GENERATIONS = dict(searches=1, population=32, trials=3, validate_every=50, generations=600, target=None)
EMULATED_CORE_COUNT = 16


def measure_kernel_speed(env_id):
    """Return the env steps per second of one call with 512 genomes × 16 trials, on all cores."""
    evaluator = mincog.Evaluator(env_id)
    evaluate = partial(evaluator, create_random_genomes(512, evaluator.genome_size), 16)
    (seconds,) = measure_seconds(evaluate)
    return evaluate().steps / seconds


def print_speed(label, env_id, step_count, seconds):
    kernel_speed = measure_kernel_speed(env_id)
    speed = step_count / seconds
    print_row(label, f"{speed / 1e6:.0f}", f"{kernel_speed / 1e6:.0f}", f"{speed / kernel_speed:.0%}")


def benchmark_run():
    """Time default runs from their second generation to their last, with validation and checkpoints."""
    print_header("Run", "Search steps, M/s", "Kernel, M/s", "Fraction")
    for env_id, generation_count in GENERATION_COUNTS.items():
        with tempfile.TemporaryDirectory() as directory:
            run = mincog.evolve(env_id, directory, quiet=True, generations=generation_count, early_stop=False)
            print_speed(env_id, env_id, np.ptp(run.history["env_steps"]), np.ptp(run.history["seconds"]))


def benchmark_seeds():
    """Time whole calls, with the workers' start-up and every run's final test and figure."""
    print_header("Call", "Search steps, M/s", "Kernel, M/s", "Fraction")
    calls = {
        f"runs={SEED_COUNT}": partial(mincog.evolve, WALKER, runs=SEED_COUNT),
        f"a study of {SEED_COUNT} runs": partial(mincog.study, WALKER, VARIED_VALUES, runs=SEED_COUNT // 2),
    }
    for label, call in calls.items():
        with tempfile.TemporaryDirectory() as directory:
            start_time = time.perf_counter()
            result = call(out=directory, quiet=True, **SMALL_GENERATIONS)
            seconds = time.perf_counter() - start_time
            runs = result.conditions.values() if isinstance(result, mincog.Study) else [result]
            step_count = sum(member.summary["env_steps"] for run in runs for member in run.members)
            print_speed(label, WALKER, step_count, seconds)


def benchmark_study():
    """Measure the work that a study does in the calling process alone, before and after its runs."""
    seconds_in_runs = []

    def time_runs(*arguments, continue_seeds=studies.continue_seeds):
        start_time = time.perf_counter()
        continue_seeds(*arguments)
        seconds_in_runs.append(time.perf_counter() - start_time)

    with tempfile.TemporaryDirectory() as directory, patch.object(studies, "continue_seeds", time_runs):
        start_time = time.perf_counter()
        mincog.study(WALKER, VARIED_VALUES, directory, quiet=True, runs=SEED_COUNT // 2, searches=1, generations=1)
        serial_seconds = time.perf_counter() - start_time - sum(seconds_in_runs)
    print(f"A study of {SEED_COUNT} runs takes {serial_seconds:.1f} s outside them.")


class KernelRecorder:
    """Records the time and the outputs of kernel calls, and can replay them while sleeping for as long as they took.

    A sleeping thread needs no core and releases the GIL. So a replay has the timing of a machine with a core for each
    thread, if the cores do not slow each other down.
    """

    def __init__(self):
        self.seconds = 0.0
        self.block_count = 0
        self.intervals = []
        self._outputs_by_inputs = {}

    def run_timed(self, kernel, arrays):
        start_time = time.perf_counter()
        kernel(arrays)
        end_time = time.perf_counter()
        self.intervals.append((start_time, end_time))
        self.seconds += end_time - start_time
        self.block_count += len(arrays[0])

    def record(self, kernel, arrays):
        blocks = RolloutArrays(*arrays)
        key = self._get_key(blocks)
        kernel(arrays)
        self._outputs_by_inputs[key] = (blocks.episodes.copy(), blocks.failures.copy())

    def replay(self, kernel, arrays):
        blocks = RolloutArrays(*arrays)
        blocks.episodes[:], blocks.failures[:] = self._outputs_by_inputs[self._get_key(blocks)]
        time.sleep(len(blocks.episodes) * self.seconds / self.block_count)

    def _get_key(self, blocks):
        return hash((blocks.episodes.tobytes(), blocks.parameters[:, :, -1].tobytes()))


@use_deterministic_torch()
def time_race(env_id, thread_count, call_kernel):
    """Return the start and the end of a default run's generations from the second on, as `time.perf_counter` values.

    The kernel is called through `call_kernel(kernel, arrays)`.
    """
    config = resolve_config(env_id, {"generations": GENERATION_COUNTS[env_id], "early_stop": False})
    compile_kernel = fused.compile_kernel
    with patch.object(fused, "compile_kernel", lambda *arguments: partial(call_kernel, compile_kernel(*arguments))):
        race = Race(config, create_evaluator(config, core_count=thread_count), TrainingState())
        race.run_round()  # it loads the kernel
        start_time = time.perf_counter()
        while not race.is_finished:
            race.run_round()
    return start_time, time.perf_counter()


def benchmark_serial():
    """Measure the fraction of a one-thread run that is outside the kernel, and the speed-up on emulated cores."""
    print_header("Run", "Serial fraction", "Amdahl's law", f"{EMULATED_CORE_COUNT} emulated cores")
    for env_id in GENERATION_COUNTS:
        recorder = KernelRecorder()
        start_time, end_time = time_race(env_id, 1, recorder.run_timed)
        single_thread_seconds = end_time - start_time
        kernel_seconds = sum(end - start for start, end in recorder.intervals if start > start_time)
        serial_fraction = 1 - kernel_seconds / single_thread_seconds
        amdahl_speed_up = 1 / (serial_fraction + (1 - serial_fraction) / EMULATED_CORE_COUNT)
        time_race(env_id, EMULATED_CORE_COUNT, recorder.record)
        speed_up = single_thread_seconds / np.ptp(time_race(env_id, EMULATED_CORE_COUNT, recorder.replay))
        print_row(env_id, f"{serial_fraction:.1%}", f"{amdahl_speed_up:.1f}×", f"{speed_up:.1f}×")


SECTIONS = {"run": benchmark_run, "seeds": benchmark_seeds, "study": benchmark_study, "serial": benchmark_serial}

if __name__ == "__main__":
    for name in sys.argv[1:] or SECTIONS:
        SECTIONS[name]()
