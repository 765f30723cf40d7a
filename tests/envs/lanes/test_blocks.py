"""The memory layout of a kernel's arrays."""

import numpy as np
import pytest

from mincog.envs.lanes.blocks import Layout, from_blocks, to_blocks
from mincog.envs.lanes.kernel import compile_kernel
from mincog.envs.lanes.targets import get_default_target

WIDTH = get_default_target().width


@pytest.mark.parametrize("field_count", [1, 2, 3, 15, 17, 40])
def test_load_rows_and_store_rows_preserve_values(field_count):
    input_rows = np.arange(2 * WIDTH * field_count, dtype=np.float32).reshape(-1, field_count)
    output_rows = np.zeros_like(input_rows)
    output_blocks = to_blocks(output_rows, WIDTH)

    def copy_rows(block_target, row_source, row_target):
        block_target.store(row_source.load_rows())
        row_target.store_rows(row_source.load_rows())

    kernel = compile_kernel(copy_rows, [Layout(field_count)] * 3)
    kernel((output_blocks, input_rows, output_rows))
    np.testing.assert_array_equal(from_blocks(output_blocks, len(input_rows)), input_rows)
    np.testing.assert_array_equal(output_rows, input_rows)
