"""Upgrades the contents of files that earlier releases wrote to the current format."""

import math
import re
from typing import Any

import gymnasium
import numpy as np

from ...envs.core.registry import get_task_class

FORMAT_VERSION = 4
FORMAT_1_HISTORY_COLUMNS = (
    *("generation", "env_steps", "seconds", "best_error", "mean_error", "validation_error"),
    *("diversity", "steps_per_second", "non_finite", "restarts"),
)


def upgrade_env_args(env_id: str, env_args: dict[str, Any], format_version: int) -> tuple[dict[str, Any], int]:
    """Return env arguments that give the dynamics that `env_args` gave in `format_version`, and their version.

    A user's task may inherit a migration, so its arguments stay as they are until it has been registered.
    """
    env_id = env_id.rpartition(":")[2]
    if format_version == FORMAT_VERSION or env_id not in gymnasium.registry:
        return env_args, format_version
    task = get_task_class(env_id)
    return (task.upgrade_arguments(env_args, format_version) if task else env_args), FORMAT_VERSION


def upgrade_content(file_type: str, content: dict[str, Any], format_version: int) -> dict[str, Any]:
    """Return `content`, the JSON of a `file_type` file in `format_version`, in the current format."""
    if file_type == "checkpoint":
        return _upgrade_checkpoint_header(content) if format_version < 4 else content
    if file_type not in ("agent", "run"):
        return content
    config = content["settings"] if file_type == "run" else content
    if format_version < 3 and ":" in (config["controller"] or ""):
        _upgrade_user_controller(file_type, config)
    if file_type == "agent":
        config.setdefault("env_args_version", format_version)  # `Agent.env_args` upgrades them when first needed
        config.setdefault("dtype", "torch.float32")  # earlier files omit it
    else:
        content.setdefault("buffers", None)
        for table in config.keys() & {"env_args", "train_args"}:
            config[table] = upgrade_env_args(config["env"], config[table], format_version)[0]
    return content


def upgrade_agent_arrays(arrays: dict[str, np.ndarray], parameter_scale: float) -> dict[str, np.ndarray]:
    """Return `arrays`, those of an agent file whose controller has `parameter_scale`, in the current format.

    Format 1 stores the genome in place of the weights, which it determines exactly.
    """
    if "weights" in arrays:
        return arrays
    return arrays | {"weights": arrays["genome"] * parameter_scale}


def upgrade_history(history: dict[str, list[float]]) -> dict[str, list[float]]:
    """Return the history of a checkpoint with the column "champion_error", which format 1 lacks.

    The champion was then always the best on validation.
    """
    errors = np.array(history.get("validation_error", []))
    if "champion_error" in history or not np.isfinite(errors).any():
        return history
    is_new_champion = errors == np.fmin.accumulate(errors)
    return history | {"champion_error": np.where(is_new_champion, errors, np.nan).tolist()}


def upgrade_optimizer_state(state: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Return the optimizer's state from a checkpoint. GAucsd's lacks "dither" in formats 1 and 2, where that was 1."""
    is_gaucsd = "bits" in state
    return {"dither": np.array(1.0)} | state if is_gaucsd else state


def upgrade_checkpoint_arrays(arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Return `arrays`, those of a checkpoint, in the current format. Before format 4, a run has only one search."""
    if "best_genomes" in arrays:
        return arrays
    renamed_arrays = {re.sub(r"^search\.", "optimizer0.", name): array for name, array in arrays.items()}
    return renamed_arrays | {"best_genomes": arrays["best_genome"][None], "hard_samples0": np.empty(0)}


def _upgrade_checkpoint_header(header: dict[str, Any]) -> dict[str, Any]:
    """Format 1 has fixed history columns and no fingerprints, and formats 1 and 2 have no code digests."""
    defaults = {"columns": FORMAT_1_HISTORY_COLUMNS, "fingerprints": {}, "changes": [], "code_digests": {}}
    search = {
        "index": 0,
        "best_score": math.inf,  # it ranks a search only against others
        "restarts": header["restarts"],
        "restart_generation": header["search_began"],
        "last_improvement": header["milestone"],
    }
    return defaults | header | {"searches": [search]}


def _upgrade_user_controller(file_type: str, config: dict[str, Any]) -> None:
    """Before format 3, frozen parameters were genes, and the logits of discrete actions were clipped to [-1, 1]."""
    config["controller_args"]["frozen_parameters"] = []
    # A module that was trained elsewhere does not rely on the clipping.
    if file_type == "run" or ("generation" in config["origin"] and not config["ports"]["action_shape"]):
        config["controller_args"]["clip_logits"] = True
    if config.get("path") == "fused":  # the compiled module must now pass a stricter check
        config["path"] = "auto"
