"""The stack on which a CPU kernel runs."""

from ..script_runner import run_script

LARGE_FRAMES_SCRIPT = """
import threading
from concurrent.futures import ThreadPoolExecutor
import numpy as np
from mincog.envs.lanes.blocks import Layout, to_blocks
from mincog.envs.lanes.control_flow import emit_loop
from mincog.envs.lanes.dynamic_array import DynamicArray
from mincog.envs.lanes.kernel import compile_kernel

ROW_COUNT = 200_000  # 12.8 MB at 16 lanes

def sum_rows(block):
    rows = DynamicArray(ROW_COUNT)
    (value,) = block.load()
    emit_loop(ROW_COUNT, lambda index, _: rows.append(value), None)
    block.store([rows.fold(lambda row, total: (row, total + row), 0.0)])

def run_kernel(value):
    blocks = to_blocks(np.full((160, 1), value), 16)
    compile_kernel(sum_rows, [Layout(1)], 16)((blocks,))
    return np.unique(blocks).item() / ROW_COUNT

threading.stack_size(512 * 1024)
with ThreadPoolExecutor(4) as pool:
    for result in pool.map(run_kernel, range(8)):
        print("RESULT", result)
print("RESULT", threading.stack_size())
"""


def test_frames_larger_than_the_thread_stack_run_concurrently(tmp_path):
    assert run_script(LARGE_FRAMES_SCRIPT, MINCOG_CACHE_DIR=str(tmp_path)) == [*range(8), 512 * 1024]
