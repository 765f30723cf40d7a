"""The return type of the public analysis functions."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import pandas as pd
from matplotlib.figure import Figure

from ...agents.files.storage import write_atomically
from ..plotting.style import render_png
from ..plotting.tables import format_csv, format_markdown


@dataclass(eq=False)
class Findings:
    """The tables, figures and text that an analysis produces. `print(findings)` prints the text.

    Attributes:
        tables: pandas DataFrames, by name.
        figures: Matplotlib figures, by name.
        summary: The sentences and tables to print, in order. Floats are printed with 5 significant digits.
        captions: The captions of the figures that the task defines, by figure name.
    """

    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    figures: dict[str, Figure] = field(default_factory=dict)
    summary: list[str | pd.DataFrame] = field(default_factory=list)
    captions: dict[str, str] = field(default_factory=dict)

    @property
    def notes(self) -> list[str]:
        """The items of `summary` as text. Tables are formatted as Markdown."""
        return [item if isinstance(item, str) else format_markdown(item) for item in self.summary]

    @property
    def sentences(self) -> list[str]:
        """The items of `summary` that are not tables."""
        return [item for item in self.summary if isinstance(item, str)]

    def __str__(self) -> str:
        return "\n".join(self.notes)

    def __or__(self, other: Findings) -> Findings:
        return Findings(
            tables=self.tables | other.tables,
            figures=self.figures | other.figures,
            summary=self.summary + other.summary,
            captions=self.captions | other.captions,
        )

    def add_prefix(self, prefix: str) -> Findings:
        """Return a copy in which the name of every table and figure starts with `prefix`."""
        return Findings(
            tables={prefix + name: table for name, table in self.tables.items()},
            figures={prefix + name: figure for name, figure in self.figures.items()},
            summary=list(self.summary),
            captions={prefix + name: caption for name, caption in self.captions.items()},
        )

    def save(self, out: str | Path | None) -> Self:
        """Write each table as NAME.csv and each figure as NAME.png.

        Args:
            out: The output directory, which is created if necessary. With None, nothing is written.

        Returns:
            This object.
        """
        if out is None:
            return self
        output_directory = Path(out)
        output_directory.mkdir(parents=True, exist_ok=True)
        for name, table in self.tables.items():
            write_atomically(output_directory / f"{name}.csv", format_csv(table))
        for name, figure in self.figures.items():
            write_atomically(output_directory / f"{name}.png", render_png(figure))
        return self
