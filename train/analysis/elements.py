"""The names of a controller's elements (sensors, modalities, neurons, connections), and the scope of interventions."""

from collections.abc import Collection

from ...agents.controller import Controller
from ...agents.intervention_schedule import Treatment, as_list
from ...agents.interventions import Intervention
from ...agents.module_controller import ModuleController
from ...agents.multi_agent import get_first_member

SEPARATOR = "+"  # joins the names of elements that are treated together
MEMORY_ONLY = "memory only"  # the scope of an intervention that reaches only the state between steps


def split_names(text: str, valid_names: Collection[str]) -> list[str]:
    """Split `text` at "+" into `valid_names`, which may themselves contain "+". The longest valid prefix wins.

    From the first invalid name on, every "+" is a separator, so that the caller's validation reports that name.
    """
    fragments = text.split(SEPARATOR)
    names = []
    while fragments:
        length = len(fragments)
        while length > 1 and SEPARATOR.join(fragments[:length]) not in valid_names:
            length -= 1
        names.append(SEPARATOR.join(fragments[:length]))
        fragments = fragments[length:]
    return names


def _get_memory_only_names(controller: Controller) -> set[str]:
    """Return the names at which an intervention reaches only the state between steps: a torch module's neurons."""
    if not isinstance(get_first_member(controller), ModuleController):
        return set()
    neurons = set(controller.neurons)
    return {name for name, elements in controller.get_element_groups().items() if neurons.intersection(elements)}


def is_memory_only(controller: Controller, treatment: Treatment) -> bool:
    """Return whether `treatment` names a neuron of which it can change only the memory."""
    names = [item.name if isinstance(item, Intervention) else item for item in as_list(treatment)]
    return not _get_memory_only_names(controller).isdisjoint(names)
