"""Writes docs/reference.md from the code: `python docs/write_reference.py`. A test holds the page to it."""

import dataclasses
import inspect
import re
from annotationlib import Format
from pathlib import Path

import mincog
from mincog.envs import checks, figures, lanes, maths, noise, task
from mincog.envs.lanes.values import FUNCTIONS
from mincog.envs.render.canvas import Canvas

PAGE = Path(__file__).with_name("reference.md")
SECTIONS = {
    "Envs": [mincog.register, mincog.parallel_env, mincog.InputError],
    "Agents": [mincog.Agent, mincog.load, mincog.load_all, mincog.load_ns, mincog.save_ns, mincog.save_urdf],
    "Evaluation": [mincog.Evaluator, mincog.score, mincog.Result, mincog.Recording],
    "Evolution": [mincog.evolve, mincog.resume, mincog.Run, mincog.study, mincog.Study, mincog.compare],
    "Analysis": [
        getattr(mincog, name)
        for name in (
            "replay",
            "sweep",
            "lesion",
            "shapley",
            "analyze",
            "information",
            "Subcircuit",
            "report",
            "reproduce",
            "Findings",
        )
    ],
    "Interventions": [mincog.clamp, mincog.stimulate, mincog.freeze, mincog.play_back, mincog.intervene],
    "Writing a task": [mincog.Task, task.Sensor, task.Option, task.Published, checks.setting, Canvas],
    "Lanes": [
        lanes.where,
        lanes.vector,
        lanes.repeat,
        lanes.if_any,
        noise.normal,
        noise.uniform,
        maths.sigmoid,
        maths.tanh,
        maths.sin_cos,
        maths.atan,
        maths.wrap,
    ],
    "Figures": [figures.Plot, figures.FinalPositions, figures.Ground, figures.Footfalls, figures.Memory],
}


def call(name, function):
    """Without types, which an editor shows better."""
    signature = inspect.signature(function, annotation_format=Format.FORWARDREF)
    parameters = [
        each.replace(annotation=each.empty)
        for each in signature.parameters.values()
        if each.name not in ("self", "cls")
    ]
    return f"`{name}{signature.replace(parameters=parameters, return_annotation=signature.empty)}`"


def about(thing):
    text = inspect.cleandoc(thing.__doc__ or "")
    return "" if text.startswith(f"{getattr(thing, '__name__', '')}(") else text


def members(kind):
    """Annotated attributes with the comments beside them, and then documented methods and properties."""
    for name, default, comment in re.findall(
        r"^    (\w+): [^=#\n]+?(?: = ([^#\n]+?))?(?:  # (.+))?$", inspect.getsource(kind), re.M
    ):
        dynamics = (
            {each.name: each for each in dataclasses.fields(kind) if each.metadata}
            if dataclasses.is_dataclass(kind)
            else {}
        )
        if name in dynamics:
            default, comment = repr(dynamics[name].default), dynamics[name].metadata["rule"].about
        shown = f"{name} = {default}" if default and not default.startswith("field(") else name
        yield f"- `{shown}`" + f": {comment}" * bool(comment)
    for name in vars(kind):
        member = getattr(kind, name, None)
        if (
            (name == "__call__" or not name.startswith("_"))
            and (isinstance(member, property) or inspect.isroutine(member))
            and about(member)
        ):
            head = f"`{name}`" if isinstance(member, property) else call(name, member)
            yield f"- {head}: {' '.join(about(member).split())}"


def entry(thing):
    name = thing.__name__
    module = "mincog" if name in mincog.__all__ else re.sub(r"(?<=\.lanes)\..*", "", thing.__module__)
    built = not inspect.isclass(thing) or thing in (mincog.Agent, mincog.Evaluator, mincog.Run, mincog.Subcircuit)
    head = call(f"{module}.{name}", thing) if built else f"`{module}.{name}`"
    return "\n\n".join(
        filter(None, [f"### {name}", head, about(thing), "\n".join(members(thing)) if inspect.isclass(thing) else ""])
    )


def page():
    listed = {thing.__name__ for things in SECTIONS.values() for thing in things}
    assert listed >= set(mincog.__all__), f"no section has {set(mincog.__all__) - listed}"
    parts = ["# Reference", "The public names, as `python docs/write_reference.py` reads them from the code."]
    for title, things in SECTIONS.items():
        parts += [f"## {title}", *map(entry, things)]
    names = sorted(name for name in FUNCTIONS if not name.endswith("_shift"))
    return "\n\n".join([*parts, "## NumPy on lanes", ", ".join(f"`{name}`" for name in names) + "."]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
