"""Runs a function on lanes and on floats, to compare the results."""

import numpy as np

from mincog.envs.lanes.blocks import Layout, from_blocks, to_blocks
from mincog.envs.lanes.control_flow import trace_all_branches
from mincog.envs.lanes.kernel import compile_kernel
from mincog.envs.lanes.targets import get_default_target


def run_on_lanes(function, *columns, width=None):
    """Compile `function`, and return its result for each row of `columns`, which has one column per argument."""
    width = width or get_default_target().width
    blocks = to_blocks(np.array(columns, np.float32).T, width)

    def kernel_body(block):
        result = trace_all_branches(function, *block.load())
        block.store([result] * len(columns))

    kernel = compile_kernel(kernel_body, [Layout(len(columns))], width)
    kernel((blocks,))
    return from_blocks(blocks, len(columns[0]))[:, 0]


def run_on_floats(function, *columns):
    return list(map(function, *columns, strict=True))
