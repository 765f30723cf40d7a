"""The terminal output of the commands that write figures and tables."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..reporting.findings import Findings


def print_findings(findings: Findings, output_directory: Path) -> None:
    """Print the summary of `findings`, and the names of the files that were saved in `output_directory`."""
    if findings.notes:
        print(findings)
    print(f"Wrote {', '.join(findings.figures)} as PNG and CSV in {output_directory}")
