from mincog.train.execution.threads import get_thread_pool
from mincog.train.runs.core_sharing import CoreShares


def test_run_takes_over_the_cores_of_those_that_end(tmp_path):
    core_shares = CoreShares(core_count=6, directory=str(tmp_path))
    with core_shares.use_share():
        with core_shares.use_share(), core_shares.use_share():
            assert get_thread_pool(1).thread_count == 2
        assert get_thread_pool(1).thread_count == 6
    assert get_thread_pool(1).thread_count == 1
