"""Typed settings. The dataclass or function that takes a setting says what it may be, and refuses all else."""

import annotationlib
import dataclasses
import inspect
import pkgutil
from collections.abc import Callable, Mapping
from typing import Annotated, Any

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError, model_validator

from amt.errors import AmtError, first_line

Count = Annotated[int, Field(ge=1)]
Whole = Annotated[int, Field(ge=0)]
Amount = Annotated[float, Field(ge=0)]
Positive = Annotated[float, Field(gt=0)]
Share = Annotated[float, Field(ge=0, le=1)]

Spec = dict[str, Any]
"""The `name` of a frontend or network in the registry, and its own settings."""


class WithOptions:
    """For a dataclass that hands on the keys that are not its own, which it keeps in the field `options`.

    The key `_target_` fills the field `target`.
    """

    @model_validator(mode="before")
    @classmethod
    def _gather(cls: Any, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        own = {field.name: field.name for field in dataclasses.fields(cls) if field.name != "options"}
        if own.pop("target", None):
            own["_target_"] = "target"
        options = {key: value for key, value in given.items() if key not in own}
        return {own[key]: value for key, value in given.items() if key in own} | {"options": options}


def convert[T](kind: type[T], given: Any, key: str = "") -> T:
    """Plain containers as a dataclass, or another annotated type. `key` is where the config holds them."""
    config = None if dataclasses.is_dataclass(kind) else ConfigDict(arbitrary_types_allowed=True)
    try:
        return TypeAdapter(kind, config=config).validate_python(given, extra="forbid")
    except ValidationError as error:
        raise AmtError(_explain(error.errors()[0], given, key)) from error


def signature_of(function: Callable[..., Any]) -> inspect.Signature:
    """Users' annotations may name what they import only for a type checker."""
    return inspect.signature(function, annotation_format=annotationlib.Format.FORWARDREF)


def call[T](function: Callable[..., T], key: str, /, *arguments: Any, **settings: Any) -> T:
    """Call with the settings under a config key, refusing those that the function does not take.

    Our own functions' annotations are checked too. Other people's may be loose, so they are not.
    """
    signature = signature_of(function)
    try:
        signature.bind(*arguments, **settings)
    except TypeError as error:
        raise AmtError(f"{key}: {error}") from error
    for name, value in settings.items():
        annotation: Any = signature.parameters[name].annotation if name in signature.parameters else None
        is_checked = annotation not in (None, inspect.Parameter.empty) and not isinstance(annotation, str)
        if is_checked and value is not None and function.__module__.startswith("amt."):
            settings[name] = convert(annotation, value, f"{key}.{name}")
    return function(*arguments, **settings)


def resolve_class[T](target: str, base: type[T], key: str) -> type[T]:
    """The class that a config's `_target_` names. No model file is ever read this way."""
    try:
        found = pkgutil.resolve_name(target)
    except (ImportError, AttributeError, ValueError) as error:
        raise AmtError(f"{key}: there is no class {target} ({error})") from error
    if not (inspect.isclass(found) and issubclass(found, base)):
        raise AmtError(f"{key}: {target} is not a {base.__name__}")
    return found


def instantiate[T](config: Any, base: type[T], key: str, *arguments: Any) -> T:
    """Make the `_target_` class with the other keys, which may have targets of their own."""
    if not isinstance(config, Mapping) or "_target_" not in config:
        raise AmtError(f"{key} needs a _target_, the dotted name of a {base.__name__}")
    kind = resolve_class(str(config["_target_"]), base, key)
    settings = {name: with_instances(value, f"{key}.{name}") for name, value in config.items() if name != "_target_"}
    try:
        return kind(*arguments, **settings)
    except Exception as error:  # whatever the class raises over its settings
        raise AmtError(f"{key}: {first_line(error)}") from error


def with_instances(value: Any, key: str) -> Any:
    """The value, with an instance in place of each mapping that has a `_target_`."""
    if isinstance(value, list):
        return [with_instances(item, key) for item in value]
    return instantiate(value, object, key) if isinstance(value, Mapping) and "_target_" in value else value


def _explain(fault: Any, given: Any, key: str) -> str:
    """Pydantic's location also names the members of a union, so only the steps that the config has are kept."""
    steps = [key] if key else []
    for step in fault["loc"]:
        if isinstance(given, Mapping) and (step in given or fault["type"] == "missing"):
            steps.append(str(step))
            given = given.get(step)
    where = ".".join(steps)
    if fault["type"] == "missing":
        return f"{where} must be set"
    if fault["type"] in ("unexpected_keyword_argument", "extra_forbidden"):
        return f"unknown config key {where}; --cfg shows all keys"
    rule = fault["msg"].partition(", unable")[0].partition(", got")[0]
    rule = rule.replace("Input should be", "must be").replace("a valid ", "a ").replace("a integer", "a whole number")
    return f"{where} {rule}, not {fault['input']}"
