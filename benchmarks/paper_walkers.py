"""Test why some runs of the 1999 paper's walker fail here: `python benchmarks/paper_walkers.py`.

It runs the `paper` preset on 40 seeds, changing one of the details that this implementation had to assume at a time,
and compares each condition's failure count with the unchanged condition's.
"""

import math
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from scipy import stats

import mincog
from mincog.agents.circuits.ctrnn import SymmetricCTRNN, make_bidirectional
from mincog.envs import leg
from mincog.envs.tasks.visual_walker import VisualWalker

OUTPUT_DIRECTORY = Path("runs/paper-walkers")
FAILURE_THRESHOLD = 900  # test error


# Run directories store the names of the next three classes and the env id, so renaming them prevents a resume.
@dataclass(frozen=True, kw_only=True)
class OtherWalker(VisualWalker):
    """The visual walker, with the object's start height and the scale of the angle sensors as env arguments."""

    start_height: float = 450.0
    angle_scale: float = 1.0  # an angle sensor's reading at the leg's limit

    @property
    def sensors(self):
        angle_sensors = [sensor._replace(high=sensor.high * self.angle_scale) for sensor in leg.SENSORS]
        return (*self.fan.sensors, *angle_sensors)

    def sense(self, state):
        *rays, left_angle, right_angle = super().sense(state)
        return [*rays, self.angle_scale * left_angle, self.angle_scale * right_angle]


class Uncrossed(SymmetricCTRNN):
    """Sensory neurons connect only to the interneurons on their own side, in both directions."""

    def get_visual_connections(self, left_sensory_neurons):
        return make_bidirectional(product(left_sensory_neurons, ("A_L", "B_L")))


class OneWay(SymmetricCTRNN):
    """Sensory neurons feed all four interneurons, without feedback. Like the other wirings, it has 94 parameters."""

    def get_visual_connections(self, left_sensory_neurons):
        return set(product(left_sensory_neurons, ("A_L", "A_R", "B_L", "B_R")))


mincog.register("OtherWalker-v0", OtherWalker)

BASELINE_LABEL = "ours"
# By directory name: the env id, the varied name, and its values by the label of their condition.
STUDIES = {
    "dither": ("VisualWalker-v0", "algorithm_args.dither", {BASELINE_LABEL: 1, "no dither": 0}),
    "height": ("OtherWalker-v0", "start_height", {"height 400": 400, "height 500": 500}),
    "angle": ("OtherWalker-v0", "angle_scale", {"angles in radians": round(math.pi / 6, 4), "angles up to 10": 10}),
    "wiring": ("VisualWalker-v0", "controller", {"uncrossed": Uncrossed, "one way": OneWay}),
}


def run_studies():
    """Run or resume every study, and return the `Run` of each condition by its label."""
    runs_by_label = {}
    for study_name, (env_id, varied_name, values_by_label) in STUDIES.items():
        study_directory = OUTPUT_DIRECTORY / study_name
        vary = {varied_name: list(values_by_label.values())}
        if study_directory.exists():
            mincog.resume(study_directory, vary=vary)
        else:
            mincog.study(env_id, vary, study_directory, preset="paper", seed=1000, runs=40)
        runs_by_label.update(zip(values_by_label, mincog.Study(study_directory).conditions.values(), strict=True))
    return runs_by_label


def count_failures_and_successes(run):
    test_errors = run.summary["test_errors"]
    failure_count = sum(error > FAILURE_THRESHOLD for error in test_errors)
    return failure_count, len(test_errors) - failure_count


def main():
    runs_by_label = run_studies()
    print(mincog.compare(runs_by_label, OUTPUT_DIRECTORY / "analysis"))
    baseline_counts = count_failures_and_successes(runs_by_label[BASELINE_LABEL])
    for label, run in runs_by_label.items():
        failure_count, success_count = count_failures_and_successes(run)
        p_value = stats.fisher_exact([(failure_count, success_count), baseline_counts]).pvalue
        print(
            f"{label}: {failure_count} of {failure_count + success_count} above {FAILURE_THRESHOLD}; "
            f"against {BASELINE_LABEL}, Fisher's p = {p_value:.2g}"
        )


if __name__ == "__main__":
    main()
