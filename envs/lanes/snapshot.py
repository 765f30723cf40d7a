"""A record of the mutable Python state that a function can reach, so that a change to it can be found and undone."""

import array
import dis
import gc
import operator
import pickle
import random
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import _lru_cache_wrapper, cache, cached_property, lru_cache, partial
from itertools import count
from pathlib import Path
from types import (
    BuiltinMethodType,
    CellType,
    CodeType,
    FunctionType,
    GeneratorType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any, NamedTuple

import numpy as np

from . import pytree
from .values import Lanes

PACKAGE_NAME = __name__.partition(".")[0]
# The internal state of these packages and the standard library is not recorded: it holds caches.
LIBRARY_NAMES = {PACKAGE_NAME, "numpy", "scipy", "torch", "gymnasium", "pandas"}
STDLIB_DIRECTORY = Path(dis.__file__).parent
IMMUTABLE_TYPES = frozenset({float, int, bool, str, bytes, type(None), np.float64, np.float32, Lanes})
# Operators call these methods without naming them.
OPERATOR_NAMES = ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "matmul", "and", "or", "xor", "lshift")
PROTOCOL_NAMES = ("call", "getattr", "getitem", "setitem", "iter", "next", "len", "bool", "enter", "exit", "neg")
SPECIAL_METHOD_NAMES = frozenset(
    [f"__{prefix}{name}__" for name in OPERATOR_NAMES for prefix in ("", "r", "i")]
    + [f"__{name}__" for name in PROTOCOL_NAMES]
)
ABSENT = object()  # the value of a variable that is not bound


class Watch(NamedTuple):
    """One mutable object.

    Attributes:
        label: Its name in an error message.
        read: Returns its contents: a list of objects to compare by identity, or one value. The list of a mapping has
            its keys and values in alternation.
        write: Restores the contents that `read` returned. It is None if that is impossible.
        contents: Those at the time of the snapshot.
    """

    label: str
    read: Callable[[], Any]
    write: Callable[[Any], Any] | None
    contents: Any

    def has_changed(self) -> bool:
        contents = self.read()
        if not isinstance(contents, list):
            return not _is_same(contents, self.contents)
        if len(contents) != len(self.contents):
            return True
        if all(map(operator.is_, contents, self.contents, strict=True)):  # the usual case, and far faster
            return False
        return not all(map(_is_same, contents, self.contents, strict=True))


def _is_same(new: Any, old: Any) -> bool:
    return new is old or (type(new) is type(old) and isinstance(new, float | int | str | bytes) and new == old)


@cache
def is_library_module(module_name: str | None) -> bool:
    package_name = (module_name or "").partition(".")[0]
    if package_name not in sys.stdlib_module_names:
        return package_name in LIBRARY_NAMES
    # A user's turtle.py hides the standard library's.
    filename = getattr(sys.modules.get(package_name), "__file__", None)
    return not filename or not filename.endswith(".py") or Path(filename).is_relative_to(STDLIB_DIRECTORY)


def _is_library_class(cls: type) -> bool:
    # A class made by calling type() on an abstract base claims to be from the module abc.
    return is_library_module(cls.__module__) and (cls.__module__ != "abc" or cls.__name__ in ("ABC", "ABCMeta"))


@lru_cache(maxsize=4096)
def _collect_names(code: CodeType) -> frozenset[str]:
    """Return the global and attribute names that `code` and its nested functions use, and their string constants."""
    nested_names = [_collect_names(constant) for constant in code.co_consts if isinstance(constant, CodeType)]
    strings = [constant for constant in code.co_consts if isinstance(constant, str) and constant.isidentifier()]
    return frozenset(code.co_names).union(strings, *nested_names)


class Snapshot:
    """Watches what `root` reaches through closures, globals, containers, and the attributes that its code names.

    A `cached_property` may be filled meanwhile, but not with lanes.
    """

    def __init__(self, label: str, root: Any) -> None:
        self.watches: list[Watch] = []
        self._visited: dict[int, Any] = {}  # it holds the objects, so that no id is reused
        self._pending = [(label, root)]  # objects still to visit
        self._names = set(SPECIAL_METHOD_NAMES)  # those that the visited functions use
        self._visited_classes: set[type] = set()
        self._instances: list[tuple[type, dict[str, Any], set[str]]] = []  # class, attributes, and their first names
        self._namespaces: list[tuple[str, Mapping[str, Any], set[str]]] = []  # each with the names followed so far
        self._owners: list[tuple[str, Any]] = []  # modules and classes, whose attributes are watched by name
        # A function that is visited later may name an attribute of an earlier object, so repeat until none is new.
        while self._pending:
            while self._pending:
                self._visit(*self._pending.pop())
            self._follow_names()
        for owner_label, owner in self._owners:
            self._watch_attributes(owner_label, owner)

    def find_change(self) -> Watch | None:
        return next(filter(Watch.has_changed, self.watches), None)

    def restore(self) -> None:
        for watch in self.watches:
            if watch.write and watch.has_changed():
                watch.write(watch.contents)

    def discard_cached_properties(self) -> None:
        """Delete the values that cached properties have stored since the snapshot."""
        for cls, attributes, original_names in self._instances:
            for name in attributes.keys() - original_names:
                if _is_cached_property(cls, name):
                    del attributes[name]

    def _watch(self, label: str, read: Callable[[], Any], write: Callable[[Any], Any] | None = None) -> None:
        self.watches.append(Watch(label, read, write, read()))

    def _follow(self, label: str, values: Iterable[Any]) -> None:
        """Queue the mutable ones of `values` for a visit."""
        self._pending += [(label, value) for value in values if type(value) not in IMMUTABLE_TYPES]

    def _follow_names(self) -> None:
        """Queue each attribute of a visited object that a visited function names."""
        for label, namespace, followed_names in self._namespaces:
            for name in [name for name in namespace if name in self._names and name not in followed_names]:
                followed_names.add(name)
                self._follow(f"{label}.{name}", [namespace[name]])

    def _visit(self, label: str, value: Any) -> None:
        """Watch the mutable state of `value`, and queue the objects that it refers to."""
        if id(value) in self._visited:
            return
        self._visited[id(value)] = value
        match value:
            case FunctionType():
                self._visit_function(label, value)
            case MethodType():
                self._follow("self", [value.__self__])
                self._follow(label, [value.__func__])
            case partial():
                self._follow(label, [value.func, *value.args, *value.keywords.values()])
            case BuiltinMethodType():
                self._follow(label, [value.__self__])
            case property():
                self._follow(label, [value.fget, value.fset])
            case cached_property():
                self._follow(label, [value.func])
            case staticmethod() | classmethod():
                self._follow(label, [value.__func__])
            case _lru_cache_wrapper():
                self._visit_memoized_function(label, value)
            case ModuleType():
                self._visit_module(label, value)
            case type():
                self._visit_class(value)
                self._follow(label, [getattr(value, "__init__", None)])
            case _:
                self._visit_container(label, value)
                self._visit_instance(label, value)

    def _visit_function(self, label: str, function: FunctionType) -> None:
        """Record the names that `function` uses, and watch its closure and, in a user's code, its globals."""
        names = _collect_names(function.__code__)
        self._names |= names
        is_library = is_library_module(function.__globals__.get("__name__"))
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            if not is_library:
                self._watch(name, partial(_read_cell, cell), partial(_write_cell, cell))
            self._follow(name, _read_cell(cell))
        if is_library:
            return
        self._follow(f"a default of {label}", [*(function.__defaults__ or ()), function.__kwdefaults__])
        self._watch_dict(label, vars(function))
        self._follow(label, vars(function).values())
        global_variables = function.__globals__
        for name in names & global_variables.keys():
            self._follow(name, [global_variables[name]])
        if "globals" in names:
            self._watch_dict("a global variable", global_variables)
        for name in _collect_stored_globals(function.__code__):
            read = partial(global_variables.get, name, ABSENT)
            self._watch(name, _wrap_in_list(read), partial(_write_item, global_variables, name))

    def _visit_memoized_function(self, label: str, function: Any) -> None:
        """A cached number is harmless, but cached lanes would be used in another kernel."""
        if not is_library_module(function.__module__):
            self._watch(
                f"the cache of {label}", partial(_find_cached_lanes, function), lambda _: function.cache_clear()
            )
            self._follow(label, [function.__wrapped__])

    def _visit_module(self, label: str, module: ModuleType) -> None:
        if not is_library_module(module.__name__):
            self._namespaces.append((label, vars(module), set()))
            self._owners.append((label, module))

    def _visit_class(self, cls: type) -> None:
        """Let `_follow_names` reach the attributes of `cls` and its bases, and watch those of a user's class."""
        if cls in self._visited_classes:
            return
        self._visited_classes.add(cls)
        is_library = _is_library_class(cls)
        if not is_library:
            self._owners.append((cls.__name__, cls))
        if not is_library or cls.__module__.startswith(PACKAGE_NAME):  # our methods call those of a user's subclass
            self._namespaces.append((cls.__name__, vars(cls), set()))
            for base in cls.__bases__:
                self._visit_class(base)

    def _visit_container(self, label: str, value: Any) -> None:
        """Watch the elements or the position of `value`, if it is a collection, an iterator or a generator."""
        match value:
            case tuple():
                self._follow(label, value)
            case dict():
                self._watch_dict(label, value)
                self._follow(label, value.values())
            case list() | deque() | set():
                self._watch(label, partial(list, value), partial(_write_collection, value))
                self._follow(label, value)
            case np.ndarray() if value.dtype == object:
                self._watch(label, lambda: list(value.flat), partial(_write_object_array, value))
                self._follow(label, value.flat)
            case np.ndarray():
                self._watch(label, value.tobytes, partial(_write_numeric_array, value))
            case bytearray() | array.array():
                self._watch(label, partial(bytes, value))
            case np.random.Generator() | np.random.RandomState() | random.Random():
                self._watch(f"{label} (use mincog.envs.noise for random numbers)", partial(pickle.dumps, value))
            case count():
                self._watch(label, partial(repr, value))
            case GeneratorType():
                self._watch(label, partial(_read_generator, value))
            case Iterator() if not hasattr(value, "write"):  # a file is an iterator too
                self._watch(label, lambda: [operator.length_hint(value), *gc.get_referents(value)])
                self._follow(label, gc.get_referents(value))

    def _visit_instance(self, label: str, instance: Any) -> None:
        """Watch the slots and the attributes of `instance`, if its class is the user's."""
        cls = type(instance)
        if _is_library_class(cls) and cls is not SimpleNamespace:
            return
        self._visit_class(cls)
        for name in (name for base in cls.__mro__ for name in _get_slot_names(base)):
            read = partial(getattr, instance, name, ABSENT)
            self._watch(f"{label}.{name}", _wrap_in_list(read), partial(_write_attribute, instance, name))
            self._follow(f"{label}.{name}", [read()])
        if (attributes := getattr(instance, "__dict__", None)) is not None:
            read = partial(_read_attributes, cls, attributes)
            self._watch(f"an attribute of {label}", read, partial(_write_dict, attributes))
            self._namespaces.append((label, attributes, set()))
            self._instances.append((cls, attributes, set(attributes)))

    def _watch_dict(self, label: str, mapping: dict[Any, Any]) -> None:
        self._watch(label, lambda: [entry for item in mapping.items() for entry in item], partial(_write_dict, mapping))

    def _watch_attributes(self, label: str, owner: Any) -> None:
        """Watch those attributes of the module or class `owner` that a visited function names."""

        def read_attributes() -> list[Any]:
            return [entry for item in vars(owner).items() if item[0] in self._names for entry in item]

        def write_attributes(contents: list[Any]) -> None:
            original = dict(zip(contents[::2], contents[1::2], strict=True))
            for name in (vars(owner).keys() & self._names) | original.keys():
                if vars(owner).get(name, ABSENT) is not original.get(name, ABSENT):
                    _write_attribute(owner, name, [original.get(name, ABSENT)])

        self._watch(f"an attribute of {label}", read_attributes, write_attributes)


@lru_cache(maxsize=4096)
def _collect_stored_globals(code: CodeType) -> frozenset[str]:
    """Return the global variables that `code` and its nested functions assign or delete."""
    names = {op.argval for op in dis.get_instructions(code) if op.opname in ("STORE_GLOBAL", "DELETE_GLOBAL")}
    nested_names = [_collect_stored_globals(constant) for constant in code.co_consts if isinstance(constant, CodeType)]
    return frozenset(names).union(*nested_names)


def _is_cached_property(cls: type, name: str) -> bool:
    # A property may override it, and fill the cache through `super()`.
    return any(isinstance(vars(base).get(name), cached_property) for base in cls.__mro__)


def _read_attributes(cls: type, attributes: dict[str, Any]) -> list[Any]:
    """Return alternate names and values, without cached properties that hold no lanes."""
    contents = []
    for name, value in list(attributes.items()):
        if not _is_cached_property(cls, name) or Lanes in map(type, pytree.leaves(value)):
            contents += [name, value]
    return contents


def _get_slot_names(cls: type) -> list[str]:
    if not vars(cls).get("__slots__"):
        return []
    return [name for name, member in vars(cls).items() if isinstance(member, MemberDescriptorType)]


def _wrap_in_list(read: Callable[[], Any]) -> Callable[[], list[Any]]:
    return lambda: [read()]


def _find_cached_lanes(function: Any) -> list[Lanes]:
    return [leaf for leaf in pytree.leaves(gc.get_referents(function)) if type(leaf) is Lanes]


def _read_generator(generator: Any) -> list[Any]:
    frame = generator.gi_frame
    return [frame.f_lasti, *frame.f_locals.values()] if frame else []


def _read_cell(cell: CellType) -> list[Any]:
    try:
        return [cell.cell_contents]
    except ValueError:
        return []


def _write_cell(cell: CellType, contents: list[Any]) -> None:
    if contents:
        (cell.cell_contents,) = contents
    else:
        del cell.cell_contents


def _write_item(mapping: dict[str, Any], key: str, contents: list[Any]) -> None:
    if contents[0] is ABSENT:
        del mapping[key]
    else:
        (mapping[key],) = contents


def _write_attribute(owner: Any, name: str, contents: list[Any]) -> None:
    base: Any = type if isinstance(owner, type) else object  # a frozen dataclass refuses setattr
    if contents[0] is ABSENT:
        base.__delattr__(owner, name)
    else:
        base.__setattr__(owner, name, contents[0])


def _write_dict(mapping: dict[Any, Any], contents: list[Any]) -> None:
    for key in mapping.keys() - set(contents[::2]):
        del mapping[key]
    for key, value in zip(contents[::2], contents[1::2], strict=True):
        mapping[key] = value


def _write_collection(collection: list[Any] | deque[Any] | set[Any], contents: list[Any]) -> None:
    collection.clear()
    if isinstance(collection, set):
        collection.update(contents)
    else:
        collection.extend(contents)


def _write_object_array(target: np.ndarray, contents: list[Any]) -> None:
    target[...] = pytree.to_object_array(contents).reshape(target.shape)


def _write_numeric_array(target: np.ndarray, contents: bytes) -> None:
    target[...] = np.frombuffer(contents, target.dtype).reshape(target.shape)
