"""Reading and writing the original tool's files."""

from __future__ import annotations

import csv
import io
import json
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import groupby
from operator import itemgetter
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, unquote

from ravenry.facts.config import CONTEXTS, TYPES
from ravenry.facts.reading.prompts import INSTRUCTIONS, family_of
from ravenry.facts.reading.relations import OBJECT, SUBJECT, Relation
from ravenry.facts.tables import MASK
from ravenry.io.blocks import BadInput
from ravenry.io.cells import items, optional_text, text
from ravenry.io.rows import Values
from ravenry.runtime.results import Draft, read_run
from ravenry.runtime.session import Session

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

FOLDER = "original"
"""Where --original-files puts them in a result."""
_FILE = re.compile(rf"output\.(?P<relation>.+)\.(?P<answer_type>{'|'.join(TYPES)})\.json")
_RUN = re.compile(rf"(?P<model>.+)-(?P<context>{'|'.join(CONTEXTS)})")
_GENERATOR = re.compile(r"questions_(?P<generator>.+)")
_SCORES = re.compile(r".*\.eval\.txt|result\..*\.(txt|csv)")
_CHOICES = re.compile(r"^choices: *(.*?)(?:\n *\n|\n[A-Z]+:|\Z)", re.IGNORECASE | re.MULTILINE | re.DOTALL)
_QUESTION = re.compile(r"^(?:question|fact|statement|sentence|### input):\s*(.+)", re.IGNORECASE | re.MULTILINE)
_SUFFIX_TYPES = {"binary": "binary_answer", "multi": "multi_choices"}
_MARKS = {"correct": "1\n", "incorrect": "0\n", "abstain": "-1\n"}
_COUNTS, _RATES = ("size", "correct", "incorrect", "abstain", "invalid"), ("precision", "recall", "f1", "invalid_ratio")
Row = Mapping[str, Any]


def is_score_file(path: str) -> bool:
    """Whether it is one of the files that the original's graders leave beside the answers."""
    return bool(_SCORES.fullmatch(os.path.basename(path)))


def is_exported(session: Session, path: str) -> bool:
    """Whether ravenry wrote the file, under --original-files."""
    result, found, _ = path.rpartition(f"/{FOLDER}/")
    return bool(found and read_run(session, result))


def named_by(path: str) -> dict[str, str]:
    """What `questions_<generator>/<model>-<context>/output.<relation>.<type>.jsonl` says, as far as the path is so."""
    *_, above, folder, name = ["", "", *path.split("/")]
    if not (file := _FILE.match(name)):
        return {}
    parts = filter(None, (file, _RUN.fullmatch(folder), _GENERATOR.fullmatch(above)))
    return {key: unquote(value) for part in parts for key, value in part.groupdict().items()}


def as_row(values: Values, aliases: Mapping[str, Sequence[str]]) -> Values:
    """One of its records in the fields of a plain row. `aliases` are by object id."""
    id, truth = text(values.get("id"), "question_id"), items(values["ground_truth"])
    objects = [one for one in truth if isinstance(one, dict)]
    labels = [text(one.get("label"), "a label of ground_truth") for one in objects]
    ids = [optional_text(one.get("uri"), "a uri") or label for one, label in zip(objects, labels, strict=True)]
    # Entity ids may hold colons, so only the last three parts of a question's id can be told apart.
    fact, relation, _, suffix = id.rsplit(":", 3) if id.count(":") > 3 else (id, None, None, "")
    short = "multiple_answer" if len(truth) > 1 else "single_answer"
    prompt, message = _messages(values.get("lm_input"))
    derived = {
        "answer_type": _SUFFIX_TYPES.get(suffix.split("_")[0], short) if objects else "binary_answer",
        "relation": relation,
        "subject_id": fact,
        "question": _question(prompt, message),
        "choices": _choices(message or prompt, labels),
        "answers": labels or truth,
    }
    known = [alias for object_id in ids for alias in aliases.get(object_id, ())]
    return derived | values | {"object_ids": ids, "aliases": items(values.get("aliases")) + known}


def _messages(value: Any) -> tuple[str, str]:
    given = items(f"[{value}]")[0] if isinstance(value, str) else value or {}  # a cell holds the object as text
    if not isinstance(given, dict):
        raise BadInput("lm_input is not an object with a prompt and a message")
    return str(given.get("prompt") or ""), str(given.get("message") or "")


def _question(prompt: str, message: str) -> str:
    if message.strip():
        return message.strip().split("\n\n")[0]
    return [*(line for line in prompt.splitlines() if MASK in line), *_QUESTION.findall(prompt), ""][-2:][0]


def _choices(message: str, gold: Sequence[str]) -> list[str]:
    """The original joins choices with commas and splits them there again. A true one that this broke is mended."""
    listed = "".join(_CHOICES.findall(message)[-1:])
    bullets = re.findall(r"^ *- +(.*)", listed, re.MULTILINE)
    parts = [part.strip() for part in bullets or listed.split(",") if part.strip()]
    for label in gold:
        pieces = [piece.strip() for piece in label.split(",")]
        for at in (at for at in range(len(parts)) if parts[at : at + len(pieces)] == pieces):
            parts[at : at + len(pieces)] = [label]
    return parts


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
        draft.write_text(name, (_line(_original_question(row.asDict())) for row in rows))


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


def _original_question(row: Row) -> dict[str, Any]:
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
