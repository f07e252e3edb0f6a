"""The places in the corpus that a row names, checked against the index that is open."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from ravenry.contract.alignments import ALIGNMENT_COLUMNS, REWORDING_COLUMNS
from ravenry.contract.tables import Row, Sources, Table
from ravenry.corpus.places import SOURCE_TYPE
from ravenry.corpus.tokenizers import STANDARD_TOKENIZER
from ravenry.corpus.written import Written
from ravenry.explorer.results.columns import shown
from ravenry.indexing.reader import Index
from ravenry.runtime.errors import InputError
from ravenry.search.similar.passages import Shared

_MOST_SOURCES = 40
_MOST_SEARCHED, _MOST_TRIED = 8, 3
"""How many places are searched for the words of others, and for how many of those. It may read a whole book."""
_CONTEXT = 30
"""In tokens. It is enough to see whether an answer follows a question."""


def sources_of(row: Row, table: Table) -> Iterator[Row]:
    """Each has a place, and may have the `match` that is there, its `pieces`, a `label` and the whole `alignment`."""
    for declared in table.sources:
        label = shown(row.get(declared.label), table.columns[declared.label]) if declared.label else None
        for part in (row.get(declared.within) or ()) if declared.within else [row]:
            quoted = _quoted(part, declared) | {"label": label}
            places = (part.get(declared.places) or []) if declared.places else part
            for place in places if isinstance(places, list) else [places]:
                if place.get("document") is not None:
                    meta = dict(place.get("meta") or ())
                    yield {name: place.get(name) for name in SOURCE_TYPE.names} | {"meta": meta} | quoted


def describe_sources(sources: Sequence[Row], index: Index | None, text: str | None, others: Sequence[Row]) -> Row:
    """`text` is the item's own, and the `others` are the sources of the item that it belongs to."""
    distinct = _without_repeats(sources)
    located = []
    for position, source in enumerate(distinct[:_MOST_SOURCES]):
        phrases = _phrases_for(source, [*sources, *others] if position < _MOST_SEARCHED else [])
        located.append(source | _in_index(source, phrases, index))
    listed = _with_neighbours_joined(located, index) if index else located
    for source in listed:
        match = source["found"]["pieces"][1] if source["found"] else source["match"]
        source["shared"] = None
        if text and match and not source["alignment"] and not _is_within(match, text):
            source["shared"] = _shared_words(text, match)[1]
    return {"sources": listed, "more_sources": len(distinct) - len(located)}


def copies_in(sources: Sequence[Row], text: str | None) -> list[Row]:
    """What to mark in an item's own text: its copies, and what it shares with its first source if that is no copy."""
    copies: dict[tuple[str, float], Row] = {}
    for source in _without_repeats(sources):
        copy = source["alignment"] or {"text": source["match"], "identity": 1.0, "differences": []}
        if text and source["match"] and not source["alignment"] and not _is_within(source["match"], text):
            if copies:
                continue
            shared = _shared_words(text, source["match"])[0]
            copy = {"text": text, "identity": 0.0, "differences": [], "kind": "alike", "shared": shared}
        if copy["text"]:
            kept = {name: copy.get(name) for name in ("text", "identity", "differences", "kind", "shared")}
            copies.setdefault((copy["text"], copy["identity"]), kept)
    return list(copies.values())


def _quoted(part: Row, declared: Sources) -> Row:
    match = _field(part, declared.text) if declared.text else None
    around = _field(part, declared.around) if declared.around else None
    is_alignment = "differences" in part and "source_text" in part
    return {
        "match": match,
        "pieces": match and (around.partition(match) if around and match in around else ("", match, "")),
        "alignment": {name: part.get(name) for name in ALIGNMENT_COLUMNS | REWORDING_COLUMNS} if is_alignment else None,
    }


def _without_repeats(sources: Sequence[Row]) -> list[Row]:
    """A place adds nothing to an earlier one in its document that has its words. Nor does one that gives no words."""
    quoted = {_document_of(own) for own in sources if own["match"]}
    kept: dict[tuple[Any, ...], Row] = {}
    matches: dict[tuple[str, str], list[str]] = defaultdict(list)
    for own in sources:
        document, alignment, letters = _document_of(own), own["alignment"], _letters(own["match"] or "")
        if alignment:
            kept.setdefault((document, own["line"], alignment["start"], alignment["source_start"]), own)
        elif not own["match"] and document not in quoted:
            kept.setdefault((document, own["line"]), own)
        elif own["match"] and not any(letters in earlier for earlier in matches[document]):
            kept[document, letters] = own
        if own["match"]:
            matches[document].append(letters)
    return list(kept.values())


def _phrases_for(source: Row, others: Sequence[Row]) -> list[str]:
    """What to seek at a place. One that gives no words, or only a piece of another's, may well have that one's."""
    if source["alignment"]:
        return [source["match"]]
    quoted = list(dict.fromkeys(own["match"] for own in others if own["match"]))
    here = (own["match"] for own in (source, *others) if _document_of(own) == _document_of(source))
    known = next(filter(None, here), None)
    if known is None:
        return quoted[:_MOST_TRIED]
    wider = [own for own in quoted if len(own) > len(known) and _is_within(known, own)]
    return [*wider[:1], known]


def _in_index(source: Row, phrases: Sequence[str], index: Index | None) -> Row:
    """The index may be of another corpus. `in_index` is whether it has the document, and `found` is the match there."""
    if index is None:
        return {"in_index": False, "found": None}
    place = source | {"start": source["alignment"]["source_start"] if source["alignment"] else None}
    try:
        found = (index.locate(place, phrase, _CONTEXT) for phrase in phrases or [""])
        return {"in_index": True, "found": next(filter(None, found), None)}
    except InputError:
        return {"in_index": False, "found": None}


def _with_neighbours_joined(sources: Sequence[Row], index: Index) -> list[Row]:
    """An edited copy is stored as several exact pieces. Those that would show each other's words become one passage."""
    kept: list[Row] = []
    for source in sources:
        earlier = next((own for own in kept if _are_neighbours(own, source)), None)
        if earlier is None:
            kept.append(source)
            continue
        both = earlier["found"], source["found"]
        start = min(own["token_offset"] for own in both)
        length = max(own["token_offset"] + own["length"] for own in both) - start
        place = earlier["found"] | {"token_offset": start, "length": length, "start": None}
        earlier["match"] = index.read(place, start, length)["match"]
        earlier["found"] = index.locate(place, earlier["match"], _CONTEXT)
    return kept


def _are_neighbours(one: Row, other: Row) -> bool:
    if _document_of(one) != _document_of(other) or any(own["alignment"] or not own["found"] for own in (one, other)):
        return False
    first, second = sorted((one["found"], other["found"]), key=lambda found: found["token_offset"])
    return bool(second["token_offset"] <= first["token_offset"] + first["length"] + _CONTEXT)


def _shared_words(text: str, source: str) -> list[list[Row]]:
    """For each of the two, the characters of the words that the other has too."""
    shared, sides = Shared.of(text, source, STANDARD_TOKENIZER), []
    for side, own in enumerate((text, source)):
        written = Written.of_text(own, STANDARD_TOKENIZER)
        ranges = shared.ranges(side)
        sides.append([{"start": written.start_of(start), "end": written.end_of(stop)} for start, stop in ranges])
    return sides


def _is_within(part: str, text: str) -> bool:
    return _letters(part) in _letters(text)


def _letters(text: str) -> str:
    """Some tables hold a phrase as its tokens, so its case, spaces and punctuation are not known."""
    return "".join(filter(str.isalnum, text)).lower()


def _document_of(source: Row) -> tuple[str, str]:
    return source["file"], source["document"]


def _field(row: Row, path: str) -> Any:
    value: Any = row
    for name in path.split("."):
        value = value and value.get(name)
    return value
