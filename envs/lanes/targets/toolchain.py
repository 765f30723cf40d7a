"""The uses of LLVM that do not depend on the back end: its process-wide options, and the optimization passes."""

import hashlib
import sys
import threading
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
from llvmlite import binding as llvm

LLVM_LOCK = threading.Lock()  # LLVM's options and the pass manager are shared by the whole process


def compute_compiler_digest(*source_paths: str) -> str:
    """Hash the versions of Python and llvmlite, this module, and a back end's modules at `source_paths`."""
    sources = [Path(path).read_bytes() for path in (__file__, *source_paths)]
    return hashlib.sha256(repr((sys.version, llvmlite.__version__, sources)).encode()).hexdigest()


def set_options(*options: str) -> None:
    """Set LLVM command-line `options`. They stay in effect for every later compilation, on any target."""
    for option in options:
        llvm.set_option("mincog", option)


def optimize_module(module: Any, target_machine: Any) -> None:
    """Give `module` the triple and the data layout of `target_machine`, and run the optimization passes in place."""
    module.triple = target_machine.triple
    module.data_layout = str(target_machine.target_data)
    with llvm.create_pass_builder(target_machine, llvm.create_pipeline_tuning_options()) as pass_builder:
        _get_pass_manager().run(module, pass_builder)


@cache
def _get_pass_manager() -> Any:
    """Return the one pass manager, which is shared because llvmlite never frees them.

    Few passes are needed, since tracing has already unrolled loops, inlined calls and folded constants.
    """
    pass_manager = llvm.create_new_module_pass_manager()
    pass_manager.add_sroa_pass()
    pass_manager.add_aggressive_dce_pass()
    pass_manager.add_instruction_combine_pass()
    pass_manager.add_simplify_cfg_pass()
    pass_manager.add_instruction_namer_pass()
    return pass_manager
