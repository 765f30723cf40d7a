"""Keeps Ctrl-C from being lost. Torch discards exceptions while it probes EvoTorch's tensors, as do finalisers."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def latch_interrupts() -> Iterator[Callable[[], None]]:
    """Yield a function that raises KeyboardInterrupt again if a SIGINT has arrived inside this context."""
    was_interrupted = False

    def handle_interrupt(*_: object) -> None:
        nonlocal was_interrupted
        was_interrupted = True
        raise KeyboardInterrupt

    def raise_if_interrupted() -> None:
        if was_interrupted:
            raise KeyboardInterrupt

    is_main_thread = threading.current_thread() is threading.main_thread()
    replaces_handler = is_main_thread and signal.getsignal(signal.SIGINT) is signal.default_int_handler
    if replaces_handler:
        signal.signal(signal.SIGINT, handle_interrupt)
    try:
        yield raise_if_interrupted
    except Exception:  # torch may also convert the interrupt to an error of its own
        raise_if_interrupted()
        raise
    finally:
        if replaces_handler:
            signal.signal(signal.SIGINT, signal.default_int_handler)
