"""Starts a run from existing weights: those of a stored agent, of a given module, or of a module's constructor."""

from typing import Any

import numpy as np

from ...agents.agent import Agent
from ...agents.controller import Controller
from ...agents.module_controller import ModuleController, declares_argument
from ...agents.multi_agent import get_first_member
from ...agents.registry import ControllerSpec, make_controller
from ...envs.checks import InputError
from ...envs.core.registry import find_task
from ..evaluation.env_arg_genes import EnvArgGenes
from ..storage.run_directory import RunConfig
from ..storage.settings import Settings

WEIGHT_LIMIT_FACTOR = 2  # a widened `weight_limit` is at least this many times the largest initial weight


def create_self_initialized_agent(env: str, spec: ControllerSpec, settings: Settings) -> Agent:
    """Create an agent with the weights that `spec` has, or that its constructor sets under the run's seed."""
    controller = make_controller(spec, settings.controller_args, env, settings.env_args, settings.seed)
    if settings.own_init and not _is_user_module(controller):
        raise InputError(f"{controller.name} has no weights of its own to start from; --own-init is for your module")
    return Agent(env, None, controller, **settings.env_args)


def get_controller_args_for_weights(controller: Controller) -> dict[str, Any]:
    """Return the arguments of `controller`, with a `weight_limit` that covers a module's current weights."""
    member = get_first_member(controller)
    if not isinstance(member, ModuleController) or declares_argument(type(member.module), "weight_limit"):
        return controller.arguments
    largest_weight = float(controller.weights.abs().max())
    if largest_weight <= member.parameter_scale:
        return controller.arguments
    power_of_two = 2.0 ** np.ceil(np.log2(WEIGHT_LIMIT_FACTOR * largest_weight))
    return controller.arguments | {"weight_limit": power_of_two}


def add_initial_agent(settings: Settings, agent: Agent, controller: Controller, genes: EnvArgGenes) -> RunConfig:
    """Return the config of a run that evolves `controller` and `genes`, from the genome and constants of `agent`."""
    evolved_args = {name: value for name, value in agent.env_args.items() if name in genes}
    argument_genes = genes.encode_arguments(find_task(settings.env, settings.env_args | evolved_args))
    controller_genes = _convert_genome(agent, controller, source_name=settings.init or "the given controller")
    initial_genome = np.append(controller_genes, argument_genes)
    return RunConfig(settings, initial_genome, agent.controller.export_constants())


def _convert_genome(agent: Agent, controller: Controller, source_name: str) -> np.ndarray:
    """Return the genes that give `controller` the weights of `agent`."""
    actual = _describe_architecture(agent.controller)
    expected = _describe_architecture(controller)
    if actual != expected:
        raise InputError(f"{source_name} is a {actual}, but this run evolves a {expected}")
    genome = agent.genome.astype(float) * (agent.controller.parameter_scale / controller.parameter_scale)
    largest_gene = abs(genome).max()
    if _is_user_module(controller) and largest_gene > 1:
        weight_limit = controller.parameter_scale
        raise InputError(
            f"the first weights reach {largest_gene * weight_limit:g}, beyond weight_limit={weight_limit:g}"
        )
    return np.asarray(genome.clip(-1, 1))


def _describe_architecture(controller: Controller) -> str:
    """Return all that determines the meaning of the weights of `controller`, as text."""
    arguments = dict(controller.arguments)
    if _is_user_module(controller):  # it only scales the genes
        arguments.pop("weight_limit", None)
    argument_text = "".join(f", {name}={value!r}" for name, value in sorted(arguments.items()))
    return f"{controller.name} ({controller.genome_size} genes{argument_text})"


def _is_user_module(controller: Controller) -> bool:
    return isinstance(get_first_member(controller), ModuleController)
