"""Scratch attributes: those that a module's `forward` assigns or modifies.

An evaluator resets them before every call, so that no value passes from one step, trial or individual to another.
"""

from typing import Any

from torch import nn
from torch.nn.modules.lazy import LazyModuleMixin

from .attributes import are_equal, copy_value, list_attributes

type ScratchValues = dict[str, tuple[Any, ...]]
"""By attribute path: (initial value,), or () if the attribute did not exist before the first call."""


class AttributeSnapshot:
    """The attributes of a module that has not been called yet."""

    def __init__(self, module: nn.Module) -> None:
        self._module = module
        # A lazy layer rewrites its own attributes once, when it infers its sizes.
        self._lazy_paths = {path for path, layer in module.named_modules() if isinstance(layer, LazyModuleMixin)}
        self._objects = self._get_values()
        self._copies = {path: copy_value(value) for path, value in self._objects.items()}

    def _get_values(self) -> dict[str, Any]:
        return {
            attribute.path: attribute.value
            for attribute in list_attributes(self._module)
            if not isinstance(attribute.value, nn.Parameter)
            and attribute.path.rpartition(".")[0] not in self._lazy_paths
        }

    def find_modified(self) -> ScratchValues:
        """Return the initial values of the attributes that have been created, assigned or modified since."""
        modified: ScratchValues = {}
        for path, value in self._get_values().items():
            if path not in self._objects:
                modified[path] = ()
            elif value is not self._objects[path] or not are_equal(value, self._copies[path]):
                modified[path] = (self._copies[path],)
        return modified


def restore_scratch(module: nn.Module, scratch: ScratchValues) -> None:
    for path, initial in scratch.items():
        submodule_path, _, name = path.rpartition(".")
        submodule = module.get_submodule(submodule_path)
        namespace: dict[str, Any] = submodule._buffers if name in submodule._buffers else vars(submodule)
        if initial:
            namespace[name] = copy_value(initial[0])
        else:
            namespace.pop(name, None)
