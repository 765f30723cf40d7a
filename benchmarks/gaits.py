"""Measure the gaits of quadrupeds on PyBullet: `python benchmarks/gaits.py [AGENT ...]`.

The default agents are the bundled champions. A run directory gives a row for each of its seeds. A swing is a period in
which a foot is off the floor, in steps. A hip's span is from the 5th to the 95th percentile of its angle, over the
first 200 steps.
"""

import sys
from pathlib import Path

import numpy as np
from table_output import print_header, print_row

import mincog

DEFAULT_AGENTS = ("ChemoQuadruped-v0", "PlumeQuadruped-v0")
TOUCH_SENSORS = slice(0, 4)  # indices in an observation
HIP_SENSORS = slice(6, 10)
JOINT_LIMIT_DEGREES = 30  # at which an angle sensor reads 1
SPAN_STEP_COUNT = 200


def compute_swing_durations(is_touching):
    """Return the duration in steps of every swing of every foot. `is_touching` has shape (steps, feet)."""
    is_swinging = np.pad(~is_touching.T, [(0, 0), (1, 1)])  # the padding ends each foot's first and last swing
    transitions = np.diff(is_swinging.astype(int)).ravel()
    return np.flatnonzero(transitions < 0) - np.flatnonzero(transitions > 0)


def print_gait(source):
    """Print the table row of the agent at `source`."""
    agent = mincog.load(source)
    result = mincog.score(agent, record=True)
    anywhere_error = mincog.score(agent, sources="anywhere").error[0] if "Chemo" in agent.env_id else np.nan
    observations = result.recording.observation[0]  # (trials, steps, sensors)
    swing_durations = np.concatenate([compute_swing_durations(trial[:, TOUCH_SENSORS] > 0) for trial in observations])
    low_angles, high_angles = np.percentile(observations[:, :SPAN_STEP_COUNT, HIP_SENSORS], [5, 95], axis=1)
    hip_spans = JOINT_LIMIT_DEGREES * (high_angles - low_angles).mean(axis=0)
    print_row(
        source,
        f"{result.error[0]:.3f}",
        f"{anywhere_error:.3f}",
        f"{np.median(swing_durations):g}",
        f"{hip_spans.min():.0f}-{hip_spans.max():.0f}°",
        f"{result.outcomes['duty_factor'].mean():.2f}",
        f"{result.outcomes['airborne_share'].mean():.1%}",
        f"{result.outcomes['tilt'].mean():.2f}",
    )


def main():
    print_header("Agent", "Test error", "Anywhere", "Median swing", "Hips' span", "Duty factor", "Airborne", "Tilt")
    for source in sys.argv[1:] or DEFAULT_AGENTS:
        if Path(source).is_dir():
            for run in mincog.Run(source).members:
                print_gait(run.folder)
        else:
            print_gait(source)


if __name__ == "__main__":
    main()
