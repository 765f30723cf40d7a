"""The flags that specify interventions. A condition is a tuple of interventions that act in the same episode."""

import math
from argparse import Namespace
from collections.abc import Collection
from itertools import chain, product
from typing import TYPE_CHECKING, Any, NamedTuple

from ...envs.checks import InputError
from ...envs.log import log_warning
from .parser import ArgumentParser
from .parsing import parse_assignments, parse_value, parse_value_list, split_assignment

if TYPE_CHECKING:
    from ...agents.controller import Controller
    from ...agents.interventions import Intervention

type Condition = tuple[Intervention, ...]

MAX_CONDITIONS = 1000


class InterventionFlag(NamedTuple):
    function_name: str  # in `mincog.agents.interventions`; also the flag's `dest`
    takes_value: bool
    help: str

    @property
    def option_string(self) -> str:
        return f"--{self.function_name.replace('_', '-')}"

    @property
    def metavar(self) -> str:
        return "NAME=X[@START:END]" if self.takes_value else "NAME[@START:END]"

    def create_syntax_error(self, text: str) -> InputError:
        return InputError(f"{self.option_string} takes {self.metavar}, not {text!r}")


FLAGS = (
    InterventionFlag("clamp", takes_value=True, help="set a sensor, a neuron's output or a connection's weight to X"),
    InterventionFlag("stimulate", takes_value=True, help="add X to a sensor or to a neuron's input"),
    InterventionFlag("freeze", takes_value=False, help="hold a sensor or a neuron at its value at START"),
    InterventionFlag("play_back", takes_value=False, help="replay a sensor's or a neuron's values from --donor"),
)


def add_intervention_flags(parser: ArgumentParser, extra_description: str = "") -> None:
    description = f"These flags are repeatable. START and END are steps, and optional. {extra_description}"
    group = parser.add_argument_group("interventions", description.strip())
    for flag in FLAGS:
        group.add_argument(flag.option_string, action="append", default=[], metavar=flag.metavar, help=flag.help)
    group.add_argument(
        "--donor",
        type=split_assignment,
        nargs="+",
        action="append",
        metavar="NAME=VALUE",
        help="the options of the trial that --play-back records",
    )


def parse_conditions(args: Namespace, controller: Controller) -> list[Condition]:
    """Return a condition for every combination of the values, time spans and donors in `args`."""
    valid_names = controller.get_element_groups()
    donors = [parse_assignments(assignments) for assignments in args.donor or ()]
    if bool(donors) != bool(args.play_back):
        raise InputError("--play-back and --donor require each other, as in --play-back A@500:600 --donor offset=-30")
    donors = donors or [{}]
    conditions: list[Condition] = []
    for donor in donors:
        alternatives_by_flag = [
            _parse_alternatives(flag, text, donor, valid_names)
            for flag in FLAGS
            for text in getattr(args, flag.function_name)
        ]
        condition_count = len(donors) * math.prod(map(len, alternatives_by_flag))
        if condition_count > MAX_CONDITIONS:
            raise InputError(f"these interventions make over {MAX_CONDITIONS:,} conditions: {condition_count:,}")
        conditions += [tuple(chain(*combination)) for combination in product(*alternatives_by_flag)]
    return conditions


def parse_single_condition(args: Namespace, controller: Controller) -> Condition:
    """Return the only condition in `args`. Log a warning if it reaches only the memory of a module's neuron."""
    from ..analysis.elements import is_memory_only
    from ..plotting.elements import describe_scope

    condition, *other_conditions = parse_conditions(args, controller)
    if other_conditions:
        raise InputError(
            "this command takes one value, time span and donor for each intervention; `mincog intervene` takes several"
        )
    for note in describe_scope([is_memory_only(controller, condition)]):
        log_warning(note)
    return condition


def _parse_alternatives(
    flag: InterventionFlag, text: str, donor: dict[str, Any], valid_names: Collection[str]
) -> list[Condition]:
    """Parse the `text` of one `flag` into its simultaneous interventions, for each of its values and time spans.

    A name may contain any character, but values and times contain no "=" or "@", so `text` is split from the right.
    """
    from ...agents import interventions
    from ..analysis.elements import split_names

    # An intervention's function takes a name, then a value, a donor or neither, and then the time span.
    if flag.takes_value:
        names_text, separator, suffix = text.rpartition("=")
        if not separator:
            raise flag.create_syntax_error(text)
        values_text, _, spans_text = suffix.partition("@")
        argument_lists = [[value] for value in parse_value_list(values_text)]
    else:
        has_spans = "@" in text and not set(split_names(text, valid_names)).issubset(valid_names)
        names_text, spans_text = text.rsplit("@", 1) if has_spans else (text, "")
        argument_lists = [[donor]] if flag.function_name == "play_back" else [[]]
    if any(span_text.count(":") > 1 for span_text in spans_text.split(",")):
        raise flag.create_syntax_error(text)
    spans = [_parse_span(span_text) for span_text in spans_text.split(",")]

    create_intervention = getattr(interventions, flag.function_name)
    names = split_names(names_text, valid_names)
    alternatives = []
    for arguments, (start, end) in product(argument_lists, spans):
        alternatives.append(tuple(create_intervention(name, *arguments, start, end) for name in names))
    return alternatives


def _parse_span(text: str) -> tuple[Any, Any]:
    """Parse START:END. An omitted start is 0, and an omitted end is None. The intervention validates both."""
    start_text, _, end_text = text.partition(":")
    return parse_value(start_text) or 0, parse_value(end_text) if end_text else None
