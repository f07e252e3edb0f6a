"""The tables that `ravenry parse` writes. Every row names its parser, so a copy of a table keeps that record.

A row has the `sentence`, its `words`, `tags`, `heads` (from 1, with 0 for the root), `labels` and `tree`, any `error`,
and the `parser`, `splitter` and `format`. `training` has a row per distinct sentence, with its `count`. `generations`
adds `model`, `passage`, `id`, `first_generated` and `sentence_index`.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ravenry.runtime.errors import InputError, check_format
from ravenry.syntax.method.parses import Arcs, BadParse, ParsedSentence, Place, Tree

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

FORMAT = 1
"""A table of parses: its column `format`."""
TRAINING, GENERATIONS = "training", "generations"
PARSE_COLUMNS = {
    "sentence": "string",
    "words": "array<string>",
    "tags": "array<string>",
    "heads": "array<int>",
    "labels": "array<string>",
    "tree": "string",
    "error": "string",
}
RECORD_COLUMNS = ("parser", "splitter", "format")
PLACE_COLUMNS = ("passage", "first_generated", "sentence_index")


def select_parses(frame: DataFrame, name: str, *more: str) -> DataFrame:
    """The columns that `read_row` takes, and `more`."""
    wanted = [*PARSE_COLUMNS, *RECORD_COLUMNS]
    if missing := [column for column in wanted if column not in frame.columns]:
        raise InputError(
            f"{name} is not a table of parses: it has no column {missing[0]!r}. "
            f"Its columns are: {', '.join(frame.columns)}. Raw text needs `ravenry parse` first."
        )
    if any(column not in frame.columns for column in more):
        raise InputError(f"{name} holds training sentences, with no passages. Use `ravenry parse --generations`.")
    return frame.select(*wanted, *more)


def read_row(row: Mapping[str, Any], name: str) -> ParsedSentence:
    check_format(name, row["format"], FORMAT)
    place = Place(*(row[column] for column in PLACE_COLUMNS)) if PLACE_COLUMNS[0] in row else None
    id = None if place is None or row.get("id") is None else str(row["id"])
    if row["error"] is not None:
        return ParsedSentence(row["sentence"], place=place, passage_id=id)
    if not row["words"] or any(len(row[column] or ()) != len(row["words"]) for column in ("tags", "heads", "labels")):
        raise BadParse("it does not have a tag, a head and a label for each word")
    tree = Tree.read(row["tree"]) if row["tree"] else Tree(row["words"], row["tags"])
    return ParsedSentence(
        row["sentence"], [tree], [Arcs(row["words"], row["heads"], row["labels"]).checked()], place, id
    )


def write_row(sentence: ParsedSentence) -> dict[str, Any]:
    """The `PARSE_COLUMNS` of a sentence that has one parse."""
    (tree,), (arcs,) = sentence.trees, sentence.arcs
    values = sentence.text, arcs.words, tree.tags, arcs.heads, arcs.labels, tree.shape and tree.brackets(), None
    return dict(zip(PARSE_COLUMNS, values, strict=True))
