"""`analyze`: its files for each task, and its handling of teams and of user-defined names."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text

import mincog
from mincog import Agent, InputError, Subcircuit
from mincog.envs.figures import Plot
from mincog.envs.task import Sensor
from mincog.train.storage.loading import Ensemble

from ..seeker_task import Seeker, SpecialNameSeeker, TeamSeeker

TEAM_SEEKER = "OverviewTeamSeeker-v0"
SPECIAL_NAME_SEEKER = "OverviewSpecialNameSeeker-v0"
AMBIGUOUS_SEEKER = "OverviewAmbiguousSeeker-v0"
CUSTOM_PLOT_SEEKER = "OverviewCustomPlotSeeker-v0"


class AmbiguousSeeker(Seeker):
    sensors = (Sensor("N1", "vision", -30, 30), Sensor("offset", "smell", -30, 30))


class CustomPlotSeeker(Seeker):
    def figures(self):
        return [Plot("custom", "A caption.", lambda axes, result: {"index": range(2), "value": [0.5, None]})]


mincog.register(TEAM_SEEKER, TeamSeeker)
mincog.register(SPECIAL_NAME_SEEKER, SpecialNameSeeker)
mincog.register(AMBIGUOUS_SEEKER, AmbiguousSeeker)
mincog.register(CUSTOM_PLOT_SEEKER, CustomPlotSeeker)


def create_random_agent(env_id, **controller_args):
    genome_size = len(Agent(env_id, controller_args=controller_args).genome)
    return Agent(env_id, np.random.default_rng(0).uniform(-0.1, 0.1, genome_size), controller_args=controller_args)


def get_figure_texts(figure):
    figure.savefig(io.BytesIO(), dpi=30)  # this creates the tick labels
    return {text.get_text() for text in figure.findobj(Text)}


@pytest.fixture(scope="module")
def special_name_agent():
    return create_random_agent(SPECIAL_NAME_SEEKER)


@pytest.fixture(scope="module")
def team():
    return create_random_agent(TEAM_SEEKER, team=True, neurons=2)


def test_analyze_writes_table_for_each_figure(cli, compiled_env):
    env_id, env_args = compiled_env
    stdout = cli("analyze", env_id, "--out", "out")
    figure_names = {path.stem for path in Path("out").glob("*.png")}
    is_embodied = "physics" in env_args
    assert figure_names >= {"trajectories", "traces", "circuit", "footfalls" if is_embodied else "bifurcations"}
    for name in figure_names:
        assert not pd.read_csv(f"out/{name}.csv").empty, name
    if "Catcher" in env_id:
        assert set(pd.read_csv("out/events.csv")["event"]) >= {"first sight", "blinded"}
        assert "from the whole circuit" in stdout


def test_analyze_reports_named_subcircuit_of_gru(cli):
    Agent("LeggedWalker-v0", np.random.default_rng(1).uniform(-1, 1, 291), "gru").save("gru.npz")
    assert "Equilibria of H1, H2" in cli("analyze", "gru.npz", "--subcircuit", "H1", "H2")


def test_analyze_tabulates_columns_of_custom_plot():
    findings = mincog.analyze(Agent(CUSTOM_PLOT_SEEKER, controller="mlp"), trials=1)
    assert findings.tables["custom"].to_dict("list") == {"index": [0, 1], "value": [0.5, None]}
    assert findings.captions == {"custom": "A caption."}


def test_analyze_rejects_more_than_64_trials(team):
    with pytest.raises(InputError, match="at most 64 trials can be plotted, not 65"):
        mincog.analyze(team, trials=65)


def test_analyze_writes_special_names_as_text(cli, special_name_agent):
    special_name_agent.save("agent.npz")
    cli("analyze", "agent.npz", "--out", ".", "--trials", 1, "--input=-a=1", "--input", "a=1=2", "--vary", "$a^$")
    assert list(pd.read_csv("traces.csv").columns[-6:]) == ["'-a", "'=a", "_a", "épaule", "intact", "step_"]
    assert "$a^$" in pd.read_csv("bifurcations.csv").columns


def test_lesion_figure_shows_special_names_as_text(special_name_agent):
    figures = mincog.lesion(special_name_agent, ["$a^$", "_a"], trials=2).figures
    assert get_figure_texts(figures["lesions"]) >= {"$a^$", "_a"}


def test_information_figure_shows_special_names_as_text(special_name_agent):
    figures = mincog.information(special_name_agent, trials=16, bins=2, moments=2, pairs=[("_a", "$a^$")]).figures
    assert "_a to $a^$" in get_figure_texts(figures["information-pairs"])


def test_intervention_figure_shows_label_with_leading_underscore(special_name_agent):
    figures = mincog.intervene(special_name_agent, {"_label": ["_a"]}).figures
    assert "_label" in get_figure_texts(figures["interventions"])


def test_lesion_rejects_only_name_shared_by_sensor_and_neuron():
    agent = Agent(AMBIGUOUS_SEEKER)
    assert list(mincog.lesion(agent, ["offset"]).tables["lesions"]["lesion"]) == ["intact", "offset"]
    with pytest.raises(InputError, match="'N1' names both a sensor and a neuron"):
        mincog.lesion(agent, ["N1"])


def test_analyze_accepts_qualified_names(team):
    tables = mincog.analyze(team, subcircuit=["prey.N1"], inputs={"prey.spare": 1}, vary="prey.N2").tables
    (equilibrium,) = Subcircuit(team.controller.member("prey"), ["N1"], {"spare": 1}).equilibria()
    assert tables["phase-portrait-prey"]["prey.N1"].to_numpy() == pytest.approx(equilibrium.state)
    assert "prey.N2" in tables["bifurcations-prey"]
    assert "phase-portrait-hunter" not in tables


def test_analyze_rejects_input_of_another_member(team):
    with pytest.raises(InputError, match=r"unknown input 'hunter\.spare'"):
        mincog.analyze(team, subcircuit=["prey.N1"], inputs={"hunter.spare": 1})


def test_subcircuit_across_members_is_rejected(team):
    with pytest.raises(InputError, match="must all belong to one agent"):
        Subcircuit(team, ["hunter.N1", "prey.N1"])


def test_subcircuit_of_clones_accepts_qualified_and_unqualified_names():
    clones = create_random_agent(TEAM_SEEKER)
    qualified = Subcircuit(clones, ["prey.N1"], {"spare": 1})
    unqualified = Subcircuit(clones, ["N1"], {"spare": 1})
    assert qualified.equilibria()[0].state == pytest.approx(unqualified.equilibria()[0].state)


def test_ensemble_of_teams_compares_every_member():
    team = create_random_agent(TEAM_SEEKER, team=True, neurons=1)
    tables = mincog.analyze(Ensemble({0: team, 1: team}, team), trials=1).tables
    assert set(tables["seeds-connections"]["target"]) == {"hunter.N1", "prey.N1"}
    assert tables["seeds-dynamics"]["subcircuit"].tolist() == ["hunter.N1", "prey.N1"] * 2
