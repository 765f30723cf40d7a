"""The directory of a study."""

from os import PathLike
from typing import Any

from ...agents.files import storage
from ...envs.checks import InputError, check_path
from . import grid
from .run_directory import MAX_JSON_SIZE, STUDY_FILE, Run


class Study:
    """The files of a study, which has a run for each condition. It can be used as a path.

    Args:
        folder: The study's directory.

    Attributes:
        folder: The study's directory, as a `Path`.
    """

    def __init__(self, folder: str | PathLike[str]) -> None:
        self.folder = check_path("the directory of a run or a study", folder)
        self.file = self.folder / STUDY_FILE

    def __repr__(self) -> str:
        return f"Study({str(self.folder)!r})"

    def __fspath__(self) -> str:
        return str(self.folder)

    @property
    def vary(self) -> dict[str, list[Any]]:
        """The values of each setting or argument that the study varies."""
        if not self.file.is_file():
            raise InputError(f"{self.folder} is not a study: it has no {STUDY_FILE}")
        with storage.translate_read_errors(self.file, "study"):
            return grid.validate_vary(storage.load_json(self.file, "study", MAX_JSON_SIZE)["vary"])

    @property
    def conditions(self) -> dict[str, Run]:
        """The `Run` of each condition, by a label such as "population=32, neurons=4"."""
        return self.locate_runs(self.vary)

    def locate_runs(self, vary: grid.VariedValues) -> dict[str, Run]:
        """Return the `conditions` that a study of `vary` has in this directory."""
        runs = {}
        for number, condition in enumerate(grid.list_conditions(vary), start=1):
            runs[grid.format_label(condition)] = Run(self.folder / grid.format_directory_name(number, condition))
        return runs

    def save_vary(self, vary: dict[str, list[Any]]) -> None:
        """Write study.json, which marks the directory as a study."""
        storage.save_json(self.file, "study", {"vary": vary})
