"""Translates a condition of a study into overrides of the preset."""

from collections.abc import Collection
from dataclasses import fields
from itertools import chain
from typing import Any

from ...agents.module_controller import ModuleController
from ...agents.multi_agent import get_first_member
from ...agents.registry import make_controller
from ...envs.checks import InputError, check_name
from ...envs.core.import_utils import get_parameters
from ...envs.core.registry import find_task
from ..storage.grid import Condition
from ..storage.serialization import serialize_settings
from ..storage.settings import TABLE_SETTINGS, Settings
from .config_resolution import get_preset

SETTING_NAMES = tuple(setting.name for setting in fields(Settings))


def build_overrides(common_overrides: dict[str, Any], condition: Condition) -> dict[str, Any]:
    """Return `common_overrides`, which all conditions have, with the values of `condition`.

    A name in `condition` is a setting, a table's entry as "table.key", or an argument of the env or the controller.
    """
    varied_settings = {name: value for name, value in condition.items() if name in SETTING_NAMES}
    varied_entries = {name: value for name, value in condition.items() if name not in SETTING_NAMES}
    overrides = _merge_tables(common_overrides, varied_settings)
    has_bare_names = any("." not in name for name in varied_entries)
    names_by_table = _list_argument_names(overrides) if has_bare_names else {}

    varied_tables: dict[str, dict[str, Any]] = {}
    for name, value in varied_entries.items():
        table, _, key = name.rpartition(".")
        table = table or _find_table(name, names_by_table)
        check_name(table, [*TABLE_SETTINGS, "objective"], "table")
        table_value = varied_settings.get(table)
        if key in varied_tables.get(table, ()) or (isinstance(table_value, dict) and key in table_value):
            raise InputError(f"{table}.{key} is varied twice, under two names")
        varied_tables.setdefault(table, {})[key] = value
    if "objective" in varied_tables:
        overrides["objective"] = _get_objective_weights(overrides)
    return _merge_tables(overrides, varied_tables)


def _merge_tables(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Return `base` with `changes`, as if both were flags of one command."""
    table_names = [name for name in changes if isinstance(changes[name], dict) and isinstance(base.get(name), dict)]
    return base | changes | {name: base[name] | changes[name] for name in table_names}


def _find_table(name: str, names_by_table: dict[str, Collection[str]]) -> str:
    """Return the table that takes the argument `name`."""
    check_name(name, [*SETTING_NAMES, *chain(*names_by_table.values())], "setting or argument")
    table, *other_tables = (table for table, names in names_by_table.items() if name in names)
    if other_tables:
        raise InputError(
            f"both the env and the controller take {name}: vary {table}.{name} or {other_tables[0]}.{name}"
        )
    return table


def _apply_preset(overrides: dict[str, Any]) -> Settings:
    stored_overrides = serialize_settings(overrides)
    requested = Settings.build(stored_overrides, "setting")
    return Settings.build(get_preset(requested.env, requested), "setting").apply_overrides(stored_overrides)


def _get_objective_weights(overrides: dict[str, Any]) -> dict[str, float]:
    """Return the weights that the search would use if no term were varied."""
    objective = _apply_preset(overrides).objective or "error"
    if isinstance(objective, dict):
        return objective
    if ":" in objective:
        raise InputError(f"objective is the function {objective}, which has no weights to vary")
    return {objective: 1}


def _list_argument_names(overrides: dict[str, Any]) -> dict[str, Collection[str]]:
    """Return the names that "env_args" and "controller_args" take in a run with `overrides`."""
    settings = _apply_preset(overrides)
    task = find_task(settings.env, settings.env_args)
    env_arg_names = [field.name for field in fields(task)] if task else []
    spec = overrides.get("controller") or settings.controller  # an nn.Sequential cannot be built from its name alone
    controller = make_controller(spec, settings.controller_args, settings.env, settings.env_args)
    controller_arg_names = list(controller.arguments)
    member = get_first_member(controller)
    if isinstance(member, ModuleController):
        constructor_names = list(get_parameters(type(member.module)))
        controller_arg_names += constructor_names[2:]  # the first two are the numbers of sensors and motors
        controller_arg_names.append("weight_limit")
    return {"env_args": env_arg_names, "controller_args": controller_arg_names}
