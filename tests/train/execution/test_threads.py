import threading
from functools import partial

import pytest

from mincog.train.execution.threads import ThreadPool, get_thread_pool, use_free_cores

TIMEOUT = 30  # s


def test_one_thread_runs_jobs_in_the_caller_when_it_waits():
    pool = ThreadPool(1)
    futures = pool.submit([threading.get_ident] * 3)
    assert not any(future.done() for future in futures)
    pool.wait(futures)
    assert {future.result() for future in futures} == {threading.get_ident()}


def test_jobs_run_before_the_caller_waits():
    (future,) = ThreadPool(2).submit([threading.get_ident])
    assert future.result(TIMEOUT) != threading.get_ident()


def test_caller_is_one_of_the_threads():
    barrier = threading.Barrier(3, timeout=TIMEOUT)

    def meet_other_threads():
        barrier.wait()
        return threading.get_ident()

    pool = ThreadPool(3)
    futures = pool.submit([meet_other_threads] * 6)
    pool.wait(futures)
    thread_ids = {future.result() for future in futures}
    assert len(thread_ids) == 3
    assert threading.get_ident() in thread_ids


def raise_error(error_type):
    raise error_type


@pytest.mark.parametrize("error_type", [ValueError, KeyboardInterrupt])
def test_failure_cancels_the_remaining_jobs_and_leaves_the_pool_usable(error_type):
    pool = ThreadPool(1)
    calls = []
    with pytest.raises(error_type):
        pool.wait(pool.submit([partial(raise_error, error_type), partial(calls.append, "cancelled")]))
    pool.wait(pool.submit([partial(calls.append, "later")]))
    assert calls == ["later"]


def test_pool_follows_the_number_of_free_cores():
    free_core_counts = iter([1, 4])
    with use_free_cores(partial(next, free_core_counts)):
        assert [get_thread_pool(2).thread_count for _ in range(2)] == [2, 4]
    assert get_thread_pool(2).thread_count == 2
