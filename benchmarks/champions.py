"""Evolve the bundled champions, and overwrite their files: `python benchmarks/champions.py [ID ...]`.

A champion evolves in one or more stages, each initialised from the previous stage's champion. Evolution amplifies
rounding errors, so another version or processor produces different agents.
"""

import shlex
import sys
from pathlib import Path

import mincog
from mincog.agents.agent import CHAMPION_DIRECTORY
from mincog.train import cli

FINE_TUNING_FLAGS = "--algorithm snes --no-restarts --no-early-stop"
SINGLE_SEARCH_FLAGS = "--searches 1 --screen-every 1 --probe-fraction 0"
# The flags of all stages of a task. They search longer than the presets, which are tuned to finish quickly.
COMMON_FLAGS = {
    "VisualWalker-v0": "--algorithm cma-es --population 64 --trials 16 --hard-trials 0 --generations 5000 "
    "--validation-trials 2000 --confirmation-trials 0 --validate-every 25 --target 0.4 --patience 150 --progress 0.3 "
    "--bound-penalty 0.1",
    "BlindCatcher-v0": "--trials 20 --hard-trials 3 --screened-trials 32 --validation-trials 500",
    "ChemoQuadruped-v0": "--controller-arg pairs=2 --trials 4 --step-size 0.25 --error-power 1 --generations 1800 "
    "--validate-every 25 --patience 150",
    "LeggedWalker-v0": "--population 128 --trials 4 --patience 100",
    "ObjectDiscrimination-v0": "--population 32 --step-size 1 --trials 32 --error-power 1 --generations 25000 "
    "--patience 400 --curriculum-generations 300",
    "DiagonalCatcher-v0": "--algorithm cma-es --population 48 --step-size 0.3 --trials 32 --hard-trials 0 "
    "--validation-trials 500 --validate-every 25",
    "SelectiveAttention-v0": "--controller-arg interneurons=10 --controller-arg max_tau=20 "
    "--controller-arg weight_limit=10 --algorithm cma-es --population 48 --step-size 0.2 --trials 24 --hard-trials 8 "
    "--generations 2500 --validation-trials 1000 --confirmation-trials 0 --validate-every 25 --target 9 "
    "--patience 500 --progress 0.15",
    "RelationalCategorization-v0": "--population 48 --trials 32 --hard-trials 0 --generations 8000 --validate-every 25",
    "PerceptualCrossing-v0": "--algorithm cma-es --hard-trials 4 --screened-trials 32 --generations 8000 "
    "--patience 160",
    "PlumeQuadruped-v0": "--algorithm cma-es --population 64 --step-size 0.1 --trials 4 --generations 1500 "
    "--validate-every 25 --no-early-stop --no-restarts",
    "Locomotion-v0": "--generations 1000 --trials 2",
}
# The additional flags of each stage, which override the common ones. A task that is not listed has one stage.
STAGE_FLAGS = {
    "VisualWalker-v0": [
        "--curriculum --curriculum-generations 150",
        "--trials 64 --error-power 1 --target 0.01 --validation-trials 8000 --no-restarts",
    ],
    "BlindCatcher-v0": [
        # Rewarding a longer sighted period gives the agent a simpler rule to learn.
        "--objective error=1 --objective sighted_share=-300 --generations 900 --no-restarts --validation-trials 200",
        f"{FINE_TUNING_FLAGS} --objective error=1 --population 32 --step-size 0.03 --generations 2000",
        f"{FINE_TUNING_FLAGS} --objective error=1 --population 32 --step-size 0.01 --generations 900 "
        "--train-arg hold=0,50",
    ],
    "ChemoQuadruped-v0": [
        "--algorithm-arg center_learning_rate=1",
        "--algorithm cma-es --population 48 --trials 6 --step-size 0.05 --validation-trials 256 "
        "--generations 400 --target 0.33 --no-restarts",
    ],
    "DiagonalCatcher-v0": [
        "--seed 1 --target 4 --generations 4000 --no-restarts",
        f"{FINE_TUNING_FLAGS} --step-size 0.1 --generations 2000 --validation-trials 1000 --validate-every 50 "
        "--algorithm-arg center_learning_rate=1 --algorithm-arg stdev_learning_rate=1",
    ],
    "SelectiveAttention-v0": [
        "",
        "--population 64 --trials 48 --step-size 0.03 --target 5 --generations 1500 --no-restarts",
    ],
    "RelationalCategorization-v0": ["--target 0.0005"],
    "PerceptualCrossing-v0": ["--validation-trials 2000 --validate-every 40 --target 0.001"],
    "PlumeQuadruped-v0": [
        "",
        "--step-size 0.04 --trials 8 --generations 1200 --validation-trials 256 --validate-every 40",
    ],
}


def get_stage_arguments(env_id):
    """Return the command-line arguments of each stage of `env_id`, in order, by the stage's run directory."""
    arguments_by_directory = {}
    init_flag = ""
    for stage_number, stage_flags in enumerate(STAGE_FLAGS.get(env_id, [""]), start=1):
        run_directory = f"runs/champions/{env_id}-{stage_number}"
        search_flags = f"{SINGLE_SEARCH_FLAGS} {COMMON_FLAGS[env_id]} {stage_flags}"
        flags = f"--env {env_id} --seed 0 {search_flags} {init_flag} --out {run_directory}"
        arguments_by_directory[run_directory] = shlex.split(flags)
        init_flag = f"--init {run_directory}"
    return arguments_by_directory


def evolve_champion(env_id):
    """Run or resume every stage of `env_id`, and save the last stage's champion with the commands that produced it."""
    stages = get_stage_arguments(env_id)
    for run_directory, arguments in stages.items():
        flags = ["--resume", run_directory] if Path(run_directory).exists() else arguments
        if cli.main(["train", "--quiet", *flags]) != 0:
            sys.exit(1)
    champion = mincog.load(list(stages)[-1])
    champion.origin["commands"] = [f"python -m train.run {shlex.join(arguments)}" for arguments in stages.values()]
    champion.save(CHAMPION_DIRECTORY / f"{env_id}.npz")


def main():
    for env_id in sys.argv[1:] or COMMON_FLAGS:
        evolve_champion(env_id)


if __name__ == "__main__":
    main()
