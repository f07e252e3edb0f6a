"""Paradigms and word classes as data: the built-in files, and the user's files laid over them.

A file for `--paradigms` looks like this:

```yaml
format: 1
classes:
  bird: {kind: noun, words: [owl, goose, raven, heron, eagle]}
paradigms:
  agreement_subject_verb-perfect:
    features:
      number:
        singular: {form: singular, right: has, wrong: have}
        plural: {form: plural, right: have, wrong: has}
    templates:
      plain: "the {bird.$form} [$right|$wrong] {verb.participle} {a} {noun} {again/today} ."
```

A class's `kind` is `noun`, `verb`, `name` (capitalised) or `word`. Under `verbs`, an entry such as `hide: [hid, hidden,
hiding]` gives forms that the regular rules get wrong.
"""

from __future__ import annotations

import difflib
from collections.abc import Sequence
from importlib.resources import files
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, ValidationError

from ravenry.grammar.reading.pairs import phenomenon_of
from ravenry.grammar.reading.records import one_file
from ravenry.io.config import UTF8, Encoding
from ravenry.io.whole_files import read_bytes, text_of
from ravenry.runtime.config import Settings
from ravenry.runtime.errors import InputError, check_format
from ravenry.runtime.session import Session
from ravenry.runtime.yaml_files import load_yaml

FORMAT = 1
"""A file of paradigms: its key `format`."""
Kind = Literal["noun", "verb", "name", "word"]
Source = Literal["NN", "JJ", "animates", "names", "female", "male", "number_words"]
_Word = Annotated[str, Field(pattern=r"\S"), AfterValidator(lambda word: " ".join(word.lower().split()))]
_Size = Annotated[int, Field(ge=1)]


class WordClass(Settings):
    kind: Kind = "word"
    words: list[_Word] = Field(default_factory=list)
    """A verb may bring a particle or a complement, as in `look at`."""
    include: list[str] = Field(default_factory=list)
    """Classes whose words are this one's too."""
    source: Source | None = None
    size: _Size | dict[str, _Size] | None = None
    """Where counterbalancing starts, for all forms or by form. Without it, all the words are used."""
    slack: _Size = 1
    """How many times the tolerance this class may differ by."""


class Paradigm(Settings):
    contrast: str = ""
    features: dict[str, Annotated[dict[str, dict[str, str]], Field(min_length=1)]] = Field(default_factory=dict)
    """For each value of each feature, what the templates' `$names` stand for."""
    templates: dict[str, str] = Field(min_length=1)


class Definitions(Settings):
    format: int = FORMAT
    paradigms: dict[Annotated[str, Field(pattern=r"^\w[\w-]*$")], Paradigm] = Field(default_factory=dict)
    classes: dict[Annotated[str, Field(pattern=r"^[a-z_]{2,}$")], WordClass] = Field(default_factory=dict)
    verbs: dict[_Word, tuple[_Word, _Word, _Word]] = Field(default_factory=dict)
    """The past, participle and gerund of verbs that the regular rules get wrong."""

    def words_of(self, name: str) -> list[str]:
        own = self.classes[name]
        return list(dict.fromkeys([*own.words, *(word for other in own.include for word in self.classes[other].words)]))


def load_definitions(
    session: Session, paths: Sequence[str] = (), only: Sequence[str] = (), encoding: Encoding = UTF8
) -> Definitions:
    """A later file's paradigm, class or verb replaces an earlier one of the same name."""
    data = files(__package__) / "data"
    layers = [_parsed(name, (data / name).read_text("utf-8")) for name in ("words.yaml", "paradigms.yaml")]
    for path in (one_file(session, location, "paradigm file") for location in paths):
        layers.append(_parsed(path, text_of(path, read_bytes(session, path), encoding)))
    paradigms = {name: paradigm for layer in layers for name, paradigm in layer.paradigms.items()}
    classes = {name: own for layer in layers for name, own in layer.classes.items()}
    for name, other in ((name, other) for name, own in classes.items() for other in own.include):
        if other not in classes:
            raise InputError(f"The class {name} includes {other}, which is none of: {', '.join(classes)}.")
    known = sorted({*paradigms, *map(phenomenon_of, paradigms)})
    for name in (name for name in only if name not in known):
        near = difflib.get_close_matches(name, known, n=3, cutoff=0.5) or known
        raise InputError(f"--only {name} names no paradigm or phenomenon. Did you mean one of: {', '.join(near)}?")
    return Definitions(
        paradigms={name: own for name, own in paradigms.items() if not only or {name, phenomenon_of(name)} & {*only}},
        classes=classes,
        verbs={verb: forms for layer in layers for verb, forms in layer.verbs.items()},
    )


def _parsed(path: str, text: str) -> Definitions:
    values = load_yaml(path, text, all_text=True, hint="A template needs quotes around it.")  # `null` is a word too
    if not isinstance(values, dict):
        raise InputError(f"{path} must hold `paradigms:`, `classes:` or `verbs:`. See docs/reference/grammar.md.")
    check_format(path, values.get("format", FORMAT), FORMAT)
    try:
        return Definitions.model_validate(values)
    except ValidationError as error:
        problems = (f"{path}, at {'.'.join(map(str, one['loc']))}: {one['msg']}." for one in error.errors())
        raise InputError("\n".join(problems)) from None
