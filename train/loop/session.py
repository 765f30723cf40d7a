"""Runs one seed from its checkpoint to its end, while saving and showing its progress."""

from contextlib import closing

from ...agents.controller import use_deterministic_torch
from ...envs.log import log_warning
from ..storage.run_directory import Run
from .code_digest import compute_code_digests
from .final_evaluation import evaluate_final_champion
from .interrupts import latch_interrupts
from .progress_bar import RaceProgressBar
from .race import Race
from .run_writer import RunWriter

CHECKPOINT_INTERVAL = 3.0  # s, at least
MAX_CHECKPOINT_FRACTION = 0.02  # of the time; a long run's checkpoints grow, and so become less frequent
FIGURE_INTERVAL = 20.0  # s


@use_deterministic_torch()
def run_to_completion(run: Run, race: Race, quiet: bool) -> None:
    """Advance `race` until it is finished, test its champion, and write the summary of `run`."""
    state = race.state
    state.code_digests = compute_code_digests(race.settings, race.evaluator)
    race.start_clock()
    next_checkpoint_time = race.get_seconds()
    next_figure_time = race.get_seconds() + FIGURE_INTERVAL
    with (
        closing(RunWriter(run, race)) as writer,
        closing(RaceProgressBar(race, quiet)) as progress_bar,
        latch_interrupts() as raise_if_interrupted,
    ):
        while not race.is_finished:
            race.run_round()
            raise_if_interrupted()
            progress_bar.show_progress()
            round_end_time = race.get_seconds()
            if round_end_time >= next_checkpoint_time:
                writer.save_checkpoint()
                save_duration = race.get_seconds() - round_end_time
                interval = max(CHECKPOINT_INTERVAL, save_duration / MAX_CHECKPOINT_FRACTION)
                next_checkpoint_time = race.get_seconds() + interval
            if race.get_seconds() >= next_figure_time and state.champion:
                writer.log_trajectories(state.champion.genome)
                next_figure_time = race.get_seconds() + FIGURE_INTERVAL
        writer.save_checkpoint()
        progress_bar.show_testing()
        evaluation = evaluate_final_champion(race)
        writer.save_final_champion(evaluation)
        progress_bar.show_completion()
    run.save_summary(evaluation.summary | {"seconds": race.get_seconds()})
    if not writer.is_history_current and not run.save_history(state):
        log_warning(f"{run.history_file} is open in another program; close it, and --resume brings it up to date")
