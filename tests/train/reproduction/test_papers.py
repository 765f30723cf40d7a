"""`mincog reproduce`, with runs of a few generations."""

from pathlib import Path

import pandas as pd
import pytest

BONGARD = "bongard-2002"
GALLAGHER_BEER = "gallagher-beer-1999"


def reproduce(cli, paper, run_count, *flags, **options):
    return cli("reproduce", paper, "--runs", run_count, "--generations", 3, "--out", "out", *flags, **options)


def assert_figures_and_tables_exist(figure_numbers):
    for number in figure_numbers:
        assert Path(f"out/figure-{number}.png").exists()
        assert not pd.read_csv(f"out/figure-{number}.csv").empty


@pytest.mark.usefixtures("few_body_trials")
def test_bongard_writes_figures_and_refutes_chemotaxis_of_an_untrained_agent(cli):
    assert "Wrote results.md" in reproduce(cli, BONGARD, 1)
    assert_figures_and_tables_exist(range(4, 11))
    assert "both chemosensors matter" in Path("out/results.md").read_text("utf-8")
    assert pd.read_csv("out/claims.csv")["reaches chemotaxis (summed error below 12)"].tolist() == [False]
    assert pd.read_csv("out/errors.csv")["summed error"].item() > 12
    reproduce(cli, BONGARD, 1, "--seed", 1, fails="other settings")


def test_gallagher_beer_writes_figures_and_the_published_errors(cli):
    assert "Wrote results.md" in reproduce(cli, GALLAGHER_BEER, 2)
    assert_figures_and_tables_exist(range(3, 9))
    assert "9.19" in Path("out/results.md").read_text("utf-8")
    reproduce(cli, GALLAGHER_BEER, 2, "--seed", 1, fails="other settings")
