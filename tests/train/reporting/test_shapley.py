import pandas as pd
import pytest

import mincog

WALKER = "VisualWalker-v0"


def compute_error_increase(agent, lesions, trials):
    lesioned_error = mincog.score(agent, trials=trials, lesions=lesions).error[0]
    return lesioned_error - mincog.score(agent, trials=trials).error[0]


def test_default_contributions_sum_to_the_loss_of_all_elements(cli):
    cli("lesion", WALKER, "--shapley", "--out", "out")
    table = pd.read_csv("out/shapley.csv")
    assert len(table) == 12
    expected = compute_error_increase(WALKER, table["element"].tolist(), trials="paper")
    assert table["contribution"].sum() == pytest.approx(expected, rel=1e-4)


def test_module_neuron_is_marked_as_memory_only(create_seeker, get_figure_texts):
    findings = mincog.shapley(create_seeker("recurrent", [0.05, 0, 0]), ["state_1", "offset"])
    assert findings.tables["shapley"]["scope"].tolist() == ["memory only", ""]
    assert "state_1 (memory only)" in get_figure_texts(findings.figures["shapley"])


def test_name_that_contains_a_plus_is_one_element(create_seeker):
    agent = create_seeker("feed-forward", [0.01, 0.02, 0.04, 0], "PlusNameSeeker-v0")
    table = mincog.shapley(agent, ["a+b"], trials=2).tables["shapley"]
    assert table["contribution"].tolist() == pytest.approx([compute_error_increase(agent, ["a+b"], trials=2)])


def test_repeated_element_is_rejected(create_seeker):
    with pytest.raises(mincog.InputError, match="'offset' is named twice"):
        mincog.shapley(create_seeker("feed-forward", [0.05, 0, 0]), ["offset", "spare", "offset"])


def test_third_party_env_reports_the_increase_in_return(cart_pole_agent, get_figure_texts):
    intact_return, lesioned_return = mincog.lesion(cart_pole_agent, ["input"]).tables["lesions"]["return"]
    findings = mincog.shapley(cart_pole_agent, ["input"])
    assert findings.tables["shapley"]["contribution"].tolist() == pytest.approx([intact_return - lesioned_return])
    assert "Shapley contribution: increase in return (exact)" in get_figure_texts(findings.figures["shapley"])
