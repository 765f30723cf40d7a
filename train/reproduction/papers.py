"""`mincog.reproduce`."""

from pathlib import Path

from ...agents.files.storage import write_atomically
from ...envs.checks import check_name
from ..reporting.findings import Findings
from . import PAPERS, bongard, gallagher_beer
from .experiments import ExperimentRunner


def reproduce(
    paper: str,
    out: str | Path,
    physics: str = "batched",
    seed: int = 0,
    runs: int | None = None,
    generations: int | None = None,
    quiet: bool = False,
    threads: int | None = None,
) -> Findings:
    """Run or resume a paper's experiments, and write results.md with the paper's figures and tables.

    Args:
        paper: "bongard-2002" or "gallagher-beer-1999".
        out: The output directory. Each experiment is a run in a subdirectory.
        physics: The quadruped's physics engine, "batched" or "pybullet". Only "bongard-2002" uses it.
        seed: The first seed of each experiment.
        runs: The number of seeds of each experiment. The default is the paper's.
        generations: The number of generations of each run. The default is that of the preset "paper".
        quiet: Whether to suppress the progress output.
        threads: The number of cores to use. The default is all.

    Returns:
        The tables, figures and text that were written.

    Raises:
        InputError: If `paper` is unknown, or `out` holds a reproduction that differs in more than `generations` and
            `threads`.
    """
    check_name(paper, PAPERS, "paper")
    output_directory = Path(out)
    runner = ExperimentRunner(
        output_directory=output_directory,
        seed=seed,
        run_count=runs,
        generations=generations,
        threads=threads,
        quiet=quiet,
    )
    if paper == "bongard-2002":
        findings = bongard.reproduce_paper(runner, physics)
    else:
        findings = gallagher_beer.reproduce_paper(runner)
    findings.save(output_directory)
    write_atomically(output_directory / "results.md", f"# {paper}\n\n{findings}\n")
    return findings
