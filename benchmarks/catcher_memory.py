"""Find the neurons in which the catchers store the target position: `python benchmarks/catcher_memory.py`.

For one step, a set of neurons is given its states from a donor trial. If the set encodes the remaining distance, the
agent then travels as far as the donor does: the change in its final position has a slope of 1 against the difference
between the donor's remaining distance and its own.
"""

from typing import NamedTuple

import numpy as np

import mincog

DRIFTS = np.linspace(-0.9, -0.4, 11)
MIN_DISTANCE_RANGE = 1  # a slope is reported only if the remaining distances differ by more than this
REPORTED_VARIABLE_COUNT = 5


class Experiment(NamedTuple):
    env_id: str
    env_args: dict
    trials: dict  # an array for each trial option
    step: int  # at which the agent is blind in every trial
    neuron_names: list[str]  # each is played back alone; a name may stand for a left and right pair
    feature: str  # for the information analysis


EXPERIMENTS = [
    Experiment(
        env_id="BlindCatcher-v0",
        env_args={"hold": 100},
        trials={"offset": np.linspace(-105, -45, 13)},
        step=3600,
        neuron_names=["M_L", "M", "A"],
        feature="offset",
    ),
    Experiment(
        env_id="DiagonalCatcher-v0",
        env_args={},
        trials={"offset": 0 * DRIFTS, "drift": DRIFTS},
        step=760,
        neuron_names=["M"],
        feature="object_x",
    ),
]


def print_playback_effects(agent, experiment):
    """Print how far the final position shifts when each set of neurons is played back from each other trial."""
    trials = experiment.trials
    step = experiment.step
    evaluator = mincog.Evaluator.of(agent, **experiment.env_args)
    info = evaluator(agent.genome, trials, record=True).recording.info
    assert info["blind"][0, :, step].all(), f"the agent must be blind at step {step} of every trial"
    final_positions = info["agent_x"][0, :, -1]
    remaining_distances = final_positions - info["agent_x"][0, :, step]
    print(
        f"{experiment.env_id}: at step {step}, the remaining distances are from "
        f"{remaining_distances.min():.1f} to {remaining_distances.max():.1f}"
    )

    neurons = agent.controller.neurons
    neuron_sets = {name: [name] for name in experiment.neuron_names}
    neuron_sets["all but M"] = [name for name in neurons if not name.startswith("M_")]
    neuron_sets["all"] = neurons
    donors = [dict(zip(trials, options, strict=True)) for options in zip(*trials.values(), strict=True)]
    distance_differences = remaining_distances[:, None] - remaining_distances  # (donors, trials)
    for label, names in neuron_sets.items():
        interventions = []
        for donor in donors:
            interventions.append([mincog.play_back(name, donor, step - 1, step) for name in names])
        result = evaluator([agent.genome] * len(donors), trials, interventions=interventions)
        shifts = result.outcomes["agent_x"] - final_positions
        line = f"  {label}: the final position shifts by up to {np.abs(shifts).max():.1f}"
        if np.ptp(remaining_distances) > MIN_DISTANCE_RANGE:
            slope, _ = np.polyfit(distance_differences.ravel(), shifts.ravel(), 1)
            line += f" (slope {slope:.2f})"
        print(line)


def print_most_informative_variables(agent, experiment):
    """Print the variables that have most information about the feature, at the sampled step nearest the playback."""
    table = mincog.information(agent, experiment.feature, **experiment.env_args).tables["information"]
    nearest_step = table["step"][np.abs(table["step"] - experiment.step).argmin()]
    is_nearest_step = table["step"] == nearest_step
    ranking = sorted(zip(table["bits"][is_nearest_step], table["variable"][is_nearest_step], strict=True), reverse=True)
    entries = [f"{name} {bits:.2f}" for bits, name in ranking[:REPORTED_VARIABLE_COUNT]]
    print(f"  information about {experiment.feature}, of at most 3 bits: {', '.join(entries)}")


def main():
    for experiment in EXPERIMENTS:
        agent = mincog.load(experiment.env_id)
        print_playback_effects(agent, experiment)
        print_most_informative_variables(agent, experiment)


if __name__ == "__main__":
    main()
