"""Prepares a local worker process to continue runs."""

import os
import signal
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import gymnasium
import psutil
from gymnasium.envs.registration import EnvSpec
from tqdm import tqdm

from ...envs.core.import_utils import import_object
from ...envs.core.registry import find_spec
from ..gc_tuning import raise_gc_threshold
from ..storage.run_directory import Run


def create_worker_initializer(runs: Sequence[Run]) -> partial[None]:
    """Return a function that gives a worker what a script or a notebook has defined, which it cannot import."""
    env_specs = {}
    main_definitions = {}
    for run in runs:
        settings = run.settings
        spec = find_spec(settings.env)
        env_specs[spec.id] = spec
        for name, import_path in settings.import_paths.items():
            module_name, _, attribute_name = import_path.partition(":")
            if name != "env" and module_name == "__main__":
                main_definitions[attribute_name] = import_object(import_path)
    return partial(_initialize_worker, os.getpid(), env_specs, main_definitions)


def _initialize_worker(parent_pid: int, env_specs: dict[str, EnvSpec], main_definitions: dict[str, Any]) -> None:
    def exit_with_parent() -> None:
        with suppress(psutil.NoSuchProcess):  # it may have been killed while this worker started
            psutil.Process(parent_pid).wait()
        os._exit(1)  # after `kill -9` of the parent, the worker would otherwise keep its run's lock

    threading.Thread(target=exit_with_parent, daemon=True).start()
    raise_gc_threshold()
    tqdm.set_lock(threading.RLock())  # its default is a semaphore, which a killed worker would leak
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C
    gymnasium.registry.update(env_specs)
    vars(sys.modules["__main__"]).update(main_definitions)
