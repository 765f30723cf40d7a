"""The compiler's back ends. Tracing produces the same `KernelIR` for all of them, and a `Target` makes it callable."""

import functools
import os

from .base import Kernel, KernelIR, Target
from .cpu import CPUTarget

__all__ = ["CPUTarget", "Kernel", "KernelIR", "Target", "get_default_target"]


@functools.cache
def get_default_target() -> Target:
    """Return the target for this process: the host's processor, or the one that MINCOG_CPU names at the first call.

    An object that may be unpickled on another machine should call this there, and not store the result.
    """
    processor = os.environ.get("MINCOG_CPU")
    return CPUTarget(processor=processor) if processor else CPUTarget.detect_host()
