"""Which files of each layout hold triples, and how their rows read.

- `table`: any table of `subject`, `relation` and `object`, and optionally `id`, `subject_id`, `object_id`, `aliases`
  and `evidence`. In a CSV cell, `;` or `|` separates aliases.
- `trex`: `<relation>.jsonl`, with `sub_uri`, `sub_label`, `obj_uri`, `obj_label` and `evidences`.
- `google_re`: `<relation>_test.jsonl`, with `sub`, `sub_label`, `obj`, `obj_label`, `obj_aliases` and `evidences`.
- `wiki_bio`, `umls` and `ctd`: `triples_processed/<relation>/*.jsonl`, with `sub_uri`, `sub_label`, and the parallel
  lists `obj_uris`, `obj_labels` and `obj_aliases`. Their relations are in `prompts/manual.jsonl`.

The other layouts have their relations in `relations.jsonl` or `.csv`, with `relation`, `template`, and optionally
`label` and `type`. Google-RE's are also built in. A table's relation that has no template gets `The <relation> of [X]
is [Y].`, with a warning. A repeated triple counts once, and keeps its first id.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from ravenry.facts.config import GraphOptions
from ravenry.facts.tables import MASK
from ravenry.io.blocks import BadInput
from ravenry.io.cells import items, optional_text, text, texts
from ravenry.io.rows import Fields, Values

Fact = tuple[str | None, str | None, str, str | None, str, list[str], str | None]
"""The first columns of `TRIPLES`. None stands for a relation that the file's name gives, or an id not given."""

_ROW_ID = {"id": ("id", "triple_id", "fact_id", "statement_id", "uuid", "_id")}


class FileLayout(NamedTuple):
    relations: str
    """Where the relations are, from the graph's folder and without a suffix."""
    data: re.Pattern[str]
    """The files of triples, named likewise. Its group, if it has one, is the relation."""
    example: str
    fields: Fields
    parse: Callable[[Values], list[Fact]]


def layout_of(options: GraphOptions) -> FileLayout:
    if options.layout == "trex":
        fields = _named("sub_label sub_uri obj_label obj_uri", "evidences")
        return FileLayout("relations", re.compile(r"([^/]+)"), "<relation>.jsonl", fields, _trex)
    if options.layout == "google_re":
        fields = _named("sub_label sub obj_label obj", "obj_aliases evidences")
        return FileLayout("relations", re.compile(r"([^/]+)_test"), "<relation>_test.jsonl", fields, _google_re)
    if options.layout == "table":
        return FileLayout("relations", re.compile(r".+"), "triples.csv", table_fields(options), _table)
    fields, example = (
        _named("sub_label sub_uri obj_labels obj_uris", "obj_aliases"),
        "triples_processed/<relation>/test.jsonl",
    )
    return FileLayout("prompts/manual", re.compile(r"triples_processed/([^/]+)/[^/]+"), example, fields, _bio)


def table_fields(options: GraphOptions) -> Fields:
    usual = {
        "subject": ("subject", "subject_label", "sub_label", "head"),
        "relation": ("relation", "predicate", "predicate_id", "property"),
        "object": ("object", "object_label", "obj_label", "tail"),
    }
    chosen = {name: getattr(options, f"{name}_column") for name in usual}
    return Fields(
        {name: (chosen[name],) if chosen[name] else usual[name] for name in usual},
        {
            "subject_id": ("subject_id", "subject_uri", "sub_uri"),
            "object_id": ("object_id", "object_uri", "obj_uri"),
            "aliases": ("aliases", "object_aliases", "obj_aliases"),
            "evidence": ("evidence", "snippet"),
            **_ROW_ID,
        },
        {name: f"--{name}-column" for name in usual},
    )


def _named(required: str, optional: str) -> Fields:
    fields = Fields.named(required.split(), optional.split())
    return Fields(fields.required, {**fields.optional, **_ROW_ID})


def _required(values: Values, *names: str) -> list[str]:
    return [text(values.get(name), name) for name in names]


def _first_evidence(values: Values, key: str) -> str | None:
    for evidence in items(values.get("evidences")):
        if not isinstance(evidence, dict):
            raise BadInput(f"an item of evidences is not an object with a {key}")
        if found := optional_text(evidence.get(key), key):
            return found
    return None


def _trex(values: Values) -> list[Fact]:
    subject_id, subject, object_id, label = _required(values, "sub_uri", "sub_label", "obj_uri", "obj_label")
    sentence = _first_evidence(values, "masked_sentence")
    return [(None, subject_id, subject, object_id, label, [], sentence and sentence.replace(MASK, label))]


def _google_re(values: Values) -> list[Fact]:
    subject_id, subject, object_id, label = _required(values, "sub", "sub_label", "obj", "obj_label")
    aliases = texts(values.get("obj_aliases"), "obj_aliases")
    return [(None, subject_id, subject, object_id, label, aliases, _first_evidence(values, "snippet"))]


def _bio(values: Values) -> list[Fact]:
    subject_id, subject = _required(values, "sub_uri", "sub_label")
    ids, labels = items(values.get("obj_uris")), items(values.get("obj_labels"))
    aliases: list[Any] = items(values.get("obj_aliases")) or [None] * len(ids)
    if not ids or not len(ids) == len(labels) == len(aliases):
        cause = f"obj_uris, obj_labels and obj_aliases have {len(ids)}, {len(labels)} and {len(aliases)} items"
        raise BadInput(cause, remedy="Give each of them one item per object, and at least one.")
    return [
        (None, subject_id, subject, text(id, "an id"), text(label, "a label"), texts(names, "obj_aliases"), None)
        for id, label, names in zip(ids, labels, aliases, strict=True)
    ]


def _table(values: Values) -> list[Fact]:
    relation, subject, label = _required(values, "relation", "subject", "object")
    subject_id, object_id = (optional_text(values.get(name), name) for name in ("subject_id", "object_id"))
    aliases, evidence = texts(values.get("aliases"), "aliases"), optional_text(values.get("evidence"), "evidence")
    return [(relation, subject_id, subject, object_id, label, aliases, evidence)]
