"""Settings that a subclass overrides or adds with plain class attributes, with or without @dataclass."""

import copy
import inspect
from annotationlib import Format, get_annotations
from dataclasses import MISSING, Field, dataclass, field, fields, is_dataclass, make_dataclass
from functools import partial
from typing import Any, Self

from .checks import Checked, TaskError

RESOLVED_FLAG = "_mincog_fields_resolved"
GENERATED_MEMBERS = ("__dataclass_fields__", "__init__", "__repr__", "__eq__", "__hash__")
GENERATED_FILENAME = "<string>"  # of the methods that @dataclass writes


@dataclass(frozen=True, kw_only=True)
class InheritedSettings(Checked):
    """A base class in whose subclasses a class attribute sets the default of the inherited field of that name."""

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        # The fields of `cls` are resolved at its first use, since a decorator may yet be applied to it.
        for base in cls.__bases__:
            resolve_fields(base)
        annotations = get_annotations(cls, format=Format.FORWARDREF)
        setting_names = {name for name, value in vars(cls).items() if isinstance(value, Field)}
        if unannotated_names := sorted(setting_names - annotations.keys()):  # @dataclass would reject these
            cls.__annotations__ = annotations | dict.fromkeys(unannotated_names, Any)

    def __new__(cls, *_: Any, **__: Any) -> Self:
        resolve_fields(cls)
        return super().__new__(cls)


def resolve_fields(cls: type[Any]) -> None:
    """Make the dataclass fields and the constructor of `cls` agree with its class attributes."""
    if RESOLVED_FLAG in vars(cls) or not issubclass(cls, InheritedSettings):
        return
    inherited_fields = {
        inherited.name: inherited
        for base in reversed(cls.__mro__[1:])
        if "__dataclass_fields__" in vars(base) and is_dataclass(base)
        for inherited in fields(base)
    }
    declared_fields = inherited_fields | _get_declared_fields(cls, inherited_fields)
    resolved_fields = [
        _resolve_field(cls, declared, inherited_fields.get(name)) for name, declared in declared_fields.items()
    ]
    if set(resolved_fields) != set(fields(cls)):
        _replace_fields(cls, resolved_fields)
    setattr(cls, RESOLVED_FLAG, True)


def _get_declared_fields(cls: type[Any], inherited_fields: dict[str, Field[Any]]) -> dict[str, Field[Any]]:
    """Return the fields that the body of `cls` declares, by name."""
    annotations = get_annotations(cls, format=Format.FORWARDREF)
    if "__dataclass_fields__" in vars(cls):
        return {declared.name: declared for declared in fields(cls) if declared.name in annotations}
    declared_fields = {}
    for name, annotation in annotations.items():
        value = vars(cls).get(name, MISSING)
        if isinstance(value, Field):
            declared_fields[name] = _copy_field(value, name=name, type=annotation)
        elif value is not MISSING and name not in inherited_fields and not _is_class_constant(cls, name, annotation):
            declared_fields[name] = _copy_field(field(), name=name, type=annotation)
    return declared_fields


def _is_class_constant(cls: type[Any], name: str, annotation: Any) -> bool:
    """Whether `name` is a ClassVar, or overrides a member that is not a field, as `steps: int = 300` does."""
    return "ClassVar" in str(annotation) or any(
        name in vars(base) or name in get_annotations(base, format=Format.FORWARDREF) for base in cls.__mro__[1:]
    )


def _resolve_field(cls: type[Any], declared: Field[Any], inherited: Field[Any] | None) -> Field[Any]:
    """Return `declared`, or a copy with the class attribute as its default and the rule of `inherited`."""
    if inherited and "rule" in inherited.metadata and "rule" not in declared.metadata:
        declared = _copy_field(declared, metadata=inherited.metadata)
    value = _get_class_attribute(cls, declared.name)
    if isinstance(value, property) and inherited and declared.name in vars(cls):
        raise TaskError(f"{cls.__name__}.{declared.name} is a setting, so it must be a value and not a property")
    if value is None and inherited and inherited.default is not None:
        rule = inherited.metadata.get("rule")
        if rule is not None and rule is declared.metadata["rule"]:
            rule.check(declared.name, value)  # `Checked` would exempt a default of None from the rule
    if value is MISSING or value is declared.default or isinstance(value, Field) or inspect.isdatadescriptor(value):
        return declared
    if type(value).__hash__ is None:  # dataclasses reject a mutable default
        return _copy_field(declared, default=MISSING, default_factory=partial(copy.copy, value))
    return _copy_field(declared, default=value, default_factory=MISSING)


def _get_class_attribute(cls: type[Any], name: str) -> Any:
    """Return the nearest class attribute `name`, or MISSING if a field with a default_factory hides it."""
    for base in cls.__mro__:
        if name in vars(base):
            return vars(base)[name]
        if "__dataclass_fields__" in vars(base) and name in get_annotations(base, format=Format.FORWARDREF):
            break
    return MISSING


def _copy_field(original: Field[Any], **attributes: Any) -> Field[Any]:
    duplicate = copy.copy(original)
    for name, value in attributes.items():
        setattr(duplicate, name, value)
    return duplicate


def _replace_fields(cls: type[Any], new_fields: list[Field[Any]]) -> None:
    """Give `cls` the methods of a dataclass with `new_fields`. @dataclass cannot be applied to a class twice."""
    template = make_dataclass(
        cls.__name__,
        [(new_field.name, new_field.type, copy.copy(new_field)) for new_field in new_fields],
        bases=(Checked,),
        frozen=True,
        kw_only=True,
    )
    for name in GENERATED_MEMBERS:
        code = getattr(inspect.unwrap(vars(cls).get(name, object)), "__code__", None)
        if code is None or code.co_filename == GENERATED_FILENAME:
            setattr(cls, name, vars(template)[name])
        elif name == "__init__":
            raise TaskError(f"{cls.__name__}.__init__ would ignore the class's settings; define __post_init__ instead")
    for new_field in new_fields:
        if isinstance(vars(cls).get(new_field.name), Field) and new_field.default is not MISSING:
            setattr(cls, new_field.name, new_field.default)
