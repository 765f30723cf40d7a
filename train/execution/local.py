"""The executor that uses processes on this machine."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from functools import cache, partial
from importlib import import_module
from queue import SimpleQueue
from typing import Any, Self

from joblib.externals.loky import ProcessPoolExecutor, process_executor

from ...envs.log import warn_once
from .executor import Executor, Job

IDLE_TIMEOUT = 300  # s, after which a worker without jobs exits
POLL_INTERVAL = 0.001  # s
MAX_WORKER_GROWTH = 2 * 2**30  # bytes, after which a worker is taken to leak memory, and is replaced


class LocalExecutor(Executor):
    """Runs jobs in the calling process and in `process_count` - 1 workers. Each takes the next job when it is free.

    The workers take seconds to start, and get no job until then. So a few short jobs never wait for them.

    Args:
        process_count: The number of jobs to run at the same time.
        initializer: A function that each worker calls before its first job.
    """

    def __init__(self, process_count: int, initializer: Callable[[], object] | None = None) -> None:
        self._process_count = process_count
        self._initializer = initializer
        self._pool: ProcessPoolExecutor | None = None
        self._start_up: Future[Any] | None = None

    def get_process_count(self) -> int:
        return self._process_count

    def start_workers(self) -> Future[Any]:
        """Start the workers, unless they are running. Return a future that is done once they accept jobs."""
        if self._start_up is None:
            initializer = partial(_initialize_worker, self._initializer)
            self._pool = ProcessPoolExecutor(self._process_count - 1, timeout=IDLE_TIMEOUT, initializer=initializer)
            try:
                self._start_up = self._pool.submit(os.getpid)
            except Exception as error:  # the initializer holds the user's objects, whose pickling may raise anything
                self._start_up = Future()
                self._start_up.set_exception(error)
            _wait_until_dequeued(self._start_up)
        return self._start_up

    def run_jobs[T](self, jobs: Sequence[Job[T]]) -> Iterator[tuple[int, T]]:
        dispatcher = _Dispatcher(jobs)
        try:
            entry = dispatcher.take_job()
            if self._process_count > 1 and len(jobs) > 1:
                self.start_workers().add_done_callback(partial(self._start_dispatching, dispatcher))
            unreported_count = len(jobs)
            while unreported_count:
                if entry:
                    index, job = entry
                    result = job()
                    entry = None
                else:
                    index, future = dispatcher.finished.get()
                    result = future.result()
                unreported_count -= 1
                yield index, result
                if dispatcher.finished.empty():
                    entry = dispatcher.take_job()
        except BaseException:
            dispatcher.cancel()
            self.close(kill_workers=True)
            raise

    def _start_dispatching(self, dispatcher: _Dispatcher[Any], start_up: Future[Any]) -> None:
        pool = self._pool
        if pool is None or start_up.cancelled():  # closed while the workers started
            return
        if error := start_up.exception():
            warn_once(f"all jobs run in this process, as the workers did not start: {type(error).__name__}: {error}")
            return
        for _ in range(self._process_count - 1):
            dispatcher.submit_next_job(pool)

    def close(self, kill_workers: bool = False) -> None:
        """Stop the workers, at once if they are still starting or with `kill_workers`. A later job starts new ones."""
        pool = self._pool
        is_starting = self._start_up is not None and not self._start_up.done()
        self._pool = None
        self._start_up = None
        if pool is not None:
            pool.shutdown(kill_workers=kill_workers or is_starting)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _initialize_worker(initializer: Callable[[], object] | None) -> None:
    # Loky replaces a worker that grows by 300 MB after its first job. That job is empty here, and PyBullet needs more.
    process_executor._MAX_MEMORY_LEAK_SIZE = MAX_WORKER_GROWTH
    if initializer:
        initializer()


def _wait_until_dequeued(future: Future[Any]) -> None:
    """Loky's manager thread raises KeyError if the workers are killed before it has seen a submitted job."""
    while not (future.running() or future.done()):
        time.sleep(POLL_INTERVAL)


class _Dispatcher[T]:
    """A queue of jobs, which supplies the workers from loky's callbacks while the caller runs a job of its own.

    Attributes:
        finished: The index and the future of each job that a worker has finished.
    """

    def __init__(self, jobs: Sequence[Job[T]]) -> None:
        self.finished: SimpleQueue[tuple[int, Future[T]]] = SimpleQueue()
        self._pending = deque(enumerate(jobs))
        self._latest_future: Future[T] | None = None
        self._lock = threading.RLock()

    def take_job(self) -> tuple[int, Job[T]] | None:
        """Remove the next job, and return it with its index. Return None if there is none."""
        with self._lock:
            return self._pending.popleft() if self._pending else None

    def cancel(self) -> None:
        """Submit no more jobs, so that the workers may be killed."""
        with self._lock:
            self._pending.clear()
        if self._latest_future:
            _wait_until_dequeued(self._latest_future)

    def submit_next_job(self, pool: ProcessPoolExecutor) -> None:
        """Submit a job to `pool`, and another when that one has succeeded."""
        with self._lock:
            if not (entry := self.take_job()):
                return
            index, job = entry
            try:
                future = pool.submit(job)
            except RuntimeError as error:  # a worker has died
                future = Future()
                future.set_exception(error)
            self._latest_future = future
        future.add_done_callback(partial(self._finish_job, pool, index))

    def _finish_job(self, pool: ProcessPoolExecutor, index: int, future: Future[T]) -> None:
        self.finished.put((index, future))
        if not (future.cancelled() or future.exception()):
            self.submit_next_job(pool)


def get_shared_executor(process_count: int, module_name: str) -> LocalExecutor:
    """Return the executor for short jobs from `module_name`. All callers share it, so that workers start only once."""
    return _get_executor_of_process(os.getpid(), process_count, module_name)


@cache
def _get_executor_of_process(pid: int, process_count: int, module_name: str) -> LocalExecutor:
    """`pid` is part of the cache key, since a forked process cannot use its parent's workers."""
    return LocalExecutor(process_count, initializer=partial(import_module, module_name))
