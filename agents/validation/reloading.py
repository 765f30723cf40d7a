"""Checks that a user's module behaves the same when it is built again from what a file holds."""

import numpy as np
import torch
from torch import nn

from ...envs.checks import InputError
from ...envs.noise import hash_to_uniform
from ..attributes import are_equal, copy_module, list_leaves
from ..controller import Controller, use_deterministic_torch
from ..module_controller import ModuleController
from ..multi_agent import get_first_member
from ..randomness import use_seed
from ..registry import build_controller
from ..sequential import SEQUENTIAL
from .reference import flatten_tensors

ROW_SCALES = (0.1, 1.0, 10.0)  # of the observations, so that some rows saturate the units and some do not
SHORT_PROBE_STEPS = 3  # so few that processors' rounding differences stay small
LONG_PROBE_STEPS = 5000  # at least the length of any bundled task
MAX_RESPONSE_SIZE = 64  # values of each step
RESPONSE_TOLERANCE = 1e-2


@use_deterministic_torch()
@torch.no_grad()
def compute_response(controller: Controller, step_count: int = SHORT_PROBE_STEPS) -> np.ndarray:
    """Return the first outputs and state values of `controller`, with its own weights, on fixed observations."""
    controller = copy_module(controller).cpu()
    controller.reset_scratch()
    shape = (len(ROW_SCALES), *controller.ports.agent_shape, len(controller.ports.sensors))
    values = (
        2 * hash_to_uniform(np.arange(step_count), int(np.prod(shape))).reshape(step_count, len(ROW_SCALES), -1) - 1
    )
    observations = torch.tensor(values * np.array(ROW_SCALES)[:, None]).to(next(controller.gene_parameters()))
    state = None
    response = []
    with use_seed(0):
        for observation in observations:
            outputs, state = controller(observation.reshape(shape), state)
            response.append(flatten_tensors((outputs, state))[:MAX_RESPONSE_SIZE])
    return np.concatenate(response)


def are_same_response(actual: np.ndarray, expected: np.ndarray) -> bool:
    is_same_size = actual.shape == expected.shape
    return is_same_size and np.allclose(actual, expected, RESPONSE_TOLERANCE, RESPONSE_TOLERANCE, equal_nan=True)


def check_rebuilds(controller: Controller) -> None:
    """Raise InputError unless the class, arguments, weights and constants of `controller` determine its behaviour."""
    member = get_first_member(controller)
    if not isinstance(member, ModuleController):
        return
    name = controller.name
    if type(member.module) is nn.Sequential and name != SEQUENTIAL:
        raise InputError(
            "an nn.Sequential can be stored only if all its layers are in torch.nn: "
            "write a subclass whose constructor takes (sensor_count, motor_count)"
        )
    remedy = "give the arguments of its constructor as controller_args, and keep random constants in tensors or arrays"
    spec = SEQUENTIAL if name == SEQUENTIAL else type(member.module)
    rebuilt = build_controller(spec, controller.ports, controller.arguments)
    if _get_gene_shapes(rebuilt) != _get_gene_shapes(controller):
        raise InputError(f"{name} would be opened with other sizes than it has: {remedy}")
    rebuilt.load_weights_and_constants(controller.weights.cpu(), controller.export_constants())
    # A number that differs, such as a period, may take many steps to show.
    has_same_numbers = are_equal(_get_scalars(rebuilt), _get_scalars(controller))
    step_count = SHORT_PROBE_STEPS if has_same_numbers else LONG_PROBE_STEPS
    actual = compute_response(rebuilt, step_count)
    if not np.array_equal(actual, compute_response(controller, step_count), equal_nan=True):
        raise InputError(f"{name} would behave differently when it is opened: {remedy}")


def _get_gene_shapes(controller: Controller) -> list[torch.Size]:
    return [parameter.shape for parameter in controller.gene_parameters()]


def _get_scalars(controller: Controller) -> dict[str, object]:
    member = get_first_member(controller)
    assert isinstance(member, ModuleController)
    return {
        path: leaf
        for path, leaf in list_leaves(member.module)
        if isinstance(leaf, int | float | str | np.generic) and path.partition("[")[0] not in member.scratch
    }
