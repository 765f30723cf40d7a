"""Divides this machine's cores among the runs that are in progress, so that the last runs use those that fall idle."""

import math
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from ..execution.threads import use_free_cores


class CoreShares(NamedTuple):
    """Processes share `core_count` cores. Each run that is in progress has an empty file in `directory`."""

    core_count: int
    directory: str

    @contextmanager
    def use_share(self) -> Iterator[None]:
        """In this context, kernels run on an equal share of the cores."""
        Path(self.directory).mkdir(exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=self.directory), use_free_cores(self._count_cores_per_run):
            yield

    def _count_cores_per_run(self) -> int:
        try:
            running_count = len(list(Path(self.directory).iterdir()))
        except FileNotFoundError:  # the system has removed old temporary files during a long run
            return 1
        return math.ceil(self.core_count / running_count) if running_count else 1
