"""Each claim of Bongard (2002) depends on its own lesion results."""

import numpy as np
import pytest

from mincog.train.analysis.lesion_effects import Effect, LesionResult
from mincog.train.reproduction.bongard_claims import CHEMOSENSORS, SMELL_HELD_AT_MINIMUM, evaluate_claims


def create_lesion_results(**changes_by_lesion):
    """Return final results for which every claim holds, with the fields in `changes_by_lesion` replaced."""
    lost_direction = LesionResult(
        error=20, travel=6, final_positions=np.array([[6.0, 0]] * 4), effect=Effect.LOST_DIRECTION, memory_only=False
    )
    results = dict.fromkeys((*CHEMOSENSORS, "smell", SMELL_HELD_AT_MINIMUM, "H1"), lost_direction)
    results["intact"] = lost_direction._replace(error=11.9, travel=8, effect=Effect.INTACT)
    results["touch"] = lost_direction._replace(effect=Effect.STOPPED)
    results["angle"] = lost_direction._replace(travel=5.9)
    results["H2"] = lost_direction._replace(final_positions=np.array([[6.0, 3]] * 4))
    return {name: result._replace(**changes_by_lesion.get(name, {})) for name, result in results.items()}


@pytest.mark.parametrize(
    ("changes_by_lesion", "expected_phrases"),
    [
        ({}, []),
        ({"intact": {"error": 12.1}}, ["reaches"]),
        ({"smell": {"effect": Effect.STOPPED}}, ["read as 0"]),
        ({SMELL_HELD_AT_MINIMUM: {"effect": Effect.UNAFFECTED}}, ["read as -1"]),
        ({"touch": {"effect": Effect.LOST_DIRECTION}}, ["touch"]),
        ({"smell_R": {"effect": Effect.UNAFFECTED}}, ["both"]),
        ({"smell_R": {"effect": Effect.IMPROVED}}, ["both"]),
        ({"H1": {"effect": Effect.STOPPED}}, ["hidden unit"]),
        ({"angle": {"travel": 6.1}}, ["in the end", "only late"]),
    ],
)
def test_changed_result_refutes_only_its_claims(changes_by_lesion, expected_phrases):
    early_results = create_lesion_results(angle={"travel": 8})
    claims = evaluate_claims(early_results, create_lesion_results(**changes_by_lesion), ["H1", "H2"])
    refuted_claims = [claim for claim, holds in claims.items() if not holds]
    assert all(phrase in claim for phrase, claim in zip(expected_phrases, refuted_claims, strict=True))


def test_angle_sensors_that_always_drove_the_gait_did_not_join_late():
    results = create_lesion_results()
    assert not evaluate_claims(results, results, ["H1"])["angle sensors join in only late"]
