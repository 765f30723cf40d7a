import shutil
import subprocess
import sys
from pathlib import Path

import pytest

LOCAL_CLUSTER = Path(__file__).parents[1] / "local_cluster.py"
# One script has all the checks, since a cluster takes long to start.
SCRIPT = """
import os, threading, time
import numpy as np, psutil, mincog

ADDRESS = os.environ["RAY_ADDRESS"]
SETTINGS = dict(env="VisualWalker-v0", quiet=True, generations=5, population=15, validation_trials=16)

def kill_one_busy_worker(killed_pids):
    head = psutil.Process(os.getppid())
    while not killed_pids:
        for process in head.children(recursive=True):
            try:
                if "_run_job" in " ".join(process.cmdline()[:1]):
                    process.kill()
                    killed_pids.append(process.pid)
                    return
            except psutil.Error:
                pass
        time.sleep(0.02)

for run_count in (1, 2):  # one seed distributes its episodes, and several run whole on the workers
    killed_pids = []
    threading.Thread(target=kill_one_busy_worker, args=(killed_pids,), daemon=True).start()
    cluster_run = mincog.evolve(runs=run_count, ray_address=ADDRESS, **SETTINGS)
    assert killed_pids, "no worker was killed"
    local_run = mincog.evolve(runs=run_count, **SETTINGS)
    for actual, expected in zip(cluster_run.members, local_run.members, strict=True):
        np.testing.assert_array_equal(actual.history["mean_error"], expected.history["mean_error"])
        np.testing.assert_array_equal(mincog.load(actual).genome, mincog.load(expected).genome)

study = mincog.study(vary={"step_size": [0.4, 0.1]}, ray_address=ADDRESS, **SETTINGS)
actual_genome = mincog.load(study.conditions["step_size=0.4"]).genome
np.testing.assert_array_equal(actual_genome, mincog.load(local_run.members[0]).genome)
"""


def test_cluster_that_loses_a_worker_matches_local_run(tmp_cwd):
    if not shutil.which("unshare") or subprocess.call(["unshare", "--net", "--map-root-user", "true"]):
        pytest.skip("a test cluster may start only inside a network namespace, and none can be made here")
    command = [sys.executable, LOCAL_CLUSTER, sys.executable, "-c", SCRIPT]
    process = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert process.returncode == 0, process.stderr
