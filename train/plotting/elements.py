"""Labels and sentences that mark the interventions which change only a neuron's memory."""

from collections.abc import Iterable

from ..analysis.elements import MEMORY_ONLY

MEMORY_ONLY_NOTE = (
    "In a torch module, a neuron is an entry of the state that is passed between steps, so only its memory was removed "
    "or changed. What the module computes within a step was left intact: these results do not test whether the agent "
    "needs the unit."
)


def format_label(name: str, memory_only: bool) -> str:
    """Return `name` as figures and sentences show it."""
    return f"{name} ({MEMORY_ONLY})" if memory_only else name


def describe_scope(memory_only: Iterable[bool]) -> list[str]:
    """Return the note that explains `MEMORY_ONLY` if any flag in `memory_only` is set, and otherwise no note."""
    return [MEMORY_ONLY_NOTE] if any(memory_only) else []
