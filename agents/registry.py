"""The built-in controllers by name, and the construction of any controller from its specification."""

from dataclasses import replace
from typing import Any

from torch import nn

from ..envs.checks import InputError, check_name
from ..envs.core.import_utils import get_import_path, import_object
from ..envs.core.registry import find_task
from .attributes import copy_module
from .circuits.circuit import Circuit
from .circuits.ctrnn import CTRNN, SymmetricCTRNN
from .circuits.layered import LayeredCTRNN, SlocumCTRNN, WilliamsCTRNN
from .circuits.networks import GRU, MLP, BongardRNN
from .circuits.oscillator import Oscillator
from .circuits.plastic import PlasticCTRNN
from .controller import Controller, use_deterministic_torch
from .module_controller import (
    CLIP_LOGITS,
    FROZEN_PARAMETERS,
    ModuleController,
    find_frozen_parameters,
    instantiate_module,
)
from .multi_agent import MultiAgentController, get_first_member
from .ports import Ports
from .sequential import LAYERS, SEQUENTIAL, build_sequential, describe_layers

CONTROLLERS: dict[str, type[Circuit]] = {
    "symmetric-ctrnn": SymmetricCTRNN,
    "layered-ctrnn": LayeredCTRNN,
    "slocum-ctrnn": SlocumCTRNN,
    "williams-ctrnn": WilliamsCTRNN,
    "ctrnn": CTRNN,
    "plastic-ctrnn": PlasticCTRNN,
    "bongard-rnn": BongardRNN,
    "oscillator": Oscillator,
    "mlp": MLP,
    "gru": GRU,
}
THIRD_PARTY_ENV_CONTROLLER = "mlp"  # the default for an env that is not a task

type ControllerSpec = str | type[nn.Module] | nn.Module | None
"""A built-in's name, "module:Class", a module's class, a module with its weights, or None for the env's default."""


def make_controller(
    spec: ControllerSpec, arguments: dict[str, Any] | None, env_id: str, env_args: dict[str, Any], seed: int = 0
) -> Controller:
    """Return a new controller for an env. It shares no memory with `spec`, and `seed` seeds a module's constructor."""
    ports = Ports.from_env(env_id, env_args)
    if not isinstance(spec, Controller):
        task = find_task(env_id, env_args)
        default_spec = task.default_controller if task else THIRD_PARTY_ENV_CONTROLLER
        default_arguments = task.default_controller_args if task and spec in (None, default_spec) else {}
        arguments = default_arguments | (arguments or {})
        return build_controller(default_spec if spec is None else spec, ports, arguments, seed)
    if spec.ports != ports:
        raise InputError(f"this {spec.name} was built for other sensors or motors than {env_id} has here")
    controller = copy_module(spec)
    controller.reset_scratch()
    member = get_first_member(controller)
    if isinstance(member, Circuit):
        # Replace the name passed to the constructor, since `Agent.open` finds the class by this name.
        controller.name = _get_controller_name(type(member))
    return controller


def _get_controller_name(controller_class: type) -> str:
    """Return the key of `controller_class` in `CONTROLLERS`, or else its "module:Class" path."""
    for name, built_in_class in CONTROLLERS.items():
        if built_in_class is controller_class:
            return name
    return get_import_path(controller_class)


@use_deterministic_torch()
def build_controller(
    spec: str | type[nn.Module] | nn.Module, ports: Ports, arguments: dict[str, Any], seed: int = 0
) -> Controller:
    """Return a new controller for `ports`, without applying a task's default arguments."""
    if ports.agents:
        return _build_multi_agent_controller(spec, ports, arguments, seed)
    if isinstance(spec, nn.Module):
        return _wrap_instance(spec, ports, arguments, seed)
    if spec == SEQUENTIAL:
        return ModuleController(SEQUENTIAL, ports, arguments, build_sequential(arguments.get(LAYERS), seed), seed)
    if isinstance(spec, str) and ":" not in spec:
        check_name(spec, CONTROLLERS, "controller")
        return CONTROLLERS[spec](spec, ports, arguments)
    module_class = import_object(spec) if isinstance(spec, str) else spec
    if not (isinstance(module_class, type) and issubclass(module_class, nn.Module)):
        raise InputError(f"controller {spec} is not a subclass of torch.nn.Module")
    name = spec if isinstance(spec, str) else _get_controller_name(module_class)
    if issubclass(module_class, Circuit):
        # A migration adds these for every user-defined class, since it cannot import the class to check its type.
        ignored_names = (FROZEN_PARAMETERS, CLIP_LOGITS)
        return module_class(name, ports, {key: value for key, value in arguments.items() if key not in ignored_names})
    return ModuleController(
        name, ports, arguments, instantiate_module(name, module_class, ports, arguments, seed), seed
    )


def _build_multi_agent_controller(
    spec: str | type[nn.Module] | nn.Module, ports: Ports, arguments: dict[str, Any], seed: int
) -> MultiAgentController:
    member_arguments = dict(arguments)
    is_team = member_arguments.pop("team", False)
    if not isinstance(is_team, bool):
        raise InputError(f"team must be true or false, not {is_team!r}")
    member_count = len(ports.agents) if is_team else 1
    member_ports = replace(ports, agents=())
    members = [build_controller(spec, member_ports, member_arguments, seed + index) for index in range(member_count)]
    return MultiAgentController(members, ports)


def _wrap_instance(module: nn.Module, ports: Ports, arguments: dict[str, Any], seed: int) -> ModuleController:
    """Wrap a copy of `module`, and add to its arguments what its constructor alone would not reproduce."""
    frozen_names = {FROZEN_PARAMETERS: find_frozen_parameters(module)}
    controller = ModuleController(get_import_path(type(module)), ports, frozen_names | arguments, module, seed)
    if type(controller.module) is nn.Sequential and (description := describe_layers(controller.module)):
        controller.name = SEQUENTIAL
        controller.arguments[LAYERS] = description
    return controller


def is_user_defined(controller: Controller) -> bool:
    return type(get_first_member(controller)) not in CONTROLLERS.values()
