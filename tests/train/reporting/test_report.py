"""The HTML page of `mincog.report`, and the findings that it returns."""

import html
import sys
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
import torch

import mincog
from mincog import Agent, Subcircuit
from mincog.train.cli import main

from ..seeker_task import Seeker, TeamSeeker

MARKUP_NAME = "<img src=x onerror=alert(1)> $x^$"
SEEKER = "ReportedSeeker-v0"
TEAM_SEEKER = "ReportedTeamSeeker-v0"
SHORT_RUN = {"quiet": True, "threads": 1, "population": 4, "validation_trials": 2}
OUTPUT_GAIN = 1

mincog.register(SEEKER, Seeker)
mincog.register(TEAM_SEEKER, TeamSeeker)


class ScaledLinear(torch.nn.Linear):
    def forward(self, observation):
        return OUTPUT_GAIN * super().forward(observation)


class ImageSourceParser(HTMLParser):
    def __init__(self):
        super().__init__()
        self.sources = []

    def handle_starttag(self, tag, attributes):
        if tag == "img":
            self.sources.append(dict(attributes)["src"])


@pytest.fixture(scope="module")
def markup_run(tmp_path_factory):
    """A run whose directory name is both HTML and Matplotlib's mathtext."""
    if sys.platform == "win32":
        pytest.skip("Windows does not allow < and > in a directory name")
    directory = tmp_path_factory.mktemp("runs") / MARKUP_NAME
    return mincog.evolve("LeggedWalker-v0", directory, quiet=True, generations=10, validate_every=1)


@pytest.fixture(scope="module")
def markup_page(markup_run):
    assert main(["report", str(markup_run.folder)]) == 0
    return (markup_run.folder / "analysis/report.html").read_text("utf-8")


def test_page_embeds_all_its_images(markup_page):
    parser = ImageSourceParser()
    parser.feed(markup_page)
    assert len(parser.sources) == 8
    assert all(source.startswith("data:image/") for source in parser.sources)


def test_page_escapes_the_directory_name(markup_page):
    assert "&lt;img src=x" in markup_page
    assert MARKUP_NAME not in markup_page


def test_lesions_of_a_run_include_earlier_generations(markup_run):
    assert set(mincog.lesion(markup_run).tables["lesions"]["agent"]) == {"generation 3", "generation 5", "champion"}


def test_report_of_seeds_in_a_third_party_env_shows_the_return(tmp_cwd):
    settings = {"env_args": {"max_episode_steps": 12}, "controller_args": {"hidden": 1}}
    run = mincog.evolve("CartPole-v1", "run", runs=2, generations=2, **settings, **SHORT_RUN)
    tables = mincog.report(run, "report.html").tables
    assert (tables["curves"]["best_return"] > 0).all()
    assert min(tables["seeds-lesions"]["return"]) > 0
    assert not [column for table in tables.values() for column in table if "error" in column]


def test_report_of_a_team_covers_every_member(tmp_cwd):
    controller_args = {"team": True, "neurons": 2}
    genome_size = len(Agent(TEAM_SEEKER, controller_args=controller_args).genome)
    genome = np.random.default_rng(0).uniform(-0.1, 0.1, genome_size)
    team = Agent(TEAM_SEEKER, genome, controller_args=controller_args)

    tables = mincog.report(team, "report.html").tables

    page = html.unescape(Path("report.html").read_text("utf-8"))
    for name in TeamSeeker.agent_names:
        member = team.controller.member(name)
        weights = tables[f"circuit-{name}"].set_index(["source", "target"])["weight"].to_dict()
        assert weights[f"{name}.N1", f"{name}.N2"] == pytest.approx(member.values()["weight"][0, 1].item())
        (equilibrium,) = Subcircuit(member, ["N1"]).equilibria()
        assert tables[f"phase-portrait-{name}"][f"{name}.N1"].tolist() == pytest.approx(equilibrium.state)
        assert f"{name}: The connections." in page


def test_report_of_a_study_with_one_seed_resumed_after_an_edit(tmp_cwd, monkeypatch):
    # At speed 0 the agent cannot move, which is better than the wild overshoot of a random network at speed 50.
    vary = {"speed": [50.0, 0.0]}
    study = mincog.study(SEEKER, vary, "study", runs=2, generations=1, controller=ScaledLinear, **SHORT_RUN)
    best_run = study.conditions["speed=0.0"]
    monkeypatch.setitem(globals(), "OUTPUT_GAIN", -1)
    mincog.resume(best_run.members[1], quiet=True, controller=ScaledLinear)

    tables = mincog.report(study, "report.html", controller=ScaledLinear).tables

    page = Path("report.html").read_text("utf-8")
    assert tables["study-scores"]["condition"].tolist() == ["speed=50.0", "speed=0.0 (seed 0)", "speed=0.0 (seed 1)"]
    assert "<h2>The best condition: speed=0.0 (seed 0)</h2>" in page
    assert "<td>env args</td><td>speed = 0</td>" in page
