"""An agent: a controller with its weights, and the id and arguments of its env."""

from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from torch import nn

from ..envs.checks import InputError
from ..envs.core.registry import embed_argument_files, find_spec
from ..envs.log import log_warning
from .controller import Controller, to_numpy
from .files import storage
from .files.migrations import FORMAT_VERSION, upgrade_agent_arrays, upgrade_env_args
from .ports import Ports
from .registry import ControllerSpec, build_controller, is_user_defined, make_controller
from .validation.reloading import are_same_response, check_rebuilds, compute_response

DTYPES_BY_NAME = {str(dtype): dtype for dtype in (torch.float16, torch.bfloat16, torch.float32, torch.float64)}
MAX_FILE_SIZE = 64 * 2**20  # bytes
CHAMPION_DIRECTORY = Path(__file__).parent / "champions"


class Agent(nn.Module):
    """A controller for one env, as a torch module: `action, state = agent(observation, state)`.

    The first `state` of an episode is None. `observation` is one observation or a batch. Gradients are disabled until
    `requires_grad_()` is called, so that an action can be passed directly to an env.

    Args:
        env_id: The Gymnasium id of the env.
        genome: The controller's genes. If None, a built-in controller's genes are all 0, and a module keeps its
            weights.
        controller: A built-in controller's name, "module:Class", or a torch module or its class. If None, the env's
            default controller.
        controller_args: Keyword arguments of the controller.
        **env_args: Keyword arguments of the env.

    Raises:
        InputError: If an argument is invalid, or `genome` does not fit the controller.
    """

    def __init__(
        self,
        env_id: str,
        genome: Any = None,
        controller: ControllerSpec = None,
        controller_args: dict[str, Any] | None = None,
        **env_args: Any,
    ) -> None:
        env_args = embed_argument_files(env_id, env_args)
        instance = make_controller(controller, controller_args, env_id, env_args)
        if not isinstance(controller, nn.Module):
            instance.to(torch.get_default_device())
            if torch.get_default_dtype() != torch.float32:  # otherwise a module keeps its constructor's dtype
                instance.to(torch.get_default_dtype())
            if genome is not None:
                instance.zero_weights()
        if genome is not None:
            instance.load_genome(genome)
        self._init_attributes(find_spec(env_id).id, env_args, instance)

    def _init_attributes(self, env_id: str, env_args: dict[str, Any], controller: Controller) -> None:
        super().__init__()
        self.env_id = env_id
        self.controller = controller
        self._env_args = env_args
        self._env_args_version = FORMAT_VERSION
        self.origin: dict[str, Any] = {}  # metadata: how the agent was trained, and its scores
        self.requires_grad_(False)

    @property
    def env_args(self) -> dict[str, Any]:
        """The keyword arguments of the agent's env."""
        self._env_args, self._env_args_version = upgrade_env_args(self.env_id, self._env_args, self._env_args_version)
        return self._env_args

    @env_args.setter
    def env_args(self, env_args: dict[str, Any]) -> None:
        self._env_args = env_args

    @property
    def genome(self) -> np.ndarray:
        """The weights as genes. The array records the genes' ranges, and a controller with other ranges rejects it."""
        return self.controller.genome

    def forward(self, observation: Any, state: Any = None) -> tuple[torch.Tensor, Any]:
        ports = self.controller.ports
        inputs = ports.flatten_observation(observation, like=next(self.controller.gene_parameters()))
        outputs, state = self.controller(inputs, state)
        return ports.convert_to_action(outputs), state

    @torch.no_grad()
    def act(self, observation: np.ndarray, state: Any = None) -> tuple[np.ndarray, Any]:
        """Call the agent, and convert the action to NumPy, which third-party envs may require.

        Args:
            observation: One observation, or a batch.
            state: The state that the previous call returned, or None at the start of an episode.

        Returns:
            The action and the next state.
        """
        action, state = self(observation, state)
        return to_numpy(action)[()], state

    def save(self, path: str | Path) -> None:
        """Write the agent, with its exact weights and constants, as an .npz file.

        Args:
            path: The file to write. Missing parent directories are created.

        Raises:
            InputError: If a weight is not finite, or the controller cannot be rebuilt from its arguments.
        """
        controller = self.controller
        weights = controller.weights
        if not weights.isfinite().all():
            raise InputError("an agent whose weights are not all finite cannot be saved")
        check_rebuilds(controller)
        header = {
            "env": self.env_id,
            "env_args": self.env_args,  # this getter may update `_env_args_version`, so it is read first
            "controller": controller.name,
            "controller_args": controller.arguments,
            "ports": asdict(controller.ports),
            "origin": self.origin,
            "env_args_version": self._env_args_version,
            "dtype": str(weights.dtype),
        }
        arrays = {"weights": to_numpy(weights)}
        arrays |= {f"buffer.{name}": constant for name, constant in controller.export_constants().items()}
        if is_user_defined(controller):
            arrays["response"] = compute_response(controller)
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        storage.save_arrays(Path(path), "agent", header, arrays)

    @classmethod
    def open(cls, path: str | Path, controller: str | type[nn.Module] | None = None) -> Self:
        """Read an agent from a file, without importing any module that the file names.

        Args:
            path: A file that `save` wrote.
            controller: The controller's class or "module:Class". Required if it is user-defined, and otherwise ignored.

        Returns:
            The agent.

        Raises:
            InputError: If the file is invalid, or its controller is user-defined and `controller` is None.
        """
        with storage.translate_read_errors(Path(path), "agent"):
            header, arrays = storage.load_arrays(Path(path), "agent", MAX_FILE_SIZE)
            controller_name = header["controller"]
            env_id = header["env"]
            if ":" in env_id:
                raise InputError(f"its env id, {env_id!r}, names a module")
            spec = controller_name
            if ":" in controller_name:
                if not controller:
                    raise InputError(
                        f"its controller is user-defined; a command that runs it needs --controller {controller_name}"
                    )
                spec = controller
            ports = Ports(**{field: tuple(values) for field, values in header["ports"].items()})
            instance = build_controller(spec, ports, header["controller_args"])
            arrays = upgrade_agent_arrays(arrays, instance.parameter_scale)
            _load_stored_arrays(instance, arrays, header["dtype"])
            if "response" in arrays and not are_same_response(compute_response(instance), arrays["response"]):
                log_warning(
                    f"{path}: {instance.name} now gives other outputs than when this agent was saved, so its scores do "
                    "not apply: its code has changed, or it uses values from outside its own attributes"
                )
            agent = cls.__new__(cls)
            agent._init_attributes(env_id, dict(header["env_args"]), instance)
            agent._env_args_version = header["env_args_version"]
            agent.origin = dict(header["origin"])
        return agent


def _load_stored_arrays(controller: Controller, arrays: dict[str, np.ndarray], dtype_name: str) -> None:
    """Load the weights and constants in `arrays`, the arrays of an agent file, into `controller`."""
    weights = arrays["weights"]
    if weights.shape != (controller.genome_size,) or not np.isfinite(weights).all():
        raise InputError(
            f"it has {weights.size} weights, but {controller.name} needs {controller.genome_size} finite ones"
        )
    constants = {key.removeprefix("buffer."): array for key, array in arrays.items()}
    controller.load_weights_and_constants(torch.from_numpy(weights).to(DTYPES_BY_NAME[dtype_name]), constants)
