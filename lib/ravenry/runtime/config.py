"""Typed settings, and reading them from YAML and flags."""

import difflib
import os
import types
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
)
from pydantic.fields import FieldInfo

from ravenry.runtime.errors import InputError
from ravenry.runtime.redaction import URL_PASSWORD, redacted
from ravenry.runtime.yaml_files import Unquoted, load_yaml, refuse_repeats


def _path_as_text(value: Any) -> Any:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _without_password(location: str) -> str:
    if URL_PASSWORD.search(location):
        raise ValueError("results name their files, so a path may hold no password. Give that with --spark-conf")
    return location


def one_or_many(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple | range) else [value]


def as_list(value: Any) -> Any:
    if isinstance(value, Mapping):
        return [f"{name}={_path_as_text(item)}" for name, item in value.items()]
    return one_or_many(value)


def comma_list(value: Any) -> list[Any]:
    """The items of a flag that may repeat, or hold several with commas between them."""
    given = one_or_many(value)
    parts = (map(str.strip, item.split(",")) if isinstance(item, str) else [item] for item in given)
    items = [part for some in parts for part in some if not (isinstance(part, str) and not part)]
    if given and not items:
        raise ValueError("must not be blank")
    return items


def distinct_names(value: Any) -> list[str]:
    return list(dict.fromkeys(map(str, comma_list(value))))


Location = Annotated[str, BeforeValidator(_path_as_text), Field(min_length=1), AfterValidator(_without_password)]
"""A path, URI or table name."""

Repeated = Annotated[list[Location], BeforeValidator(as_list)]
"""A flag that may repeat. In YAML it is one value, a list, or a mapping that stands for `NAME=VALUE` items."""


@dataclass(frozen=True)
class Input:
    """Marks a setting that names something to read. A joint audit repeats a step when that has changed."""

    form: Literal["path", "NAME=path", "hf:folder"] = "path"
    """How a value holds the path. A name is optional, and a value that is no local `hf:` folder holds none."""


InputPath = Annotated[Location, Input()]
InputPaths = Annotated[Repeated, Input()]
NamedInputPaths = Annotated[Repeated, Input("NAME=path")]
ModelOrFolder = Annotated[str, Input("hf:folder")]
"""The name of a model or a tokenizer, which may be a folder of files."""

TableFormat = Literal["parquet", "delta"]


def option(
    default: Any,
    help: str,
    *,
    metavar: str | None = None,
    flag: str | None = None,
    also: tuple[str, ...] = (),
    original_only: bool = False,
    **limits: Any,
) -> Any:
    """Declare a setting. The default `...` requires it. `--help` shows the first sentence of `help`.

    Args:
        flag: Its flag, where that cannot be its name with hyphens.
        also: The original tools' spellings, which work but are listed only in the reference.
        original_only: Whether the whole setting exists only so that an original tool's command lines work.
    """
    extra: dict[str, Any] = {"metavar": metavar, "flag": flag, "also": list(also), "original_only": original_only}
    return Field(default, description=help, json_schema_extra=extra, **limits)


def spellings(model: type[BaseModel], name: str) -> list[str]:
    """Every flag that sets the field `name`, the main one first."""
    extra: Any = model.model_fields[name].json_schema_extra or {}
    return [f"--{spelling}" for spelling in (extra.get("flag") or name.replace("_", "-"), *extra.get("also", ()))]


class Settings(BaseModel):
    """Immutable settings that refuse unknown names."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, defer_build=True, hide_input_in_errors=True
    )

    if not TYPE_CHECKING:  # a type checker takes the arguments from the fields

        def __init__(self, /, **values: Any) -> None:
            try:
                super().__init__(**values)
            except ValidationError as error:
                raise _refusal(type(self), error) from None

        __init__.__pydantic_base_init__ = True  # or else pydantic would call it for nested settings too


class SessionSettings(Settings):
    """What shapes the Spark session."""

    spark_conf: Annotated[list[str], BeforeValidator(as_list)] = option(
        [], "A setting for the local Spark session, such as spark.driver.memory=8g. May repeat.", metavar="KEY=VALUE"
    )

    @field_validator("spark_conf")
    @classmethod
    def _pairs(cls, items: list[str]) -> list[str]:
        if any("=" not in item for item in items):
            raise ValueError("each item must be KEY=VALUE")
        return items


class JobConfig(SessionSettings):
    """What every job that writes a folder takes."""

    out: Location = option(..., "The folder to write. An earlier result in it is replaced.", metavar="DIR")
    format: TableFormat = option("parquet", "How tables are stored.")


S = TypeVar("S", bound=BaseModel)


def load_settings(model: type[S], values: Mapping[str, Any], file: str | None = None, typed: Collection[str] = ()) -> S:
    """Settings from a YAML `file` and from `values`, which win. All mistakes are reported together.

    `typed` are the flags as a command line spelled them.
    """
    in_file = _read_yaml(file) if file else {}
    from_file = {name: value for name, value in _by_field(model, in_file).items() if value is not None}
    used = {*typed, *(f"--{key}" for key in (*in_file, *values) if key not in model.model_fields)}
    others = [flag for name in model.model_fields for flag in spellings(model, name)[1:] if flag in used]
    try:
        return model.model_validate(from_file | _by_field(model, values), context=others)
    except ValidationError as error:
        raise _refusal(model, error) from None


def _refusal(model: type[BaseModel], error: ValidationError) -> InputError:
    return InputError("\n".join(dict.fromkeys(_describe(model, problem) for problem in error.errors())))


def other_spellings_used(info: ValidationInfo) -> list[str]:
    """For a validator: the flags that the user gave in another spelling than their main one."""
    return info.context or []


def unknown_name_message(name: str, known: Collection[str], what: str = "setting") -> str:
    """The message for a name that is not among the known ones."""
    near = difflib.get_close_matches(name, known, n=1)
    return f"Unknown {what} {name!r}." + (f" Did you mean {near[0]!r}?" if near else "")


def named_as_fields(values: Mapping[Any, Any]) -> dict[str, Any]:
    """The settings that are set, with underscores for hyphens. A YAML file may spell each in only one way."""
    refuse_repeats(values, _underscored)
    return {_underscored(key): value for key, value in values.items() if value is not None}


def bare_type(kind: Any) -> Any:
    """The type without `Annotated` and `| None`."""
    while get_origin(kind) in (Annotated, Union, types.UnionType):
        kind = next(arg for arg in get_args(kind) if arg is not type(None))
    return kind


def input_mark(field: FieldInfo) -> Input | None:
    """The mark on a setting's type, which may be optional."""
    inner = (mark for kind in get_args(field.annotation) for mark in getattr(kind, "__metadata__", ()))
    return next((mark for mark in (*field.metadata, *inner) if isinstance(mark, Input)), None)


def _underscored(name: Any) -> str:
    return str(name).replace("-", "_")


def _by_field(model: type[BaseModel], values: Mapping[str, Any]) -> dict[str, Any]:
    fields = {_underscored(flag[2:]): name for name in model.model_fields for flag in spellings(model, name)}

    def field_of(key: str) -> str:
        return fields.get(_underscored(key), str(key))

    refuse_repeats(values, field_of)
    kinds = {name: field.annotation for name, field in model.model_fields.items()}
    return {field_of(key): _as_meant(value, kinds.get(field_of(key), Any)) for key, value in values.items()}


def _as_meant(value: Any, kind: Any) -> Any:
    """YAML's unquoted values as a setting of this type means them. Under `Any`, a later command's settings decide."""
    if (kind := bare_type(kind)) is Any:
        return value
    container, inner = get_origin(kind), (get_args(kind) or [kind])[-1]
    if isinstance(value, list) and container in (list, dict):
        return [_as_meant(item, inner) for item in value]
    if isinstance(value, dict) and container is dict:
        if inner is Any:  # a section of settings
            refuse_repeats(value, _underscored)
        return {key: _as_meant(item, inner) for key, item in value.items()}
    if not isinstance(value, Unquoted):
        return value
    if container is list:
        return _as_meant(value, inner)
    is_switch = isinstance(value.meaning, bool)  # a whole section may be switched on or off too
    return value.meaning if (container or kind) in ((bool, dict) if is_switch else (int, float)) else str(value)


def _read_yaml(file: str) -> Mapping[str, Any]:
    try:
        values = load_yaml(file, Path(file).expanduser().read_bytes()) or {}
    except OSError as error:
        raise InputError(f"Cannot read the config file {file}: {error.strerror}.") from None
    if not isinstance(values, dict):
        raise InputError(f"The config file {file} must hold `name: value` lines, named like the flags.")
    return values


def _describe(model: type[BaseModel], problem: Any) -> str:
    message = problem["msg"].removeprefix("Value error, ")
    if not problem["loc"]:
        return message
    name = str(problem["loc"][0])
    if problem["type"] == "extra_forbidden":
        return unknown_name_message(name, model.model_fields)
    flag = spellings(model, name)[0]
    if problem["type"] == "missing":
        return f"{flag} is required."
    is_section = any(isinstance(item, Mapping) for item in one_or_many(problem["input"]))  # which may hold anything
    given = "" if is_section else f" (got {redacted(problem['input'], name)!r})"
    return f"{flag}: {message[0].lower()}{message[1:]}{given}."
