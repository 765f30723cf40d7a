"""Timing helpers for a noisy machine: the measured functions are interleaved, and the median of each is reported."""

import time
from collections.abc import Callable

import numpy as np
import psutil

PROCESS = psutil.Process()
AVAILABLE_CORES = PROCESS.cpu_affinity() if hasattr(PROCESS, "cpu_affinity") else []  # macOS cannot pin a process


def pin_process(core_count: int) -> None:
    """Restrict this process to `core_count` cores. Only threads that start later inherit the restriction."""
    if AVAILABLE_CORES:
        PROCESS.cpu_affinity(AVAILABLE_CORES[:core_count])


def measure_seconds(*functions: Callable[[], object], repeats: int = 7) -> np.ndarray:
    """Return the median duration of each function over `repeats` interleaved calls, after one warm-up call."""
    seconds = np.empty((repeats + 1, len(functions)))
    for repetition in range(repeats + 1):
        for index, function in enumerate(functions):
            start_time = time.perf_counter()
            function()
            seconds[repetition, index] = time.perf_counter() - start_time
    return np.median(seconds[1:], axis=0)


def create_random_genomes(genome_count: int, genome_size: int) -> np.ndarray:
    """Return genomes that are uniform in [-1, 1], from a fixed seed."""
    return np.random.default_rng(0).uniform(-1, 1, (genome_count, genome_size)).astype(np.float32)
