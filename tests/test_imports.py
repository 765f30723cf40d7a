"""The package imports correctly whatever the working directory contains."""

from pathlib import Path

import pytest

from .train.run_helpers import run_python

REPOSITORY_ROOT = Path(__file__).parents[1]
ASSERT_FUSED_PATH = "assert mincog.Evaluator('LeggedWalker-v0').path == 'fused'"


@pytest.mark.parametrize("modules", ["mincog, envs", "envs, mincog"])
def test_importing_envs_from_a_checkout_does_not_break_the_package(modules):
    assert not run_python("-c", f"import {modules}; {ASSERT_FUSED_PATH}", cwd=REPOSITORY_ROOT).stderr


def test_directory_named_mincog_does_not_shadow_the_package(tmp_cwd):
    (tmp_cwd / "mincog").mkdir()  # like a clone, it has no __init__.py
    assert run_python("-c", "import mincog; print(mincog.Evaluator('LeggedWalker-v0').path)").stdout.strip() == "fused"
