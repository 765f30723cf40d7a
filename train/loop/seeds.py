"""The seeds of a run's random streams. They depend on no saved generator, so a resumed run gets the same ones."""

from enum import IntEnum

import numpy as np


class Stream(IntEnum):
    """The values enter the seeds, so they must not change."""

    TRIALS = 0  # indexed by generation
    OPTIMIZER = 1  # indexed by the number of restarts
    SCREENING = 2  # indexed by generation
    SEARCH = 3  # indexed by the search's index in a race


def derive_seed(run_seed: int, stream: Stream, index: int) -> int:
    """Return a seed in [1, 2^31], which suits any library: some take a signed 32-bit integer, or read 0 as none."""
    (word,) = np.random.SeedSequence([run_seed, stream.value, index]).generate_state(1)
    return int(word // 2) + 1


def derive_search_seed(run_seed: int, search_index: int) -> int:
    """Return the seed from which a search derives its streams. That of a race's first search is the run's own."""
    return derive_seed(run_seed, Stream.SEARCH, search_index) if search_index else run_seed
