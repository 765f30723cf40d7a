from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

import mincog
from mincog.envs.task import Option, Sensor

CATCHER = "BlindCatcher-v0"


class FlashedBitsState(NamedTuple):
    a: float
    b: float
    step: float = 0.0


class FlashedBits(mincog.Task):
    """Each of two sensors reads a random bit from step 20 to 29. The option `parity` is their exclusive or."""

    steps = 60
    motors = ("out",)
    sensors = (Sensor("a", "a", 0, 1), Sensor("b", "b", 0, 1))
    options = {"first": Option(1), "parity": Option(1)}

    def choose(self, uniform_samples):
        return {"first": uniform_samples[:, 0].round(), "parity": uniform_samples[:, 1].round()}

    def start(self, trial):
        return FlashedBitsState(trial["first"], abs(trial["first"] - trial["parity"]))

    def move(self, state, action, step):
        return state._replace(step=step)

    def sense(self, state):
        is_visible = (state.step >= 20) & (state.step < 30)
        return [state.a * is_visible, state.b * is_visible]

    def cost(self, state):
        return 0.0


@pytest.fixture(scope="module")
def relay_agent():
    """H1 copies the sensor a, H2 copies H1 a step later, and H3 latches a."""
    mincog.register("FlashedBits-v0", FlashedBits)
    agent = mincog.Agent("FlashedBits-v0", None, "bongard-rnn", {"hidden": 4, "weight_limit": 40})
    for source, target in (("a", "H1"), ("H1", "H2"), ("a", "H3"), ("H3", "H3")):
        agent.controller.connect(source, target, 40)
    return agent


@pytest.fixture(scope="module")
def relay_tables(relay_agent):
    """The information about the default feature, which is the bit that the sensor a reads."""
    return mincog.information(relay_agent, trials=2000, pairs=[("H1", "H2"), ("H3", "H4")]).tables


@pytest.fixture
def relay_pair(relay_tables):
    """The rows of the pair H1 and H2, by step."""
    return relay_tables["information-pairs"].query("first == 'H1'").set_index("step")


@pytest.mark.parametrize(
    ("variable", "informative_steps"),
    [("a", range(20, 30)), ("H1", range(21, 31)), ("H2", range(22, 32)), ("H3", range(21, 61))],
)
def test_variable_has_one_bit_exactly_while_it_holds_the_feature(relay_tables, variable, informative_steps):
    bits = relay_tables["information"].set_index("variable").loc[variable, "bits"]
    np.testing.assert_allclose(bits, np.isin(range(61), informative_steps), atol=1e-6)


def test_independent_variable_and_its_chance_level_are_near_zero(relay_tables):
    rows = relay_tables["information"].query("variable == 'b'")
    assert rows["bits"].max(skipna=False) < 0.005
    assert 0 < rows["chance"].max(skipna=False) < 0.005


def test_transfer_occurs_once_and_in_the_direction_of_the_connection(relay_pair):
    assert relay_pair.query("transfer_to_second > 0.01").index.tolist() == [22]
    assert relay_pair["transfer_to_first"].max(skipna=False) < 1e-6


@pytest.mark.parametrize(("step", "term"), [(21, "unique_first"), (25, "redundant"), (31, "unique_second")])
def test_relayed_bit_is_unique_then_redundant_then_unique(relay_pair, step, term):
    assert relay_pair.loc[step, term] == pytest.approx(1)


def test_parity_is_purely_synergistic(relay_agent):
    findings = mincog.information(relay_agent, "parity", trials=2000, pairs=[("a", "b")])
    row = findings.tables["information-pairs"].set_index("step").loc[25]
    assert row["synergistic"] == pytest.approx(1, abs=0.005)
    assert (row[["redundant", "unique_first", "unique_second", "synergistic_chance"]] < 0.01).all()


def test_ray_is_most_informative_about_the_offsets_that_it_sees(cli):
    assert "3 bits in offset" in cli("information", CATCHER, "--trials", 2000, "--moments", 9, "--out", ".")
    rows = pd.read_csv("information-specific.csv").query("variable == 'ray1_L' and step == 1000")
    assert rows.loc[rows["bits"].idxmax(), "value"].startswith("'-110")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--feature", "drift", "--trials", 64], "'drift' has the same value in nearly all trials"),
        (["--feature", "ofset"], "offset"),
        (["--pair", "A_L", "A"], "unknown sensor, neuron or position"),
    ],
)
def test_invalid_feature_or_pair_is_rejected(cli, flags, message):
    cli("information", CATCHER, *flags, fails=message)


def test_default_feature_in_third_party_env_is_the_return(cart_pole_agent):
    cart_pole_agent.controller.connect("in3", "H1", 0)  # so that the return varies among the trials
    findings = mincog.information(cart_pole_agent, trials=16, bins=2, moments=2)
    assert "bits in return" in str(findings)
    assert not findings.tables["information-specific"]["value"].str.startswith("-").any()
