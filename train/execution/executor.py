"""The interface of an executor."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence

type Job[T] = Callable[[], T]
"""A picklable function without parameters, such as a `functools.partial`."""


class Executor(ABC):
    """Runs independent jobs. A job's result must not depend on where it runs, or on how often it is started."""

    @abstractmethod
    def get_process_count(self) -> int:
        """Return the number of jobs that can run at the same time."""

    @abstractmethod
    def run_jobs[T](self, jobs: Sequence[Job[T]]) -> Iterator[tuple[int, T]]:
        """Yield the index and the result of each of `jobs` as it finishes. Raise the exception of one that fails."""

    def collect_results[T](self, jobs: Sequence[Job[T]]) -> list[T]:
        """Run `jobs`, and return their results in the same order."""
        results = dict(self.run_jobs(jobs))
        return [results[index] for index in range(len(jobs))]

    def broadcast[T](self, value: T) -> Job[T]:
        """Return a function that gives `value` inside a job, for a large value that few jobs need to fetch."""
        return lambda: value
