"""An `nn.Sequential` of torch's own layers as plain data, so that a run or an agent can store it without its code."""

import json
from collections import OrderedDict
from typing import Any

import torch
from torch import Tensor, nn

from ..envs.checks import InputError, check_name
from ..envs.core.import_utils import get_parameters
from .randomness import use_seed

SEQUENTIAL = "sequential"  # the controller name
LAYERS = "layers"  # the controller argument that holds the description
MAX_ELEMENTS = 2**24  # in parameters and buffers: what an agent file can hold in float32
LAYER_CLASSES = {
    name: layer_class
    for name, layer_class in vars(nn).items()
    if isinstance(layer_class, type) and issubclass(layer_class, nn.Module)
}

type Description = dict[str, dict[str, Any]]
"""By layer name: "type", the name of a class in `torch.nn`, and its constructor arguments."""


def describe_layers(module: nn.Sequential) -> Description | None:
    """Return the description of `module`, or None if one of its layers is not in `torch.nn`."""
    description = {}
    for name, layer in module._modules.items():
        if layer is None or LAYER_CLASSES.get(type(layer).__name__) is not type(layer):
            return None
        arguments = {LAYERS: describe_layers(layer)} if isinstance(layer, nn.Sequential) else _get_arguments(layer)
        if arguments.get(LAYERS, ()) is None:
            return None
        description[name] = {"type": type(layer).__name__} | arguments
    try:
        return json.loads(json.dumps(description))  # type: ignore[no-any-return]
    except TypeError:  # an argument is a function or a module
        return None


def _get_arguments(layer: nn.Module) -> dict[str, Any]:
    """Torch's layers keep their constructor arguments as attributes, except that `bias` becomes a tensor or None."""
    arguments = {name: getattr(layer, name) for name in get_parameters(type(layer)) if hasattr(layer, name)}
    if "bias" in arguments and isinstance(arguments["bias"], Tensor | None):
        arguments["bias"] = arguments["bias"] is not None
    return arguments


def build_sequential(description: Any, seed: int) -> nn.Sequential:
    """Return the module that `description` stands for. It may come from a file, and so is checked first."""
    try:
        with torch.device("meta"):
            element_count = sum(tensor.numel() for tensor in _build_layers(description).state_dict().values())
    except InputError:
        raise
    except (AssertionError, AttributeError, KeyError, RuntimeError, TypeError, ValueError) as error:
        raise InputError(f"{LAYERS} does not describe an nn.Sequential: {type(error).__name__}: {error}") from error
    if element_count > MAX_ELEMENTS:
        raise InputError(f"{LAYERS} has {element_count:,} weights, and the limit is {MAX_ELEMENTS:,}")
    with use_seed(seed):
        return _build_layers(description)


def _build_layers(description: Description) -> nn.Sequential:
    layers = OrderedDict[str, nn.Module]()
    for name, entry in description.items():
        arguments = {key: value for key, value in entry.items() if key not in ("type", "device")}
        check_name(entry["type"], LAYER_CLASSES, "layer type")
        layer_class = LAYER_CLASSES[entry["type"]]
        layers[name] = _build_layers(arguments[LAYERS]) if layer_class is nn.Sequential else layer_class(**arguments)
    return nn.Sequential(layers)
