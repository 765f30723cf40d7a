import pandas as pd
import pytest

import mincog
from mincog.train.storage.loading import Ensemble

WALKER = "VisualWalker-v0"
QUADRUPED = "ChemoQuadruped-v0"


@pytest.fixture(scope="module")
def default_quadruped_lesions():
    return mincog.lesion(QUADRUPED).tables["lesions"].set_index("lesion")


@pytest.fixture(scope="module")
def held_quadruped_lesions():
    """A silenced sensor reads -1 here."""
    return mincog.lesion(QUADRUPED, [["sin", "cos"], ["smell"]], held=-1).tables["lesions"].set_index("lesion")


def test_default_lesions_are_paired_sensors_modalities_and_neurons(default_quadruped_lesions):
    neurons = ["I1_L", "I1_R", "I2_L", "I2_R", "sin", "cos"]
    expected = ["intact", "smell_L", "smell_R", "touch", "smell", "angle", *neurons]
    assert default_quadruped_lesions.index.tolist() == expected


def test_quadruped_without_smell_loses_direction(default_quadruped_lesions):
    assert default_quadruped_lesions.loc["smell", "effect"] == "lost direction"


def test_quadruped_without_oscillator_stops_walking(held_quadruped_lesions):
    assert held_quadruped_lesions.loc["sin+cos", "effect"] == "stopped walking"


def test_held_changes_the_error_of_a_sensor_lesion(default_quadruped_lesions, held_quadruped_lesions):
    default_error = default_quadruped_lesions.loc["smell", "error"]
    assert held_quadruped_lesions.loc["smell", "error"] != pytest.approx(default_error, rel=1e-3)


def test_travel_is_measured_from_the_start_step(cli):
    cli("lesion", WALKER, "--start", 3500, "FT", "S3+S4")
    table = pd.read_csv(f"analysis/{WALKER}/lesions.csv")
    assert table["effect"].tolist() == ["intact", "stopped walking", "unaffected"]


def test_unknown_name_is_rejected_with_a_suggestion(cli):
    cli("lesion", WALKER, "a_l", fails="did you mean 'A_L'")


@pytest.mark.parametrize("env_id", ["Seeker-v0", "TeamSeeker-v0"])
def test_module_neuron_is_marked_as_memory_only(create_seeker, get_figure_texts, env_id):
    findings = mincog.lesion(create_seeker("recurrent", [0.05, 0, 0], env_id), ["state_1", "spare"])
    table = findings.tables["lesions"]
    assert table["effect"].tolist() == ["intact", "only memory removed", "unaffected"]
    assert table["scope"].tolist() == ["", "memory only", ""]
    assert "state_1 (memory only)" in get_figure_texts(findings.figures["lesions"])
    assert "only its memory was removed" in str(findings)


def test_module_neuron_is_marked_as_memory_only_in_every_seed(create_seeker):
    agents = [create_seeker("recurrent", [weight, 0, 0]) for weight in (0.05, 0.1)]
    findings = mincog.lesion(Ensemble(dict(enumerate(agents)), agents[0]), ["state_1"])
    assert findings.tables["seeds-lesions"]["scope"].tolist() == ["", "memory only"] * 2
    assert "In all 2 seeds, only memory removed: state_1 (memory only)." in findings.notes


def test_large_error_of_silenced_module_does_not_hide_an_impairment(create_seeker):
    """With both sensors silenced, the bias alone scores 17, where standing still scores 1."""
    table = mincog.lesion(create_seeker("feed-forward", [0.9, 0.9, 0.9]), ["spare"]).tables["lesions"]
    assert table["error"].tolist() == pytest.approx([0.5, 1], abs=0.02)
    assert table["effect"].tolist() == ["intact", "impaired"]


def test_lesion_that_lowers_the_error_is_an_improvement(create_seeker):
    table = mincog.lesion(create_seeker("feed-forward", [0.02, -0.02, 0]), ["spare"]).tables["lesions"]
    assert table["error"].tolist() == pytest.approx([1, 0.67], abs=0.1)
    assert table["effect"].tolist() == ["intact", "improved"]


def test_nan_error_is_shown_as_nan_without_a_verdict(create_seeker, get_figure_texts, tmp_path):
    findings = mincog.lesion(create_seeker("normalizing", [0.2, 0, 0]), ["offset"], out=tmp_path)
    table = pd.read_csv(tmp_path / "lesions.csv", dtype=str, keep_default_na=False)
    assert table.loc[1, ["error", "travel", "effect"]].tolist() == ["NaN", "NaN", "no verdict"]
    assert "NaN" in get_figure_texts(findings.figures["lesions"])


def test_third_party_env_reports_the_return(cart_pole_agent, get_figure_texts):
    findings = mincog.lesion(cart_pole_agent, "input")
    table = findings.tables["lesions"]
    assert table.columns.tolist() == ["agent", "lesion", "return", "effect"]
    assert table["effect"].tolist() == ["intact", "impaired"]
    intact_return, lesioned_return = table["return"]
    assert 0 < lesioned_return < intact_return == 40
    assert "return" in get_figure_texts(findings.figures["lesions"])


def test_replay_applies_lesions_in_third_party_env(cart_pole_agent, tmp_path):
    intact = mincog.replay(cart_pole_agent, tmp_path / "intact.gif", frames=3)
    lesioned = mincog.replay(cart_pole_agent, tmp_path / "lesioned.gif", frames=3, lesions=["input"])
    assert lesioned.error[0] > intact.error[0]


def test_report_includes_lesions_in_third_party_env(cart_pole_agent, cli, tmp_cwd):
    cart_pole_agent.save("pole")
    cli("report", "pole", "--out", "report.html")
    assert "after each lesion" in (tmp_cwd / "report.html").read_text(encoding="utf-8")


def test_negative_trial_seed_is_rejected_in_third_party_env(cart_pole_agent, cli):
    cart_pole_agent.save("pole")
    cli("eval", "pole", "--trial", "seed=-1", fails="seed must be")
