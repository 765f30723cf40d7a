"""`mincog train`."""

import argparse
from argparse import Namespace
from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path
from typing import Any

from ....envs.checks import InputError, Rule
from ...runs.config_file import read_config
from ...storage.settings import CODE_SETTINGS, Settings, merge_settings
from ..actions import AssignmentAction, GridAction, ObjectiveAction
from ..env_flags import parse_env_args
from ..parser import Subparsers, add_command
from ..parsing import parse_assignments, parse_value
from ..train_output import print_resume_command, print_run_summary, print_study_summary, print_tensorboard_command

USAGE = "%(prog)s --env ID [options]\n       %(prog)s --resume DIR [--generations N]"
EPILOG = "The task's preset (see `mincog list ID`) sets the defaults. --config overrides it, and flags override both."
METAVARS_BY_TYPE = {int: "N", float: "X", str: "NAME"}
RULES_BY_SETTING: dict[str, Rule] = {field.name: field.metadata["rule"] for field in fields(Settings)}


def add_parser(subparsers: Subparsers, program_name: str) -> None:
    parser = add_command(
        subparsers,
        "train",
        run_command,
        "evolve a controller",
        prog=program_name,
        usage=USAGE,
        epilog=EPILOG,
    )
    parser.add_argument("--out", metavar="DIR", help="run directory to create (default: a new one in runs/)")
    parser.add_argument("--resume", metavar="DIR", help="continue a run or a study; a new limit extends it")
    parser.add_argument("--config", metavar="FILE", type=Path, help="a TOML file with any of the settings below")
    parser.add_argument(
        "--ray-address", metavar="HOST:PORT", help="distribute the runs, or the population, over this Ray cluster"
    )
    parser.add_argument(
        "--vary",
        action=GridAction,
        default={},
        text_names=[name for name, rule in RULES_BY_SETTING.items() if rule.value_type is str],
        help="run a study over these values of a setting, an env argument or a controller argument; repeatable",
    )
    parser.add_argument("--quiet", action="store_true", help="hide the progress output")

    # A setting without a flag is absent from the namespace, since None is a valid value of some.
    settings_group = parser.add_argument_group("settings", argument_default=argparse.SUPPRESS)
    for name, rule in RULES_BY_SETTING.items():
        _add_setting_flag(settings_group, name, rule)
    settings_group.add_argument("--physics", metavar="ENGINE", help="short for --env-arg physics=ENGINE")


def _add_setting_flag(group: argparse._ArgumentGroup, name: str, rule: Rule) -> None:
    flag = f"--{name.replace('_', '-')}"
    if name == "objective":
        group.add_argument(flag, action=ObjectiveAction, metavar="NAME=WEIGHT", help=rule.description)
    elif rule.value_type is dict:
        singular_flag = flag.removesuffix("s")
        group.add_argument(singular_flag, dest=name, action=AssignmentAction, help=f"{rule.description}; repeatable")
    elif rule.value_type is bool:
        group.add_argument(flag, action=argparse.BooleanOptionalAction, help=rule.description)
    else:
        metavar = "|".join(rule.choices) if rule.choices else METAVARS_BY_TYPE[rule.value_type]
        parse = str if rule.value_type is str else parse_value
        group.add_argument(flag, type=parse, metavar=metavar, help=rule.description)


def run_command(args: Namespace) -> None:
    settings, vary = _collect_settings(args)
    is_resuming = args.resume is not None
    if is_resuming and args.out is not None:
        raise InputError("--resume continues a run in its own directory, and takes no --out")
    if not (is_resuming or "env" in settings or "env" in vary):
        raise InputError("give --env ID (see `mincog list`), or --resume DIR")

    from ...storage.run_directory import STUDY_FILE

    if vary or (is_resuming and Path(args.resume, STUDY_FILE).exists()):
        _train_study(args, settings, vary)
    else:
        _train_run(args, settings)


def _collect_settings(args: Namespace) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the settings and the `vary` table that the config file and the flags specify. The flags take priority."""
    file_settings = read_config(args.config) if args.config else {}
    flag_settings = _parse_setting_flags(args, env_id=getattr(args, "env", file_settings.get("env")))
    Settings.build(flag_settings, "setting")  # reports an invalid flag before the slow imports
    vary = file_settings.pop("vary", {}) | args.vary
    # Merging sets a superseded setting to None. Only a flag can specify None explicitly.
    merged_settings = merge_settings(file_settings, flag_settings)
    settings = {name: value for name, value in merged_settings.items() if name in flag_settings or value is not None}
    return settings, vary


def _parse_setting_flags(args: Namespace, env_id: str | None) -> dict[str, Any]:
    """Return the settings that have a flag in `args`. `env_id`, if known, gives the types of the env arguments."""
    settings = {name: getattr(args, name) for name in RULES_BY_SETTING if name in args}
    for name, value in settings.items():
        if name in ("env_args", "train_args"):
            settings[name] = parse_env_args(value, env_id)
        elif RULES_BY_SETTING[name].value_type is dict:
            settings[name] = parse_assignments(value.items())
    if "physics" in args:
        settings["env_args"] = settings.get("env_args", {}) | {"physics": args.physics}
    return settings


def _train_run(args: Namespace, settings: dict[str, Any]) -> None:
    from ...runs import trainer
    from ...runs.config_resolution import resolve_config
    from ...storage.run_directory import Run

    run = Run(args.resume) if args.resume is not None else None
    try:
        if run:
            trainer.resume(run.folder, args.quiet, args.ray_address, **settings)
        else:
            env_id = settings.pop("env")
            run = trainer.create_run(env_id, args.out)
            config = resolve_config(env_id, settings)
            if not args.quiet:
                _print_run_heading(config.settings)
                print_tensorboard_command(run.folder)
            trainer.start(run, config, args.quiet, args.ray_address)
    except KeyboardInterrupt:
        if run and run.settings_file.exists():
            print_resume_command(run.folder, run.settings.import_paths.items())
        raise
    print_run_summary(run)


def _print_run_heading(settings: Settings) -> None:
    print(f"{settings.env}: {settings.algorithm} on a {settings.controller}, by the {settings.path} path")


def _train_study(args: Namespace, settings: dict[str, Any], vary: dict[str, Any]) -> None:
    from ...runs import studies, trainer
    from ...storage import grid
    from ...storage.study_directory import Study

    env_id = settings.get("env") or (grid.validate_vary(vary)["env"][0] if "env" in vary else "")
    study = Study(args.resume if args.resume is not None else trainer.create_run(env_id, args.out).folder)
    try:
        if args.resume is not None:
            changes = (settings | {"vary": vary}) if vary else settings
            studies.resume(args.resume, args.quiet, args.ray_address, **changes)
        else:
            if not args.quiet:
                print_tensorboard_command(study.folder)
            studies.start(study, env_id, vary, settings, args.quiet, args.ray_address)
    except KeyboardInterrupt:
        if study.file.exists():
            print_resume_command(study.folder, _get_study_import_flags(settings, vary))
        raise
    print_study_summary(study)


def _get_study_import_flags(settings: dict[str, Any], vary: dict[str, Any]) -> Iterable[tuple[str, str]]:
    """Yield the (name, value) of each flag that names the user's code, without which a study cannot be resumed."""
    for name in CODE_SETTINGS:
        if ":" in str(vary.get(name)):
            yield "vary", f"{name}={','.join(map(str, vary[name]))}"
    for name in CODE_SETTINGS:
        if isinstance(settings.get(name), str) and ":" in settings[name]:
            yield name, settings[name]
