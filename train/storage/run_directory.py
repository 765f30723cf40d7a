"""The directory of a run."""

import platform
from contextlib import AbstractContextManager
from dataclasses import asdict
from importlib import metadata
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ... import __version__
from ...agents.files import storage
from ...envs.checks import InputError, check_path
from ...envs.lanes.targets import get_default_target
from .checkpoint import TrainingState, read_checkpoint, write_checkpoint
from .locking import LOCK_FILE, lock_directory
from .settings import Settings

RECORDED_LIBRARIES = ("evotorch", "gymnasium", "llvmlite", "numpy", "pybullet", "torch")
MAX_JSON_SIZE = 64 * 2**20  # bytes
STUDY_FILE = "study.json"


class RunConfig(NamedTuple):
    """All that a run starts from."""

    settings: Settings
    initial_genome: np.ndarray | None = None
    controller_constants: dict[str, Any] | None = None  # those that building the controller again would not give


class Run:
    """The files of one seed's run, or of several seeds, each in a subdirectory. It can be used as a path.

    Args:
        folder: The run's directory.

    Attributes:
        folder: The run's directory, as a `Path`.
    """

    def __init__(self, folder: str | PathLike[str]) -> None:
        self.folder = check_path("a run's directory", folder)
        self.settings_file = self.folder / "run.json"
        self.checkpoint_file = self.folder / "checkpoint.npz"
        self.champion_file = self.folder / "champion.npz"
        self.summary_file = self.folder / "summary.json"
        self.history_file = self.folder / "history.csv"

    def __repr__(self) -> str:
        return f"Run({str(self.folder)!r})"

    def __fspath__(self) -> str:
        return str(self.folder)

    @property
    def settings(self) -> Settings:
        """The run's settings, each as an attribute."""
        return self.load_config().settings

    @property
    def members(self) -> list[Run]:
        """A `Run` for each seed. A run of one seed is its own only member."""
        settings = self.settings
        if settings.runs == 1:
            return [self]
        return [Run(self.folder / f"seed-{settings.seed + offset}") for offset in range(settings.runs)]

    @property
    def summary(self) -> dict[str, Any]:
        """The scores and totals of a finished run, as in summary.json."""
        if not self.is_finished:
            raise InputError(f"{self.folder} has not finished; continue it with --resume")
        return _read_json(self.summary_file, "summary")

    @property
    def history(self) -> dict[str, np.ndarray]:
        """The columns of history.csv by name, each with a value for every generation. Only one seed has a history."""
        if self.settings.runs > 1:
            raise InputError(f"{self.folder} holds several seeds; each of its `members` has a history")
        return {name: np.array(column) for name, column in self.load_checkpoint().history.items()}

    @property
    def is_finished(self) -> bool:
        return self.summary_file.exists()

    def ending_file(self, generation: int) -> Path:
        """Return the path of the champion with which the run ended at `generation`, before it was extended."""
        return self.folder / f"champion-{generation}.npz"

    def check_exists(self) -> None:
        if (self.folder / STUDY_FILE).exists():
            raise InputError(f"{self.folder} is a study, for `compare` and `report`; for this, name a directory in it")
        if not self.settings_file.is_file():
            cause = f"it has no {self.settings_file.name}" if self.folder.is_dir() else "there is no such directory"
            raise InputError(f"{self.folder} is not a run: {cause}")

    def check_unused(self) -> None:
        """Raise InputError unless the directory is new, or has only hidden files."""
        if self.folder.is_file():
            raise InputError(f"{self.folder} is a file; --out must be a new or empty directory")
        if self.folder.exists() and any(not path.name.startswith(".") for path in self.folder.iterdir()):
            is_resumable = self.settings_file.exists() or (self.folder / STUDY_FILE).exists()
            advice = "continue it with --resume, or " if is_resumable else ""
            raise InputError(f"{self.folder} is not empty; {advice}choose another --out")

    def acquire_lock(self) -> AbstractContextManager[None]:
        return lock_directory(self.folder)

    def load_config(self) -> RunConfig:
        self.check_exists()
        content = _read_json(self.settings_file, "run")
        with storage.translate_read_errors(self.settings_file, "run"):
            initial_genome = None if content["first_genome"] is None else np.array(content["first_genome"], float)
            return RunConfig(Settings.build(content["settings"], "setting"), initial_genome, content["buffers"])

    def save_config(self, config: RunConfig) -> None:
        """Write run.json, and add this machine to its list of those that have worked on the run."""
        machines = _read_json(self.settings_file, "run")["machines"] if self.settings_file.exists() else []
        machine = _describe_machine()
        if machine not in machines:
            machines.append(machine)
        content = {
            "settings": asdict(config.settings),
            "first_genome": config.initial_genome,
            "buffers": config.controller_constants,
            "machines": machines,
        }
        storage.save_json(self.settings_file, "run", content)

    def load_checkpoint(self) -> TrainingState:
        """Return the saved state, or a new one if the run has none yet."""
        if self.checkpoint_file.exists():
            return read_checkpoint(self.checkpoint_file)
        if self.champion_file.exists():  # starting again would replace it
            raise InputError(f"{self.checkpoint_file} is missing; start a new run from the champion with --init")
        return TrainingState()

    def save_checkpoint(self, state: TrainingState) -> None:
        write_checkpoint(self.checkpoint_file, state)

    def save_history(self, state: TrainingState) -> bool:
        """Write history.csv. Return False if another program blocks that, as a spreadsheet does on Windows."""
        import pandas as pd  # it is slow to import, and opening an agent does not need it

        text = pd.DataFrame(state.history).to_csv(index=False, float_format="%.12g", lineterminator="\n")
        try:
            storage.write_atomically(self.history_file, text, timeout=0)
        except PermissionError:
            return False
        return True

    def save_summary(self, summary: dict[str, Any]) -> None:
        """Write summary.json, which marks the run as finished. JSON has no NaN or infinity, so those become null."""
        non_finite_names = [
            name for name, value in summary.items() if isinstance(value, float) and not np.isfinite(value)
        ]
        storage.save_json(self.summary_file, "summary", summary | dict.fromkeys(non_finite_names))

    def mark_unfinished(self) -> None:
        """Remove the summary, and keep the champion that it describes as an `ending_file`."""
        if self.is_finished and self.champion_file.exists():
            storage.write_atomically(self.ending_file(self.summary["generations"]), self.champion_file.read_bytes())
        self.summary_file.unlink(missing_ok=True)

    def discard_if_unbegun(self) -> None:
        """Remove the files of a run that has no checkpoint, so that its directory can be used again."""
        if not self.settings_file.exists() or any(member.checkpoint_file.exists() for member in self.members):
            return
        for run in (*self.members, self):
            for path in (run.settings_file, *run.folder.glob("events.out.tfevents.*")):
                path.unlink(missing_ok=True)
            if run is not self and run.folder.exists():
                (run.folder / LOCK_FILE).unlink(missing_ok=True)
                run.folder.rmdir()


def _read_json(path: Path, file_type: str) -> dict[str, Any]:
    with storage.translate_read_errors(path, file_type):
        return storage.load_json(path, file_type, MAX_JSON_SIZE)


def _describe_machine() -> dict[str, str]:
    """Return the processor, the system and the versions on which bit-for-bit results depend."""
    machine = {
        "processor": get_default_target().name,
        "system": platform.platform(),
        "python": platform.python_version(),
        "mincog": __version__,
    }
    for library in RECORDED_LIBRARIES:
        for distribution in metadata.distributions(name=library):  # none if it is not installed
            machine[distribution.name.lower()] = distribution.version
    return machine
