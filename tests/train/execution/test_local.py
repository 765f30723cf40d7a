import os
import threading
import time
from functools import partial
from pathlib import Path

import psutil
import pytest
from joblib.externals.loky.process_executor import TerminatedWorkerError

from mincog.train.execution.local import LocalExecutor

TIMEOUT = 60  # s
POLL_INTERVAL = 0.01  # s


@pytest.fixture
def executor():
    """An executor whose one worker has started. The caller takes the first job, and the worker the second."""
    with LocalExecutor(2) as executor:
        executor.start_workers().result(TIMEOUT)
        yield executor


def test_one_process_runs_jobs_in_order_in_the_caller():
    assert list(LocalExecutor(1).run_jobs([os.getpid] * 3)) == [(index, os.getpid()) for index in range(3)]


def test_results_are_in_the_order_of_the_jobs(executor):
    jobs = [partial(pow, number, 2) for number in range(20)]
    assert executor.collect_results(jobs) == [number**2 for number in range(20)]


def test_worker_takes_all_other_jobs_while_the_caller_is_busy(executor, tmp_path):
    def wait_for_last_job():
        deadline = time.monotonic() + TIMEOUT
        while not (tmp_path / "last").exists() and time.monotonic() < deadline:
            time.sleep(POLL_INTERVAL)

    jobs = [wait_for_last_job, *[os.getpid] * 8, partial(Path.touch, tmp_path / "last")]
    _, *pids, _ = executor.collect_results(jobs)
    assert len(pids) == 8
    assert os.getpid() not in pids


def test_jobs_do_not_wait_for_a_worker_to_start(caplog):
    with LocalExecutor(2, initializer=partial(time.sleep, 600)) as executor:
        assert executor.collect_results([os.getpid] * 3) == [os.getpid()] * 3
    assert not caplog.messages


@pytest.mark.parametrize("initializer", [partial(print, threading.Lock()), partial(os._exit, 1)])
def test_caller_runs_all_jobs_if_the_workers_cannot_start(caplog, initializer):
    with LocalExecutor(2, initializer) as executor:
        executor.start_workers().exception(TIMEOUT)
        assert executor.collect_results([os.getpid] * 3) == [os.getpid()] * 3
    assert "the workers did not start" in caplog.text


def test_failure_in_the_caller_kills_the_workers(executor):
    _, worker_pid = executor.collect_results([os.getpid] * 2)
    with pytest.raises(ZeroDivisionError):
        executor.collect_results([partial(divmod, 1, 0), partial(time.sleep, 600)])
    assert not psutil.pid_exists(worker_pid)


@pytest.mark.parametrize(
    ("job", "error_type"), [(partial(divmod, 1, 0), ZeroDivisionError), (partial(os._exit, 1), TerminatedWorkerError)]
)
def test_failure_in_a_worker_is_raised_and_leaves_the_executor_usable(executor, job, error_type):
    with pytest.raises(error_type):
        executor.collect_results([os.getpid, job])
    assert executor.collect_results([partial(abs, -1)] * 3) == [1] * 3
