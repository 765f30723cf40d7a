"""The executor that uses a Ray cluster which the user has started. Ray is imported late, as that takes a second."""

import logging
import os
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from ...envs.checks import InputError
from .executor import Executor, Job

MAX_RETRIES = 5  # of a job whose worker dies


class RayExecutor(Executor):
    """Joins the cluster at `address`, "HOST:PORT" or "auto", and runs each job on one of its cores.

    Raises:
        InputError: If there is no cluster at `address`, or if Ray would start one for it.
    """

    def __init__(self, address: str) -> None:
        _connect(address)
        import ray

        self._remote_function: Any = ray.remote(num_cpus=1, max_retries=MAX_RETRIES)(_run_job)

    def get_process_count(self) -> int:
        import ray

        return max(1, int(ray.cluster_resources().get("CPU", 1)))

    def run_jobs[T](self, jobs: Sequence[Job[T]]) -> Iterator[tuple[int, T]]:
        import ray

        indices_by_reference = {self._remote_function.remote(job): index for index, job in enumerate(jobs)}
        while indices_by_reference:
            (reference,), _ = ray.wait(list(indices_by_reference))
            yield indices_by_reference.pop(reference), ray.get(reference)

    def broadcast[T](self, value: T) -> Job[T]:
        import ray

        return partial(_fetch_object, ray.put(value))


def _run_job(job: Job[Any]) -> Any:
    return job()


def _fetch_object(reference: Any) -> Any:
    import ray

    return ray.get(reference)


def _connect(address: str) -> None:
    if not isinstance(address, str):
        raise InputError(f"ray_address must be 'HOST:PORT' or 'auto', not {address!r}")
    import ray

    # For "auto", Ray takes the address from the environment. The address "local" makes it start a cluster.
    resolved_address = os.environ.get("RAY_ADDRESS") if address == "auto" else address
    if resolved_address == "local":
        cause = " (RAY_ADDRESS is local)" if address == "auto" else ""
        raise InputError(f"--ray-address joins a running cluster, as HOST:PORT; mincog never starts one{cause}")
    if ray.is_initialized():
        return
    try:
        ray.init(address=address, log_to_driver=False, logging_level=logging.ERROR)
    except (ConnectionError, ValueError) as error:
        raise InputError(f"cannot join a Ray cluster at {address}: {error}") from error
