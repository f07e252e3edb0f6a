"""Writing the original's files. Its records gain structured fields, so that nothing has to be split on commas."""

from __future__ import annotations

import csv
import io
import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from itertools import groupby
from operator import itemgetter
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from ravenry.facts.config import CONTEXTS
from ravenry.facts.originals.reading import FOLDER
from ravenry.facts.reading.prompts import INSTRUCTIONS, family_of
from ravenry.facts.reading.relations import OBJECT, SUBJECT, Relation
from ravenry.runtime.results import Draft

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

_MARKS = {"correct": "1\n", "incorrect": "0\n", "abstain": "-1\n"}
_COUNTS, _RATES = ("size", "correct", "incorrect", "abstain", "invalid"), ("precision", "recall", "f1", "invalid_ratio")
Row = Mapping[str, Any]


def write_tuples(
    draft: Draft, graph: str, relations: Mapping[str, Relation], triples: DataFrame, summary: Mapping[str, int]
) -> None:
    """A relation at a time passes through the driver, since its summary is one JSON text."""
    folder = f"{FOLDER}/{_safe(graph)}"
    rows = triples.orderBy("relation", "position", "subject_id", "object_id").toLocalIterator()
    for name, own in groupby(rows, itemgetter("relation")):
        info = {**relations[name]._asdict(), "subject_symbol": SUBJECT, "object_symbol": OBJECT}
        lines, subjects, objects = [], dict[str, Any](), dict[str, Any]()
        for row in own:
            subject = {"subject_label": row["subject"], "subject_uri": row["subject_id"]}
            object = {"object_label": row["object"], "object_uri": row["object_id"]}
            subjects.setdefault(row["subject_id"], {**subject, "objects": []})["objects"].append(object)
            objects.setdefault(row["object_id"], {**object, "subjects": []})["subjects"].append(subject)
            lines.append(_line({**subject, **object, "relation_info": info}))
        nodes = {"relation_info": info, "node_summary": {"objects": objects, "subjects": subjects}}
        draft.write_text(f"{folder}/tuples/{_safe(name)}.jsonl", lines)
        draft.write_text(f"{folder}/tuples/{_safe(name)}.summary.json", _line(nodes))
    draft.write_text(f"{folder}/summary.json", _line(summary))


def write_questions(draft: Draft, graph: str, questions: DataFrame) -> None:
    place = ("generator", "relation", "answer_type")
    for (generator, relation, type), rows in groupby(
        questions.orderBy(*place, "id").toLocalIterator(), itemgetter(*place)
    ):
        name = f"{FOLDER}/{_safe(graph)}/questions_{generator}/{_safe(relation)}.{type}.jsonl"
        draft.write_text(name, (_line(_question(row.asDict())) for row in rows))


def write_answers(draft: Draft, rows: Iterable[Row]) -> None:
    _write_by_output(draft, rows, "jsonl", lambda row: _line(_answer(row)))


def write_verdicts(draft: Draft, verdicts: Iterable[Row], scores: Iterable[Row]) -> None:
    _write_by_output(draft, verdicts, "eval.txt", lambda row: _MARKS[row["verdict"]])
    details = defaultdict(list)
    for row in scores:
        if row["context"] and row["generator"] and row["answer_type"]:
            details[f"{_run_folder(row)}/result.{row['answer_type']}.txt.detail.csv"].append(row)
    for name, rows in details.items():
        text = io.StringIO()
        table = csv.writer(text, lineterminator="\n")
        table.writerow(("relation", *_COUNTS, *_RATES))
        for row in sorted(rows, key=lambda row: (row["relation"] is None, row["relation"])):
            figures = *(row[key] for key in _COUNTS), *(f"{row[key]:.2f}" for key in _RATES)
            table.writerow((_safe(row["relation"] or "all"), *figures))
        draft.write_text(name, text.getvalue())


def _write_by_output(draft: Draft, rows: Iterable[Row], suffix: str, line: Callable[[Row], str]) -> None:
    files = defaultdict(list)
    for row in rows:
        files[f"{_run_folder(row)}/output.{_safe(row['relation'])}.{row['answer_type']}.{suffix}"].append(line(row))
    for name, lines in files.items():
        draft.write_text(name, lines)


def _run_folder(row: Row) -> str:
    return f"{FOLDER}/questions_{_safe(row['generator'])}/{_safe(row['model'])}-{_safe(row['context'])}"


def _safe(name: str) -> str:
    """A name as part of a file's: with no slash, no dot to split it at, and no start that a spreadsheet would run."""
    escaped = quote(name, safe=" ").replace(".", "%2E")
    return f"%2D{escaped[1:]}" if escaped.startswith("-") else escaped


def _line(record: Any) -> str:
    return json.dumps(record, ensure_ascii=False) + "\n"


def _gold(row: Row) -> Any:
    if row["answer_type"] == "binary_answer":
        return row["answers"][0]
    return [{"uri": uri, "label": label} for uri, label in zip(row["object_ids"], row["objects"], strict=True)]


def _question(row: Row) -> dict[str, Any]:
    message = row["question"] + (f"\n\nChoices: {', '.join(row['choices'])}" if row["choices"] else "")
    contexts = {name: {"snippet": row[name]} for name in CONTEXTS[1:] if row[name]}
    return {
        "question_id": row["id"],
        "lm_input": {"message": message, "prompt": INSTRUCTIONS[family_of(row["answer_type"], row["generator"])]},
        "answers": _gold(row),
        "question_type": row["answer_type"],
        **({"contexts": contexts} if contexts else {}),
        **{name: row[name] for name in ("choices", "aliases", "relation", "subject_id", "subject")},
    }


def _answer(row: Row) -> dict[str, Any]:
    messages = (row["system"], row["prompt"]) if row["system"] else (row["prompt"], "")
    return {
        "question_id": row["id"],
        "ground_truth": _gold(row),
        "predicted": row["detail"] if row["status"] == "failed" else row["predicted"],
        "status_code": int(row["status"] == "failed"),
        "lm_input": dict(zip(("prompt", "message"), messages, strict=True)),
        **{name: row[name] for name in ("question", "choices", "aliases", "subject_id", "subject", "status")},
    }
