"""The kernel cache."""

import gc

import gymnasium
import psutil

from mincog.envs.lanes import cache

from .script_runner import run_script

TWO_WIRINGS_SCRIPT = """
import numpy as np
import mincog

for controller_args in ({"neurons": 4, "motors": "1 2 3"}, {"neurons": 4, "motors": "4 2 1"}):
    evaluator = mincog.Evaluator("LeggedWalker-v0", "ctrnn", controller_args)
    genomes = np.random.default_rng(0).uniform(-1, 1, (50, evaluator.genome_size))
    print("RESULT", evaluator(genomes, 2).error.mean())
"""

DISABLE_COMPILER_SCRIPT = """
from mincog.envs.lanes.targets import CPUTarget

CPUTarget._compile = None
"""

SCORE_CHAMPIONS_SCRIPT = """
import mincog

print("RESULT", mincog.score("VisualWalker-v0", trials="validation").error[0])
print("RESULT", mincog.score("ChemoQuadruped-v0", trials="validation", physics="batched").error[0])
"""


def test_cache_distinguishes_wirings_and_recovers_from_corrupt_entries(tmp_path):
    cache_directory = str(tmp_path)
    expected_errors = run_script(TWO_WIRINGS_SCRIPT, MINCOG_CACHE_DIR=cache_directory)
    assert expected_errors[0] != expected_errors[1]

    cached_errors = run_script(DISABLE_COMPILER_SCRIPT + TWO_WIRINGS_SCRIPT, MINCOG_CACHE_DIR=cache_directory)
    assert cached_errors == expected_errors

    truncated_path, zeroed_path, swapped_path = sorted(tmp_path.iterdir())
    valid_entry = zeroed_path.read_bytes()
    truncated_path.write_bytes(truncated_path.read_bytes()[:1000])
    zeroed_path.write_bytes(valid_entry[:512] + bytes(512) + valid_entry[1024:])
    swapped_path.write_bytes(valid_entry)
    assert run_script(TWO_WIRINGS_SCRIPT, MINCOG_CACHE_DIR=cache_directory) == expected_errors


def test_memory_use_and_cache_size_are_bounded(tmp_path, monkeypatch):
    monkeypatch.setenv("MINCOG_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(cache, "MAX_KERNELS", 30)
    resident_sizes = []
    for index in range(200):
        gymnasium.make("BlindCatcher-v0", ray_range=400 + index).reset()
        if index in (79, 199):
            gc.collect()
            resident_sizes.append(psutil.Process().memory_info().rss)
    assert resident_sizes[1] - resident_sizes[0] < 8 * 2**20
    assert len(list(tmp_path.iterdir())) == 30


def test_champions_score_well_with_unwritable_cache_and_without_avx():
    unwritable_directory = f"{__file__}/cache"  # its parent is a file
    walker_error, quadruped_error = run_script(
        SCORE_CHAMPIONS_SCRIPT, MINCOG_CPU="generic", MINCOG_CACHE_DIR=unwritable_directory
    )
    assert walker_error < 0.1
    assert quadruped_error < 0.4
