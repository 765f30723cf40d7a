"""Turns the settings that a user gives into a complete and validated `RunConfig`."""

from dataclasses import replace
from typing import Any

import numpy as np
from torch import nn

from ...agents.agent import Agent
from ...agents.attributes import are_equal
from ...agents.controller import Controller
from ...agents.module_controller import ModuleController
from ...agents.multi_agent import get_first_member
from ...agents.registry import make_controller
from ...agents.validation.reloading import check_rebuilds
from ...envs.checks import InputError, check_name
from ...envs.core.registry import embed_argument_files, find_spec, find_task, get_task_class, is_derived_from
from ...envs.noise import hash_to_uniform
from ...envs.task import DEFAULT_PRESET
from ..evaluation import engines
from ..evaluation.config import EvaluatorConfig
from ..evaluation.env_arg_genes import EnvArgGenes
from ..evaluation.evaluator import Evaluator
from ..execution.executor import Executor
from ..loop.race import Race
from ..storage.checkpoint import TrainingState
from ..storage.loading import load
from ..storage.run_directory import RunConfig
from ..storage.serialization import serialize_settings
from ..storage.settings import Settings, merge_settings
from .initial_agent import add_initial_agent, create_self_initialized_agent, get_controller_args_for_weights

INIT_STEP_SIZE = 0.03  # for a run that starts from an agent; a preset's would destroy what it has learnt
RELOAD_CHECK_GENE_SCALE = 0.1  # small enough that the outputs do not saturate


def resolve_config(env: str, overrides: dict[str, Any]) -> RunConfig:
    """Apply `overrides` to the preset of `env`, and check that a run can start from the result. Write no file."""
    stored_overrides = serialize_settings(overrides)
    requested = Settings.build(stored_overrides, "setting")
    preset = get_preset(env, requested)
    agent = _get_initial_agent(env, overrides, requested)
    defaults = _adapt_preset(preset, env, requested, agent)
    settings = _complete_env_args(env, Settings.build(defaults, "setting").apply_overrides(stored_overrides))
    settings.check_has_limit()

    with create_evaluator(RunConfig(settings)) as evaluator:
        controller = evaluator.controller
        settings = settings.apply_overrides(
            {"controller": controller.name, "controller_args": controller.arguments, "path": evaluator.path}
        )
        if agent:
            config = add_initial_agent(settings, agent, controller, evaluator.env_arg_genes)
        else:
            config = RunConfig(settings, controller_constants=_find_random_constants(settings, controller) or None)
        _check_champion_reloads(evaluator)
        Race(config, evaluator, TrainingState())  # validates the algorithm, its arguments and the trials
    if settings.own_init and settings.runs > 1:  # each seed has its own weights, and so its own range
        controller_args = settings.controller_args.copy()
        if "weight_limit" not in requested.controller_args:
            controller_args.pop("weight_limit", None)
        return RunConfig(replace(settings, controller_args=controller_args))
    return config


def resolve_seed_config(config: RunConfig, seed: int) -> RunConfig:
    """Return the config of one of the seeds of `config`, which equals that of a standalone run with `seed`."""
    settings = config.settings.apply_overrides({"seed": seed, "runs": 1})
    if not settings.own_init:
        return config._replace(settings=settings)
    agent = create_self_initialized_agent(settings.env, settings.controller, settings)
    controller_args = get_controller_args_for_weights(agent.controller) | settings.controller_args
    settings = settings.apply_overrides({"controller_args": controller_args})
    genes = EnvArgGenes.from_ranges(settings.env, settings.training_env_args, settings.evolve)
    return add_initial_agent(settings, agent, _create_controller(settings), genes)


def get_preset(env: str, requested: Settings) -> dict[str, Any]:
    """Return the default settings of `env`, from the preset that `requested` names."""
    spec = find_spec(env)
    task_class = get_task_class(spec.id)
    presets = {"default": DEFAULT_PRESET} | (task_class.presets if task_class else {})
    check_name(requested.preset, presets, f"preset for {spec.id}:")
    preset: dict[str, Any] = {"env": env} | presets[requested.preset]
    if not (preset.get("generations") or preset.get("max_env_steps")):
        preset["generations"] = DEFAULT_PRESET["generations"]
    if spec.reward_threshold is not None and not find_task(env, {}):
        preset["target"] = spec.reward_threshold
        preset["success"] = spec.reward_threshold
    if requested.objective:  # a target for the error does not apply to another objective
        preset["target"] = None
        preset["expected_generations"] = None
    if isinstance(requested.objective, str):  # its value may grow with the number of trials, as a sum does
        preset["probe_fraction"] = 0
    return preset


def create_evaluator(config: RunConfig, executor: Executor | None = None, core_count: int | None = None) -> Evaluator:
    """Create the evaluator of a run's search. `core_count` overrides the setting `threads`."""
    settings = config.settings
    controller = _create_controller(settings)
    controller.zero_weights()
    if config.controller_constants is not None:
        controller.load_constants(controller.export_constants() | config.controller_constants)
    evaluator_config = EvaluatorConfig(
        env_id=settings.env,
        env_args=settings.training_env_args,
        controller=controller,
        threads=core_count or settings.threads,
        path=settings.path,
        objective=settings.objective,
        evolve=settings.evolve,
    )
    return Evaluator.from_config(evaluator_config, executor)


def _create_controller(settings: Settings) -> Controller:
    return make_controller(settings.controller, settings.controller_args, settings.env, settings.env_args)


def _get_initial_agent(env: str, overrides: dict[str, Any], requested: Settings) -> Agent | None:
    """Return the agent that the run starts from, if any. `overrides` has the objects that `requested` only names."""
    if isinstance(overrides.get("controller"), nn.Module) or requested.own_init:
        if requested.init:
            raise InputError("a run starts from init or from its controller's weights, not both")
        return create_self_initialized_agent(env, overrides.get("controller"), requested)
    if requested.init:
        return load(overrides["init"], controller=requested.controller)
    return None


def _adapt_preset(preset: dict[str, Any], env: str, requested: Settings, agent: Agent | None) -> dict[str, Any]:
    """Return `preset` with what the run inherits from `agent`, and without env arguments that the user controls."""
    defaults = dict(preset)
    user_arg_names = {*requested.env_args, *requested.evolve}
    if agent:
        check_rebuilds(agent.controller)
        inherited = {
            "controller": agent.controller.name,
            "controller_args": get_controller_args_for_weights(agent.controller),
            "env_args": agent.env_args if is_derived_from(find_spec(env).id, agent.env_id) else {},
        }
        refinement = {"step_size": INIT_STEP_SIZE, "curriculum": False, "searches": 1}
        defaults = merge_settings(defaults, inherited) | refinement
        user_arg_names |= agent.env_args.keys()
    env_args = defaults.get("env_args", {})
    train_args = defaults.get("train_args", {})
    defaults["env_args"] = {name: value for name, value in env_args.items() if name not in requested.evolve}
    defaults["train_args"] = {name: value for name, value in train_args.items() if name not in user_arg_names}
    return defaults


def _complete_env_args(env: str, settings: Settings) -> Settings:
    """Select the fast engine by default, and replace the paths of body files with their contents."""
    env_args = embed_argument_files(env, settings.env_args)
    training_env_args = embed_argument_files(env, settings.training_env_args)
    return settings.apply_overrides(
        {
            "env_args": engines.get_fast_args(env, env_args) | env_args,
            "train_args": {name: training_env_args[name] for name in settings.train_args},
        }
    )


def _find_random_constants(settings: Settings, controller: Controller) -> dict[str, np.ndarray]:
    """Return the constants that differ each time `controller` is built. A run stores them, for resumes and workers."""
    constants = controller.export_constants()
    if not constants:
        return {}
    rebuilt_constants = _create_controller(settings).export_constants()
    return {path: values for path, values in constants.items() if not are_equal(values, rebuilt_constants.get(path))}


def _check_champion_reloads(evaluator: Evaluator) -> None:
    """Raise InputError now if the run's champion could not be stored and opened with the same behaviour."""
    if isinstance(get_first_member(evaluator.controller), ModuleController):
        genome = RELOAD_CHECK_GENE_SCALE * (2 * hash_to_uniform(np.arange(1), evaluator.genome_size) - 1)
        check_rebuilds(evaluator.agent(genome).controller)
