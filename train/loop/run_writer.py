"""Writes the progress and the results of a race to its run directory."""

from contextlib import suppress

import numpy as np

from ...envs.log import warn_once
from ..evaluation.evaluator import Evaluator
from ..storage.run_directory import Run
from ..storage.tensorboard_logger import TensorBoardLogger
from .final_evaluation import FinalEvaluation, create_champion_agent
from .race import Race

MAX_PLOTTED_TRIALS = 24
MAX_PLOTTED_STEPS = 500


class RunWriter:
    """Keeps a TensorBoard event file open until `close`.

    Attributes:
        is_history_current: False if the last checkpoint could not replace history.csv.
    """

    def __init__(self, run: Run, race: Race) -> None:
        self._run = run
        self._race = race
        metric = race.evaluator.adapter.metric
        self._logger = TensorBoardLogger(run.folder, race.settings, race.state.generation, metric)
        self.is_history_current = True

    def save_checkpoint(self) -> None:
        """Write the new TensorBoard events, the checkpoint, the champion and history.csv."""
        state = self._race.state
        self._logger.log_history(state.history, self._race.population)
        self._race.store_optimizer_states()
        self._run.save_checkpoint(state)
        if state.champion:
            with suppress(PermissionError):  # another program has it open, and the checkpoint has its genome
                create_champion_agent(self._race, state.champion).save(self._run.champion_file)
        self.is_history_current = self._run.save_history(state)

    def log_trajectories(self, genome: np.ndarray) -> None:
        try:
            image = _render_trajectories(self._race.evaluator, genome)
        except Exception as error:  # a task's own code may raise anything, and a figure must not stop a run
            warn_once(f"TensorBoard gets no picture of the champion: {type(error).__name__}: {error}")
        else:
            self._logger.log_image("champion/trajectories", image)

    def save_final_champion(self, evaluation: FinalEvaluation) -> None:
        evaluation.agent.save(self._run.champion_file)
        self._logger.log_test_scores(evaluation.summary)
        self.log_trajectories(evaluation.genome)

    def close(self) -> None:
        self._logger.close()


def _render_trajectories(evaluator: Evaluator, genome: np.ndarray) -> np.ndarray:
    """Return an RGB image of the paths of `genome` in the example trials."""
    # Matplotlib is slow to import, and the first generations should not wait for it.
    from ..analysis.evaluators import select_example_trials
    from ..plotting.style import render_pixels
    from ..plotting.trajectories import plot_trajectories

    trials = select_example_trials(evaluator, MAX_PLOTTED_TRIALS)
    stride = evaluator.adapter.get_plot_stride(MAX_PLOTTED_STEPS)
    result = evaluator(genome, trials, record=True, stride=stride)
    return render_pixels(plot_trajectories(evaluator.task, result))
