"""The state of a seed's run, and the file checkpoint.npz that holds it."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...agents.files import storage
from ...agents.files.migrations import upgrade_checkpoint_arrays, upgrade_history, upgrade_optimizer_state

MAX_CHECKPOINT_SIZE = 4 * 2**30  # bytes
OPTIMIZER_PREFIX = "optimizer{index}."  # of the names of a search's optimizer arrays in the file
HARD_SAMPLES_NAME = "hard_samples{index}"
FINGERPRINT_TOLERANCE = 1e-4  # processors round torch's sums in different ways


class Champion(NamedTuple):
    generation: int
    score: float  # its error or objective on the validation trials; if there are none, on its generation's trials
    genome: np.ndarray


class LastImprovement(NamedTuple):
    """The current optimizer's last validation that improved by at least the setting `progress`."""

    generation: int
    score: float


@dataclass
class SearchState:
    """One of the searches of a race."""

    index: int  # among those that started; it determines the search's seed
    optimizer_state: dict[str, np.ndarray] = field(default_factory=dict)  # empty if the optimizer is new
    best_genome: np.ndarray = field(default_factory=lambda: np.empty(0))  # of the latest generation
    hard_samples: np.ndarray = field(default_factory=lambda: np.empty(0))  # the uniform samples of hard trials
    best_score: float = math.inf  # in the current optimizer's validations
    restart_count: int = 0
    restart_generation: int = 0  # the number of generations before the current optimizer's first
    last_improvement: LastImprovement | None = None


@dataclass
class TrainingState:
    """All that a checkpoint holds."""

    history: dict[str, list[float]] = field(default_factory=dict)  # each column has a value for each generation
    champions: list[Champion] = field(default_factory=list)  # oldest first
    searches: list[SearchState] = field(default_factory=list)  # those that remain, the leader first
    restart_count: int = 0  # of all searches, with those that have been eliminated
    fingerprints: dict[str, Any] = field(default_factory=dict)  # of the task and the controller
    changes: list[str] = field(default_factory=list)  # a sentence for each change that a resume detected
    code_digests: dict[str, str] = field(default_factory=dict)  # of the user's code that last ran, by setting

    @property
    def generation(self) -> int:
        """The number of completed generations."""
        return len(self.history.get("generation", ()))

    @property
    def champion(self) -> Champion | None:
        return self.champions[-1] if self.champions else None

    def get_latest(self, column: str) -> float:
        """Return the last value in a column of the history, or 0 before the first generation."""
        return self.history[column][-1] if self.history else 0

    def append_row(self, row: dict[str, float]) -> None:
        """Append a generation to the history, with NaN in any column that `row` or an earlier generation lacks."""
        row_count = self.generation
        for name in row:
            if name not in self.history:
                self.history[name] = [np.nan] * row_count
        for name, column in self.history.items():
            column.append(float(row.get(name, np.nan)))


def write_checkpoint(path: Path, state: TrainingState) -> None:
    header = {
        "restarts": state.restart_count,
        "searches": [_describe_search(search) for search in state.searches],
        "fingerprints": state.fingerprints,
        "changes": state.changes,
        "code_digests": state.code_digests,
        "champions": [(champion.generation, champion.score) for champion in state.champions],
        "columns": list(state.history),
    }
    arrays: dict[str, np.ndarray] = {}
    for search in state.searches:
        prefix = OPTIMIZER_PREFIX.format(index=search.index)
        arrays[HARD_SAMPLES_NAME.format(index=search.index)] = search.hard_samples
        arrays |= {prefix + name: array for name, array in search.optimizer_state.items()}
    arrays["history"] = np.array(list(state.history.values())).T
    arrays["best_genomes"] = np.array([search.best_genome for search in state.searches])
    arrays["champions"] = np.array([champion.genome for champion in state.champions], np.float32)
    storage.save_arrays(path, "checkpoint", header, arrays)


def _describe_search(search: SearchState) -> dict[str, Any]:
    return {
        "index": search.index,
        "best_score": search.best_score,
        "restarts": search.restart_count,
        "restart_generation": search.restart_generation,
        "last_improvement": search.last_improvement,
    }


def read_checkpoint(path: Path) -> TrainingState:
    """Return the state in `path`, which may have an earlier format. Raise InputError if the file is damaged."""
    with storage.translate_read_errors(path, "checkpoint"):
        header, arrays = storage.load_arrays(path, "checkpoint", MAX_CHECKPOINT_SIZE)
        arrays = upgrade_checkpoint_arrays(arrays)
        history = dict(zip(header["columns"], arrays["history"].T.tolist(), strict=True))
        champion_entries = zip(header["champions"], arrays["champions"], strict=True)
        search_entries = zip(header["searches"], arrays["best_genomes"], strict=True)
        return TrainingState(
            history=upgrade_history(history),
            champions=[Champion(generation, score, genome) for (generation, score), genome in champion_entries],
            searches=[_read_search(entry, best_genome, arrays) for entry, best_genome in search_entries],
            restart_count=header["restarts"],
            fingerprints=header["fingerprints"],
            changes=header["changes"],
            code_digests=header["code_digests"],
        )


def _read_search(entry: dict[str, Any], best_genome: np.ndarray, arrays: dict[str, np.ndarray]) -> SearchState:
    prefix = OPTIMIZER_PREFIX.format(index=entry["index"])
    optimizer_state = {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}
    return SearchState(
        index=entry["index"],
        optimizer_state=upgrade_optimizer_state(optimizer_state),
        best_genome=best_genome,
        hard_samples=arrays[HARD_SAMPLES_NAME.format(index=entry["index"])],
        best_score=entry["best_score"],
        restart_count=entry["restarts"],
        restart_generation=entry["restart_generation"],
        last_improvement=LastImprovement(*entry["last_improvement"]) if entry["last_improvement"] else None,
    )


def are_fingerprints_equal(first: Any, second: Any) -> bool:
    """Compare two digests exactly, or two numbers or lists of numbers up to rounding."""
    if isinstance(first, str):
        return bool(first == second)
    if np.shape(first) != np.shape(second):
        return False
    absolute_tolerance = FINGERPRINT_TOLERANCE if np.ndim(first) else 0  # a score has no fixed scale
    return np.allclose(first, second, rtol=FINGERPRINT_TOLERANCE, atol=absolute_tolerance)
