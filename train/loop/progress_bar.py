"""The progress bars of runs, on standard error."""

import sys
from typing import Any

from tqdm import tqdm

from .race import Race
from .schedule import estimate_remaining_steps

BAR_FORMAT = "{desc}{percentage:3.0f}%|{bar}| {remaining} left{postfix}"
TERMINAL_REFRESH_INTERVAL = 0.2  # s
LOG_FILE_REFRESH_INTERVAL = 10  # s
SPEED_SMOOTHING = 0.05  # the weight of the latest refresh; validations make the speed uneven


def get_refresh_interval() -> float:
    return TERMINAL_REFRESH_INTERVAL if sys.stderr.isatty() else LOG_FILE_REFRESH_INTERVAL


class RaceProgressBar:
    """Shows the env steps of `race` and the time to its likely end, with its best score and its speed."""

    def __init__(self, race: Race, quiet: bool) -> None:
        self._race = race
        self._bar: tqdm[Any] = tqdm(
            total=self._estimate_total_steps(),
            initial=race.state.get_latest("env_steps"),
            desc=f"seed {race.settings.seed} ",
            postfix="compiling or loading the kernels",
            bar_format=BAR_FORMAT,
            mininterval=get_refresh_interval(),
            miniters=0,
            leave=None,  # unless it is below the bar of several runs
            smoothing=SPEED_SMOOTHING,
            dynamic_ncols=True,
            disable=quiet,
        )

    def show_progress(self) -> None:
        self._bar.total = self._estimate_total_steps()
        self._bar.set_postfix_str(self._format_status(), refresh=False)
        self._bar.update(self._race.state.get_latest("env_steps") - self._bar.n)

    def show_testing(self) -> None:
        self._bar.total = self._bar.n
        self._bar.set_postfix_str("testing the champion")

    def show_completion(self) -> None:
        self._bar.set_postfix_str(self._format_status())

    def close(self) -> None:
        self._bar.close()

    def _estimate_total_steps(self) -> float:
        state = self._race.state
        if not state.generation:
            return 1  # any number shows 0%
        return state.get_latest("env_steps") + max(0, estimate_remaining_steps(self._race.settings, state))

    def _format_status(self) -> str:
        state = self._race.state
        metric = self._race.validator.metric
        engine = self._race.evaluator.adapter.engine
        best_score = metric.sign * state.champion.score if state.champion else float("nan")
        engine_text = f" ({engine.name})" if engine else ""
        speed = tqdm.format_sizeof(state.get_latest("steps_per_second"))
        return f"generation {state.generation}, best {metric.name} {best_score:.4g}{engine_text}, {speed} steps/s"
