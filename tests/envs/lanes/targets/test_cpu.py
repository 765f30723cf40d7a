"""`CPUTarget` as a value, and as the key of the kernel caches."""

import dataclasses
import pickle

import numpy as np
import pytest

from mincog.envs.lanes.blocks import Layout, from_blocks, to_blocks
from mincog.envs.lanes.kernel import compile_kernel, generate_ir
from mincog.envs.lanes.targets import CPUTarget, Target, get_default_target

GENERIC_TARGET = CPUTarget(processor="generic")


def square_field(block):
    (value,) = block.load()
    block.store([value * value])


def test_unpickled_target_shares_loaded_kernels():
    target = CPUTarget.detect_host()
    unpickled_target = pickle.loads(pickle.dumps(target))
    kernel = compile_kernel(square_field, [Layout(1)], target=target)
    assert compile_kernel(square_field, [Layout(1)], target=unpickled_target) is kernel


@pytest.mark.parametrize("target", [GENERIC_TARGET, CPUTarget.detect_host()], ids=["generic", "host"])
def test_kernel_defaults_to_width_of_its_target(target):
    rows = np.arange(40, dtype=np.float32).reshape(-1, 1)
    blocks = to_blocks(rows, target.width)
    compile_kernel(square_field, [Layout(1)], target=target)((blocks,))
    np.testing.assert_array_equal(from_blocks(blocks, len(rows)), rows**2)


@pytest.mark.parametrize(
    "changes", [{"triple": "wasm32"}, {"processor": "znver4"}, {"features": "+avx2"}, {"options": ()}], ids=str
)
def test_disk_cache_distinguishes_targets(changes, tmp_path, monkeypatch):
    monkeypatch.setenv("MINCOG_CACHE_DIR", str(tmp_path))
    Target.load.cache_clear()
    kernel_ir = generate_ir(square_field, [Layout(1)], 8)
    assert not GENERIC_TARGET.is_cached(kernel_ir)
    GENERIC_TARGET.load(kernel_ir)
    assert GENERIC_TARGET.is_cached(kernel_ir)
    assert not dataclasses.replace(GENERIC_TARGET, **changes).is_cached(kernel_ir)


def test_default_target_honours_mincog_cpu(monkeypatch):
    monkeypatch.setenv("MINCOG_CPU", "generic")
    target = get_default_target.__wrapped__()
    assert (target.name, target.width, target.features) == ("generic", 8, "")
