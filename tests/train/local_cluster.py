"""Runs a command with an isolated two-core Ray cluster: `python local_cluster.py COMMAND...`.

A Ray head node queries cloud metadata addresses to detect its provider. So this one runs in a network namespace that
has only loopback, with usage statistics disabled, and with a home directory that contains ray_bootstrap_config.yaml,
whose presence disables those queries. The command gets the cluster's address in RAY_ADDRESS.
"""

import fcntl
import os
import socket
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

UNSHARE_COMMAND = ["unshare", "--net", "--map-root-user"]
SIOCSIFFLAGS = 0x8914  # from <linux/sockios.h>: set an interface's flags
IFF_UP = 1  # from <net/if.h>

if __name__ == "__main__":
    if sys.argv[1] != "--isolated":
        os.execvp(UNSHARE_COMMAND[0], [*UNSHARE_COMMAND, sys.executable, __file__, "--isolated", *sys.argv[1:]])
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "the network namespace has an interface other than lo"
    fcntl.ioctl(socket.socket(), SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    with tempfile.TemporaryDirectory() as home_directory:
        Path(home_directory, "ray_bootstrap_config.yaml").write_text("{}\n")
        os.environ.update(HOME=home_directory, RAY_USAGE_STATS_ENABLED="0", RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0")
        import ray

        options = {"_node_ip_address": "127.0.0.1", "_temp_dir": home_directory, "object_store_memory": 2**27}
        head_node = ray.init("local", num_cpus=2, include_dashboard=False, logging_level="ERROR", **options)
        environment = os.environ | {"RAY_ADDRESS": head_node.address_info["gcs_address"]}
        exit_code = subprocess.call(sys.argv[2:], env=environment)
        ray.shutdown()
    sys.exit(exit_code)
