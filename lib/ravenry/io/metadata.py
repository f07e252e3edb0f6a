"""The short fields that say whose a text is: its address, title, author, licence and the like.

- A record carries its title, its labels of up to 500 characters, its numbers, and other strings of under eight words.
  Lists of labels are joined by commas, and the fields of `meta` or `metadata` go by their own names. A row of The Stack
  also has `license`, `repo_name` and `path`.
- A web page carries its `title`, and the `author`, `url` and `license` that it declares. In a crawl it has its `url`
  and `date`.
- An EPUB, a PDF and a Project Gutenberg text carry `title` and `author`. An EPUB also has `publisher`, and its rights
  as `license`. A PDF also has `pages`.
"""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import Any

from ravenry.io.field_kinds import (
    LONG_VALUE,
    SENTENCE_WORDS,
    count_words,
    is_label,
    is_text_name,
    is_title,
    number_text,
)
from ravenry.io.fields import leaves, plain, value_at

Meta = dict[str, str]

WRAPPERS = ("meta", "metadata")
"""The fields of these objects go by their own names."""
_OTHER_NAMES = {
    "license": ("licence", "licenses", "max_stars_repo_licenses", "detected_licenses"),
    "repo_name": ("max_stars_repo_name", "repository_name", "repo"),
    "path": ("max_stars_repo_path",),
    "url": ("uri", "link", "source_url"),
    "author": ("authors", "creator"),
    "title": ("headline", "book_title"),
}
_USUAL_NAMES = {other: usual for usual, others in _OTHER_NAMES.items() for other in (usual, *others)}
_MOST_FIELDS = 64
_LONGEST_ADDRESS = 2048
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")
_GUTENBERG_FIELD = re.compile(r"^(Title|Author): *(\S.*(?:\n +\S.*)*)", re.MULTILINE)
_GUTENBERG_START = re.compile(r"\*{3} *START OF", re.IGNORECASE)
_SPDX = re.compile(r"^\W*SPDX-License-Identifier:[ \t]*([\w(][\w.+:() -]*[\w+)])", re.MULTILINE)
_HEADER_CHARACTERS = 4096


def opened_wrappers(row: dict[str, Any]) -> dict[str, Any]:
    """The row with an object in place of a `meta` column that holds one as JSON, as RedPajama's does."""
    for name in WRAPPERS:
        value = row.get(name)
        if isinstance(value, str) and value.startswith("{"):
            with suppress(ValueError, RecursionError):
                row = row | {name: json.loads(value)}
    return row


def describe(row: Any, read: Collection[str] = (), keep: Sequence[str] = (), *, carry_unknown: bool = True) -> Meta:
    """A row's short fields, and those that the user asked to `keep`. The columns that are `read` as text are left out.

    Without `carry_unknown`, a string whose name does not say what it is counts as text, and is left out too.
    """
    if not isinstance(row, dict):
        return {}
    row = opened_wrappers(row)
    meta: Meta = {}
    for path, value in leaves({name: value for name, value in row.items() if name not in read}):
        if len(meta) >= _MOST_FIELDS:
            break
        shown = None if path in read else _short(path, value, carry_unknown)
        if shown:
            wrapper, _, inner = path.partition(".")
            meta[inner if inner and wrapper in WRAPPERS and inner not in row else path] = shown
    for name, shown in list(meta.items()):
        usual = _USUAL_NAMES.get(plain(name), name)
        meta.setdefault(usual, meta.pop(name) if usual == plain(name) != name else shown)
    for name in keep:
        shown = _shown(_kept_value(row, name))
        if shown:
            meta[name] = shown
    return {name: _whole(shown) for name, shown in meta.items()}


def field_of(meta: Mapping[str, str], name: str) -> str | None:
    """The field that a user means by a name, such as `license` for Licence or `source` for meta.source."""
    wrapper, _, inner = name.partition(".")
    bare = inner if inner and wrapper in WRAPPERS else name
    spellings = name, bare, _USUAL_NAMES.get(plain(bare), plain(bare))
    return next((meta[own] for own in spellings if own in meta), None)


def header_fields(head: str) -> Meta:
    """What the start of a text file says of it: a book's title and author, or an SPDX licence."""
    head = head[:_HEADER_CHARACTERS].replace("\r\n", "\n")
    lowered = head.encode(errors="replace").lower()  # bytes are several times as quick
    meta = gutenberg_fields(_GUTENBERG_START.split(head)[0]) if b"gutenberg" in lowered else {}
    meta |= _book_fields(head)
    declared = _SPDX.search(head) if b"spdx" in lowered else None
    return meta | {"license": declared[1].removesuffix(" --")} if declared else meta


def _book_fields(head: str) -> Meta:
    """The title and the author of a book in the books audit's format, which starts with a JSON object."""
    header, end, _ = head.lstrip("\ufeff").partition("###END METADATA###")
    with suppress(ValueError, RecursionError):
        fields = json.loads(header, strict=False) if end else None
        if isinstance(fields, dict):
            return tidied({name: fields.get(name) for name in ("title", "author")})
    return {}


def gutenberg_fields(header: str) -> Meta:
    """The title and the author in the header of a Project Gutenberg book."""
    return {name.lower(): " ".join(value.split()) for name, value in _GUTENBERG_FIELD.findall(header)}


def tidied(fields: Mapping[str, Any]) -> Meta:
    """The fields that are not blank, each on one line."""
    return {name: _whole(" ".join(str(value).split())) for name, value in fields.items() if str(value or "").strip()}


def _short(name: str, value: Any, carry_unknown: bool) -> str | None:
    if is_label(name) or is_title(name):
        shown = _shown(value)
        longest = LONG_VALUE if shown is None or " " in shown else _LONGEST_ADDRESS
        return shown if shown and len(shown) <= longest else None
    if is_text_name(name) or isinstance(value, list):
        return None
    if isinstance(value, str) and not (carry_unknown and len(value) <= LONG_VALUE):
        return None
    return None if isinstance(value, str) and count_words(value) >= SENTENCE_WORDS else _shown(value)


def _kept_value(row: dict[str, Any], name: str) -> Any:
    values = (value_at(row, path) for path in (name, *(f"{wrapper}.{name}" for wrapper in WRAPPERS)))
    return next((value for value in values if value is not None), None)


def _shown(value: Any) -> str | None:
    """A value as one string. The items of a list are joined."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, list):
        return ", ".join(filter(None, (_shown(item) for item in value if not isinstance(item, list | dict))))
    if isinstance(value, bool | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, int | float):
        return number_text(value) if value == value else None
    return None if value is None else str(value)


def _whole(text: str) -> str:
    """Half of a surrogate pair could not be stored in a table."""
    return text if text.isascii() else _HALF_CHARACTER.sub("\ufffd", text)
