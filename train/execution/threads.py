"""The threads that run compiled kernels, which release the GIL."""

import os
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import lru_cache
from queue import Empty, SimpleQueue

from .executor import Job

MAX_CACHED_POOLS = 4  # the threads of any other pool exit

_COUNT_FREE_CORES: ContextVar[Callable[[], int]] = ContextVar("count_free_cores", default=lambda: 1)

type _JobQueue = SimpleQueue[tuple[Job[object], Future[object]] | None]  # None stops a thread


class ThreadPool:
    """Runs jobs in the order of submission, on `thread_count` threads. One of those is the thread that calls `wait`.

    So the caller can run Python code between `submit` and `wait`, without competing for a core. `ThreadPoolExecutor`
    cannot use its caller like that.
    """

    def __init__(self, thread_count: int) -> None:
        self.thread_count = thread_count
        self._queue: _JobQueue = SimpleQueue()
        for _ in range(thread_count - 1):
            threading.Thread(target=_run_queued_jobs, args=[self._queue], name="mincog", daemon=True).start()
            weakref.finalize(self, self._queue.put, None).atexit = False

    def submit(self, jobs: Iterable[Job[object]]) -> list[Future[object]]:
        entries = [(job, Future[object]()) for job in jobs]
        for entry in entries:
            self._queue.put(entry)
        return [future for _, future in entries]

    def wait(self, futures: Sequence[Future[object]]) -> None:
        """Run queued jobs until `futures` are done. If one fails or the wait is interrupted, cancel the others."""
        try:
            for future in futures:
                with suppress(Empty):
                    while not future.done() and (entry := self._queue.get_nowait()):
                        _run_job(*entry)
                future.result()
        except BaseException:
            for future in futures:
                future.cancel()
            raise


def _run_queued_jobs(queue: _JobQueue) -> None:
    while entry := queue.get():
        _run_job(*entry)
        del entry  # or an idle thread would keep its last job's arrays


def _run_job(job: Job[object], future: Future[object]) -> None:
    if not future.set_running_or_notify_cancel():
        return
    try:
        result = job()
    except BaseException as error:
        future.set_exception(error)
        if not isinstance(error, Exception):  # Ctrl-C is meant for this thread, whichever job it runs
            raise
    else:
        future.set_result(result)


def get_thread_pool(thread_count: int) -> ThreadPool:
    """Return this process's pool of `thread_count` threads, or of more inside `use_free_cores`."""
    count_free_cores = _COUNT_FREE_CORES.get()
    return _get_pool_of_process(os.getpid(), max(thread_count, count_free_cores()))


@lru_cache(MAX_CACHED_POOLS)
def _get_pool_of_process(pid: int, thread_count: int) -> ThreadPool:
    """`pid` is part of the cache key, since a forked process has none of its parent's threads."""
    return ThreadPool(thread_count)


@contextmanager
def use_free_cores(count_free_cores: Callable[[], int]) -> Iterator[None]:
    """In this context, each pool has at least as many threads as `count_free_cores` returns when it is requested."""
    with _COUNT_FREE_CORES.set(count_free_cores):
        yield
