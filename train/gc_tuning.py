"""Garbage collector settings for the processes that mincog starts: the command line and its workers."""

import atexit
import gc

ALLOCATIONS_BETWEEN_COLLECTIONS = 100_000


def raise_gc_threshold() -> None:
    """Collect garbage less often, and not at all when the interpreter exits.

    Importing torch and the other dependencies creates a million objects. At the default threshold, traversing them
    took a quarter of a short run.
    """
    gc.set_threshold(ALLOCATIONS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
