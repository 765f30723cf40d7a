"""A failure to write history.csv or a figure does not stop a run."""

from pathlib import Path

import numpy as np

import mincog
from mincog.train.loop import session

from ..run_helpers import LEGGED_WALKER, TINY_RUN, register_edited_walker


def test_blocked_history_file_is_reported_and_written_by_a_resume(tmp_cwd, monkeypatch, caplog):
    original_replace = Path.replace

    def replace_unless_history(path, target):
        if Path(target).name == "history.csv":  # as on Windows, while a spreadsheet has the file open
            raise PermissionError(13, "Access is denied")
        return original_replace(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(session, "CHECKPOINT_INTERVAL", 0)
        patch.setattr(Path, "replace", replace_unless_history)
        run = mincog.evolve(LEGGED_WALKER, generations=4, **TINY_RUN)
    assert run.summary["generations"] == 4
    assert "open in another program" in caplog.text
    mincog.resume(run, quiet=True)
    assert len(run.history_file.read_text().splitlines()) == 1 + 4


def test_many_long_example_trials_are_plotted_without_warning(tmp_cwd, caplog):
    trial_sets = {"many": {"leg_angle": np.linspace(-0.5, 0.5, 2000)}}
    env_id = register_edited_walker(steps=6000, trial_sets=lambda self, _: trial_sets)
    assert mincog.evolve(env_id, generations=1, **TINY_RUN).is_finished
    assert not caplog.messages


def test_error_in_a_task_figure_is_only_logged(tmp_cwd, caplog):
    env_id = register_edited_walker(figures=lambda self: 1 / 0, report=lambda self, state: {"position": [state.x, 0]})
    assert mincog.evolve(env_id, generations=1, **TINY_RUN).is_finished
    assert "ZeroDivisionError" in caplog.text
