"""The flags of a command, as the parser, the help and the reference all see them.

Every flag is also a key of the YAML file that `--config` names, with hyphens or underscores, and a flag wins over the
file. In Python it is a keyword with underscores. A switch such as `--chat` has the opposite `--no-chat`.

| Exit status | Means |
|---|---|
| 0 | Success |
| 2 | A mistake in the input or the settings. One message gives the cause and the remedy. |
| 3 | A joint audit crossed a threshold. Its result is written. |
| 128 plus a signal's number | The run was stopped. |
| 1 | Anything else |
"""

from dataclasses import dataclass
from typing import Any, Literal, get_args, get_origin

from ravenry.contract.command import Command
from ravenry.contract.config import IntervalOptions, RewordingOptions
from ravenry.corpus.config import GroupingSettings, ReadSettings, TokenizerSettings
from ravenry.corpus.index.config import CorpusOptions
from ravenry.io.config import CorpusEncoding, GenerationSettings, PassageEncoding
from ravenry.models.config import DecodingOptions, LocalOptions, ScoringOptions, ServerOptions
from ravenry.runtime.config import JobConfig, Settings, bare_type, spellings

_METAVARS = {int: "N", float: "X"}
_OWN_HEADING, _GENERAL_HEADING = "More settings", "General"
SHARED_HEADINGS: dict[str, tuple[type[Settings], ...]] = {
    "Reading the corpus": (CorpusEncoding, ReadSettings, GroupingSettings),
    "Tokenizing": (TokenizerSettings,),
    "Reading the files under audit": (PassageEncoding, GenerationSettings),
    "Running a model": (LocalOptions,),
    "APIs": (ServerOptions, ScoringOptions),
    "Decoding": (DecodingOptions,),
    "Rewordings": (RewordingOptions,),
    "Intervals": (IntervalOptions,),
    "The index": (CorpusOptions,),
    _GENERAL_HEADING: (JobConfig,),
}
"""A setting stands under the first heading whose class has it, if the command's settings derive from that class."""


@dataclass(frozen=True)
class Flag:
    field: str
    """The name of its setting."""
    spelling: str
    help: str
    metavar: str
    kind: Any = str
    default: Any = None
    required: bool = False
    positional: bool = False
    original_spellings: tuple[str, ...] = ()
    original_only: bool = False
    """Whether it exists only so that an original tool's command lines work."""
    heading: str = _GENERAL_HEADING

    @property
    def repeats(self) -> bool:
        return get_origin(self.kind) is list

    @property
    def usage(self) -> str:
        """As a user types it. A switch is shown with its opposite, unless it is off by default."""
        if self.positional:
            return self.metavar + ("..." if self.repeats else "")
        if self.kind is bool:
            prefix = "--" if self.default is False else "--[no-]"
            return prefix + self.spelling[2:]
        return f"{self.spelling} {self.metavar}"

    @property
    def description(self) -> str:
        """Its help, and its default unless the help gives that."""
        if self.required:
            return f"{self.help} Required."
        if "Default:" in self.help or self.default is None or self.default is False or self.default == []:
            return self.help
        values = self.default if self.repeats else ["yes" if self.default is True else self.default]
        return f"{self.help} Default: {','.join(map(str, values))}."


_CONFIG = Flag("config", "--config", "A YAML file of settings, named like the flags. Flags win.", "FILE")


def flags_of(command: Command) -> list[Flag]:
    """A flag for each setting, and `--config`. A setting that holds a mapping can be given only in YAML."""
    fields = command.settings.model_fields
    flags = [_flag(command, name) for name, field in fields.items() if get_origin(field.annotation) is not dict]
    return [*flags, _CONFIG] if fields else []


def common_flags(command: Command) -> dict[str, list[Flag]]:
    """The flags that most runs need, by heading."""
    flags = {flag.field: flag for flag in flags_of(command)}
    return {heading: [flags[name] for name in names.split()] for heading, names in command.common.items()}


def other_flags(command: Command) -> dict[str, list[Flag]]:
    """The rest by heading, with the command's own first. Those that only an original tool needs are left out."""
    common = " ".join(command.common.values()).split()
    groups: dict[str, list[Flag]] = {heading: [] for heading in (_OWN_HEADING, *SHARED_HEADINGS)}
    for flag in flags_of(command):
        if flag.field not in common and not flag.original_only:
            groups[flag.heading].append(flag)
    return {heading: flags for heading, flags in groups.items() if flags}


def _flag(command: Command, name: str) -> Flag:
    field = command.settings.model_fields[name]
    extra: Any = field.json_schema_extra or {}
    kind = bare_type(field.annotation)
    choices = "|".join(map(str, get_args(kind))) if get_origin(kind) is Literal else None
    spelling, *others = spellings(command.settings, name)
    return Flag(
        name,
        spelling,
        field.description or "",
        extra.get("metavar") or choices or _METAVARS.get(kind, "TEXT"),
        kind,
        field.default,
        required=field.is_required(),
        positional=name == command.positional,
        original_spellings=tuple(others),
        original_only=extra.get("original_only", False),
        heading=_heading(command.settings, name),
    )


def _heading(settings: type[Settings], name: str) -> str:
    for heading, classes in SHARED_HEADINGS.items():
        if any(issubclass(settings, shared) and name in shared.model_fields for shared in classes):
            return heading
    return _GENERAL_HEADING if name in JobConfig.model_fields else _OWN_HEADING
