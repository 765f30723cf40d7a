import pytest

import mincog


def test_module_neuron_is_marked_as_memory_only(create_seeker):
    findings = mincog.intervene(create_seeker("recurrent", [0.05, 0, 0]), [mincog.clamp("state_1")])
    assert findings.tables["interventions"]["scope"].tolist() == ["", "memory only"]


def test_errors_are_combined_as_by_score(create_seeker):
    agent = create_seeker("feed-forward", [0.05, 0, 0], "SummedSeeker-v0")
    intact_error = mincog.score(agent, trials="summed").error[0]
    table = mincog.intervene(agent, ["offset"], trials="summed").tables["interventions"]
    assert table["combined_error"].tolist() == pytest.approx([intact_error, 8])


def test_option_named_condition_does_not_replace_the_condition_labels(create_seeker):
    agent = create_seeker("feed-forward", [0.05, 0, 0], "ConditionSeeker-v0")
    findings = mincog.intervene(agent, {"blind": ["offset"]}, trials=[{"condition": 1.25}])
    table = findings.tables["interventions-trials"]
    assert table["condition"].tolist() == ["intact", "blind"]
    assert table["condition_"].tolist() == [1.25, 1.25]
