"""Validates the `algorithm_args` of the built-in algorithms. EvoTorch ignores or misreads many bad values."""

from collections.abc import Collection
from typing import Any

import numpy as np

from ...envs.checks import InputError, check_name, check_number
from .optimizer import OptimizerConfig

MAX_VALUE = 10**6  # of an argument that has no natural upper bound
FLOAT_RANGES = {
    **dict.fromkeys(("c_sigma", "c_c", "c_1", "c_mu"), (0, 1)),
    **dict.fromkeys(("parenthood_ratio", "elitism_ratio", "mutation_probability"), (0, 1)),
    **dict.fromkeys(("c_m", "c_sigma_ratio", "c_c_ratio", "c_1_ratio", "c_mu_ratio"), (0, MAX_VALUE)),
    **dict.fromkeys(("center_learning_rate", "stdev_learning_rate", "mutation_stdev", "eta"), (0, MAX_VALUE)),
    **dict.fromkeys(("damp_sigma", "damp_sigma_ratio", "radius_init"), (1e-9, MAX_VALUE)),
}
PER_GENE_RANGES = {
    **dict.fromkeys(("stdev_min", "stdev_max_change"), (0, MAX_VALUE)),
    **dict.fromkeys(("stdev_init", "stdev_max"), (1e-9, MAX_VALUE)),
    "center_init": (-MAX_VALUE, MAX_VALUE),
}
INTEGER_RANGES = {
    "popsize": (2, 100_000),
    "tournament_size": (1, 1000),
    "num_elites": (0, 100_000),
    "num_children": (2, 100_000),
    "obj_index": (0, 0),
}
BOOLEANS = (
    *("active", "csa_squared", "separable", "limit_C_decomposition"),
    *("scale_learning_rate", "symmetric", "permute_all", "distributed"),
)
UNSUPPORTED = {
    "distributed": "--ray-address distributes the evaluation",
    "popsize_weighted_grad_avg": "it applies only with distributed",
    "num_interactions": "a population of varying size cannot be resumed exactly",
    "popsize_max": "it applies only with num_interactions",
}
SCALE_DEPENDENT_RANKINGS = (None, "raw", "normalized")
RANKINGS = ("centered", "linear", "nes", "normalized", "raw")


def validate_arguments(algorithm: str, config: OptimizerConfig, parameter_names: Collection[str]) -> dict[str, Any]:
    """Return `config.arguments`, with each number converted to the type that `algorithm` takes."""
    for name in config.arguments:
        check_name(name, parameter_names, f"argument of {algorithm}:")
    arguments = {name: _validate_value(name, value) for name, value in config.arguments.items()}
    for name, reason in UNSUPPORTED.items():
        if arguments.get(name):
            raise InputError(f"{algorithm} does not support {name}={arguments[name]!r}: {reason}")
    _check_optimizer(algorithm, arguments)
    _check_conflicts(arguments, config)
    return arguments


def _validate_value(name: str, value: Any) -> Any:
    if name in BOOLEANS and not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be true or false, not {value!r}")
    if value is None:
        return None
    if name in PER_GENE_RANGES and isinstance(value, list):
        return [check_number(name, element, *PER_GENE_RANGES[name], float) for element in value]
    if limits := FLOAT_RANGES.get(name) or PER_GENE_RANGES.get(name):
        return check_number(name, value, *limits, float)
    if name in INTEGER_RANGES:
        return check_number(name, value, *INTEGER_RANGES[name], int)
    if name == "ranking_method":
        check_name(value, RANKINGS, name)
    return value


def _check_optimizer(algorithm: str, arguments: dict[str, Any]) -> None:
    optimizer = arguments.get("optimizer", "clipup" if algorithm == "pgpe" else None)
    if optimizer not in ("clipup", None):
        raise InputError(f"{algorithm} cannot be resumed exactly with optimizer={optimizer!r}; use 'clipup' or None")
    if optimizer is None and arguments.get("optimizer_config"):
        raise InputError(f"{algorithm} uses optimizer_config only with optimizer='clipup'")


def _check_conflicts(arguments: dict[str, Any], config: OptimizerConfig) -> None:
    """Refuse an argument that another argument or setting would override."""
    if arguments.get("radius_init") and arguments.get("stdev_init"):
        raise InputError("radius_init and stdev_init both set the initial step size; give one of them")
    if "center_init" in arguments and config.initial_genome is not None:
        raise InputError("center_init would replace the initial genome from init or own_init; give one of them")
    if config.bound_penalty and arguments.get("ranking_method", "nes") in SCALE_DEPENDENT_RANKINGS:
        raise InputError(
            f"ranking_method={arguments['ranking_method']!r} needs bound_penalty=0, not {config.bound_penalty:g}: "
            "the penalty replaces the errors with their ranks"
        )
