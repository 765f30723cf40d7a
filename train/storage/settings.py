"""A run's settings. They come from a preset, then a TOML file, then flags, each of which overrides the last."""

from dataclasses import asdict, dataclass
from typing import Any

from ...envs.checks import Checked, InputError, setting
from ..search.registry import ALGORITHMS

LIMIT_SETTINGS = ("generations", "max_env_steps")
TABLE_SETTINGS = ("env_args", "train_args", "evolve", "controller_args", "algorithm_args")
CODE_SETTINGS = ("env", "controller", "algorithm", "objective")  # each may name the user's own code
MAX_DISPLAYED_LENGTH = 200  # characters of one value


@dataclass(frozen=True, kw_only=True)
class Settings(Checked):
    """The fields are the flags of `mincog train`, with their help texts, and the keys in run.json."""

    env: str = setting("", "a task (see `mincog list`), any Gymnasium id, or module:Id-v0")
    env_args: dict[str, Any] = setting({}, "an argument of the env")
    train_args: dict[str, Any] = setting(
        {}, "an env argument for training only; the champion is tested with and without it"
    )
    evolve: dict[str, Any] = setting({}, "an env argument that is a gene, as NAME=LOW,HIGH")
    preset: str = setting("default", "the task's set of default settings, such as default or paper")
    controller: str | None = setting(None, "a built-in controller (see `mincog list`) or module:Class", kind=str)
    controller_args: dict[str, Any] = setting({}, "an argument of the controller")
    algorithm: str = setting("cma-es", f"{', '.join(ALGORITHMS)}, or module:Class with ask and tell")
    algorithm_args: dict[str, Any] = setting({}, "an argument of the algorithm")
    objective: dict[str, float] | str | None = setting(
        None, "minimise a weighted sum of outcomes, each as NAME=WEIGHT, or module:function", kind=object
    )
    seed: int = setting(0, "the random seed, which determines the whole run", 0, 2**32)
    runs: int = setting(1, "the number of seeds to run, counting up from --seed", 1, 10_000)
    generations: int | None = setting(None, "stop after this many generations", 1, 10**7, kind=int)
    max_env_steps: int | None = setting(None, "stop once the search has used this many env steps", 1, 10**16, kind=int)
    population: int = setting(64, "the number of individuals in a generation", 4, 100_000)
    step_size: float = setting(0.5, "the initial standard deviation of the genes, which span [-1, 1]", 1e-6, 10)
    trials: int = setting(8, "the number of fresh random trials in each generation", 1, 10_000)
    trial_set: str | None = setting(None, "train on this named set, such as paper, instead of random trials", kind=str)
    hard_trials: int = setting(
        0, "add this many trials in which the previous generation's best individual scores worst", 0, 10_000
    )
    screened_trials: int = setting(256, "the number of random trials from which hard trials are selected", 1, 100_000)
    screen_every: int = setting(1, "select the hard trials of this many generations at once, which is faster", 1, 100)
    error_power: float = setting(1.0, "rank by the mean of the trials' errors, each raised to this power", 0.01, 10)
    bound_penalty: float = setting(
        0.1, "the weight of the penalty on genes beyond [-1, 1] in CMA-ES, SNES, PGPE and CEM", 0, 1000
    )
    validation_trials: int = setting(
        100, "the number of trials that select the champion; with 0, it is the latest generation's best", 0, 100_000
    )
    confirmation_trials: int = setting(
        0, "the number of further trials that score a candidate who meets --target", 0, 1_000_000
    )
    probe_fraction: float = setting(
        0.0, "the fraction of validation and confirmation trials after which a poor candidate is rejected", 0, 1
    )
    validate_every: int = setting(20, "the number of generations between validations", 1, 10**6)
    early_stop: bool = setting(True, "stop when the validation error reaches --target")
    target: float | None = setting(
        None, "the validation error to stop at (or objective; in a third-party env, return)", -1e12, 1e12, kind=float
    )
    success: float | None = setting(
        None, "the test error (or return) that --runs counts as a success", -1e12, 1e12, kind=float
    )
    expected_generations: int | None = setting(
        None, "the mean number of generations to reach --target, for the progress bar", 1, 10**7, kind=int
    )
    searches: int = setting(1, "the number of searches that race, each with its own optimizer and trials", 1, 1000)
    halve_every: int = setting(200, "the number of generations between halvings of a race's searches", 1, 10**7)
    finalists: int = setting(2, "the number of searches that run to the end of a race", 1, 1000)
    restarts: bool = setting(False, "restart the optimizer when it stalls; the champion is kept")
    patience: int = setting(200, "the minimum number of generations without --progress that is a stall", 1, 10**7)
    progress: float = setting(0.1, "the fraction by which the validation error must fall to count as progress", 0, 1)
    curriculum: bool = setting(False, "start each optimizer on a narrow range of trials, and widen it")
    curriculum_generations: int = setting(
        200, "the number of generations until the trials have their full range", 1, 10**7
    )
    init: str | None = setting(None, "start from this agent: a file, a run's directory, or a task's id", kind=str)
    own_init: bool = setting(False, "start from the weights that your module's constructor sets")
    path: str = setting(
        "auto", "fused compiles whole episodes; general runs torch on a vector env", "auto", "fused", "general"
    )
    threads: int | None = setting(
        None, "the number of cores to use (default: all); the result does not depend on it", 1, 1024, kind=int
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for table in TABLE_SETTINGS:
            if invalid_keys := [key for key in getattr(self, table) if not isinstance(key, str)]:
                raise InputError(f"each key of {table} must be the name of an argument, not {invalid_keys[0]!r}")
        if not isinstance(self.objective, dict | str | None):
            raise InputError(f"objective must be a table of weights or module:function, not {self.objective!r}")
        if self.hard_trials > self.screened_trials:
            raise InputError(
                f"{self.hard_trials} hard_trials need at least as many screened_trials, not {self.screened_trials}"
            )
        if self.searches > 1 and not self.validation_trials:
            raise InputError(f"a race of {self.searches} searches needs validation_trials, by which they are ranked")
        if self.init and self.own_init:
            raise InputError("a run starts from --init or from --own-init, not both")

    @property
    def training_env_args(self) -> dict[str, Any]:
        """The env arguments of the search and its validation."""
        return self.env_args | self.train_args

    @property
    def import_paths(self) -> dict[str, str]:
        """The settings that name the user's own code, as "module:name"."""
        values = {name: getattr(self, name) for name in CODE_SETTINGS}
        return {name: value for name, value in values.items() if isinstance(value, str) and ":" in value}

    def check_has_limit(self) -> None:
        if not (self.generations or self.max_env_steps):
            raise InputError("a run needs a limit: generations or max_env_steps")

    def apply_overrides(self, overrides: dict[str, Any]) -> Settings:
        """Return a validated copy with `overrides`, as in `merge_settings`."""
        return Settings.build(merge_settings(asdict(self), overrides), "setting")


def merge_settings(base: dict[str, Any], overrides: dict[str, Any]) -> dict[str, Any]:
    """Return `base` with `overrides`. Tables are merged by key, and settings that `overrides` supersede are reset."""
    merged = base | _get_superseded_settings(base, overrides)
    for name, value in overrides.items():
        if name in TABLE_SETTINGS and isinstance(value, dict) and merged.get(name):
            merged[name] = merged[name] | value
        else:
            merged[name] = value
    return merged


def _get_superseded_settings(base: dict[str, Any], overrides: dict[str, Any]) -> dict[str, Any]:
    """Return empty values for the settings in `base` that would conflict with `overrides`."""
    empty_values: dict[str, Any] = {}
    if overrides.keys() & LIMIT_SETTINGS:
        empty_values |= dict.fromkeys(LIMIT_SETTINGS)
    if "trials" in overrides:
        empty_values["trial_set"] = None
    if overrides.get("trial_set"):
        empty_values["hard_trials"] = 0
    if overrides.get("validation_trials") == 0:
        empty_values["searches"] = 1
    if overrides.get("target", base.get("target")) != base.get("target"):
        empty_values["expected_generations"] = None
    for name in ("controller", "algorithm"):
        if name in base and name in overrides and overrides[name] != base[name]:
            empty_values[f"{name}_args"] = {}
    return empty_values


def abbreviate_settings(settings: dict[str, Any]) -> dict[str, Any]:
    """Return `settings` for display, with long env arguments truncated. One may hold the text of a URDF file."""
    abbreviated = dict(settings)
    for table in settings.keys() & {"env_args", "train_args"}:
        abbreviated[table] = {name: _abbreviate_value(value) for name, value in settings[table].items()}
    return abbreviated


def _abbreviate_value(value: Any) -> Any:
    if isinstance(value, str) and len(value) > MAX_DISPLAYED_LENGTH:
        return f"{value[: MAX_DISPLAYED_LENGTH // 2]}... ({len(value):,} characters)"
    return value
