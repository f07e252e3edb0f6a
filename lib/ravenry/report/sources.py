"""Naming a source for people: by its title or address, its place in the corpus, and its licence."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from ravenry.report.numbers import number

_LONGEST_TITLE = 160


class SourceName(NamedTuple):
    """Each part may be blank."""

    title: str
    """Its title and author, or else its address, or else its path in a repository."""
    file: str
    """From the folder that holds all of the corpus, so that two files of one name differ."""
    document: str
    """Blank if it is the whole file."""
    position: str
    license: str

    @classmethod
    def of(cls, source: Mapping[str, Any], root: str | None) -> SourceName:
        """`source` has a `file` and a `document`, and may have a `line` and its `meta`."""
        meta, file = dict(source.get("meta") or ()), source["file"]
        document = "" if source["document"] == file.rpartition("/")[2] else source["document"]
        position = f"line {number(source['line'])}" if source.get("line") else ""
        if "page" in meta and "pages" in meta:
            position = ", ".join(filter(None, (position, f"page {meta['page']}")))
        title = _title(meta)
        title = title if len(title) <= _LONGEST_TITLE else f"{title[: _LONGEST_TITLE - 1]}…"
        file = file.removeprefix(f"{root}/") if root else file
        return cls(title, file, "" if document == title else document, position, meta.get("license", ""))

    def __str__(self) -> str:
        place = ", ".join(filter(None, (self.file, self.document and f"document {self.document}", self.position)))
        named = f"{self.title} ({place})" if self.title else place
        return f"{named}, licence {self.license}" if self.license else named


def meta_in_words(meta: Mapping[str, str] | Iterable[tuple[str, str]] | None) -> str:
    return "; ".join(f"{name}: {value}" for name, value in dict(meta or ()).items())


def _title(meta: Mapping[str, str]) -> str:
    if "title" in meta:
        return f"{meta['title']}, by {meta['author']}" if "author" in meta else meta["title"]
    if "repo_name" in meta:
        return "/".join(meta[name] for name in ("repo_name", "path") if name in meta)
    return meta.get("url") or meta.get("path", "")
