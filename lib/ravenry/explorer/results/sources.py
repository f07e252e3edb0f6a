"""The places in the corpus that a row names, checked against the index that is open."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ravenry.contract.alignments import ALIGNMENT_COLUMNS, REWORDING_COLUMNS
from ravenry.contract.tables import Row, Sources
from ravenry.corpus.places import SOURCE_TYPE
from ravenry.indexing.reader import Index
from ravenry.runtime.errors import InputError

_MOST_SOURCES, _CONTEXT = 40, 15


def sources_of(row: Row, declared: Sequence[Sources]) -> Iterator[Row]:
    """Each has a place, and may have the `match` that is there and the whole `alignment`."""
    for own in declared:
        for part in (row.get(own.within) or ()) if own.within else [row]:
            match = _field(part, own.text) if own.text else None
            places = (part.get(own.places) or []) if own.places else part
            is_alignment = "differences" in part and "source_text" in part
            alignment = (
                {name: part.get(name) for name in ALIGNMENT_COLUMNS | REWORDING_COLUMNS} if is_alignment else None
            )
            for place in places if isinstance(places, list) else [places]:
                if place.get("document") is not None:
                    yield {name: place.get(name) for name in SOURCE_TYPE.names} | {
                        "meta": dict(place.get("meta") or ()),
                        "match": match,
                        "alignment": alignment,
                    }


def describe_sources(sources: Sequence[Row], index: Index | None) -> Row:
    distinct = _without_repeats(sources)
    listed = [source | _in_index(source, index) for source in distinct[:_MOST_SOURCES]]
    return {"sources": listed, "more_sources": len(distinct) - len(listed)}


def copies_in(sources: Iterable[Row]) -> list[Row]:
    """The distinct stretches of an item's own text that these are the sources of."""
    copies: dict[tuple[str, float], Row] = {}
    for source in sources:
        copy = source["alignment"] or {"text": source["match"], "identity": 1.0, "differences": []}
        if copy["text"]:
            kept = {name: copy.get(name) for name in ("text", "identity", "differences", "kind", "shared")}
            copies.setdefault((copy["text"], copy["identity"]), kept)
    return list(copies.values())


def _without_repeats(sources: Sequence[Row]) -> list[Row]:
    """A place that gives no words adds nothing to one in the same document that does."""
    quoted = {(own["file"], own["document"]) for own in sources if own["match"]}
    distinct: dict[tuple[Any, ...], Row] = {}
    for own in sources:
        if own["match"] or (own["file"], own["document"]) not in quoted:
            within = (own["alignment"]["start"], own["alignment"]["source_start"]) if own["alignment"] else None
            distinct.setdefault((own["file"], own["document"], own["line"], own["token_offset"], within), own)
    return list(distinct.values())


def _in_index(source: Row, index: Index | None) -> Row:
    """The index may be of another corpus. `in_index` is whether it has the document, and `found` is the match there."""
    if index is None:
        return {"in_index": False, "found": None}
    place = source | {"start": source["alignment"]["source_start"] if source["alignment"] else None}
    try:
        return {"in_index": True, "found": index.locate(place, source["match"] or "", _CONTEXT)}
    except InputError:
        return {"in_index": False, "found": None}


def _field(row: Row, path: str) -> Any:
    value: Any = row
    for name in path.split("."):
        value = value and value.get(name)
    return value
