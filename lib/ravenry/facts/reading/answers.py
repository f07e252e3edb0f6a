"""The answers to grade: results of `facts answer`, tables of answers, and the original's files."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, islice
from string import ascii_uppercase
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from ravenry.facts.config import TYPES, FactsGradeConfig
from ravenry.facts.jobs.answer import ANSWER_JOB
from ravenry.facts.method.grading.true_false import VERDICT_WORDS
from ravenry.facts.method.words import key_of
from ravenry.facts.originals import reading as original
from ravenry.facts.reading.graph import open_graph
from ravenry.facts.tables import ANSWERS, Stored
from ravenry.io.blocks import BadInput, Faults
from ravenry.io.cells import items, optional_text, row_id, texts
from ravenry.io.config import UTF8
from ravenry.io.fields import plain
from ravenry.io.listing import TABLE_PREFIX, list_inputs
from ravenry.io.passages import file_stem, split_name
from ravenry.io.reasoning import count_reasoning, split_reasoning, tell_reasoning
from ravenry.io.rows import Fields, Values
from ravenry.io.spark_tables import open_table
from ravenry.models.interface import SPENT_ON_REASONING
from ravenry.report.lists import some
from ravenry.runtime import spill
from ravenry.runtime.errors import InputError
from ravenry.runtime.frames import collected, numbered, pieces_of
from ravenry.runtime.record import Run
from ravenry.runtime.rows import row_hashes, rows_of
from ravenry.runtime.session import Session
from ravenry.runtime.spill import Spool

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

UNSPECIFIED = "unspecified"
_TEXTS = ("model", "context", "generator", "relation", "question", "subject_id", "subject", "false_object", "statement")
_LISTS = ("choices", "answers", "aliases", "object_ids", "objects", "triple_ids")
_FIELDS = Fields(
    {
        "anchor": ("question", "query", "prompt", "input", "answer_type", "question_type", "question_id"),
        "predicted": ("predicted", "prediction", "predict", "model_answer", "model_output", "response", "generation"),
    },
    {
        "id": ("id", "question_id", "qid", "uuid", "_id"),
        "answer_type": ("answer_type", "question_type"),
        "reasoning": ("reasoning", "reasoning_content"),
        **{
            name: (name,)
            for name in (*_TEXTS, *_LISTS, "ground_truth", "lm_input", "status", "status_code", "logprobs")
        },
        "answers": ("answers", "answer", "possible_answers", "gold", "gold_answer", "reference", "target"),
        "question": ("question", "query", "prompt", "input"),
    },
    {"anchor": "--question-column", "predicted": "--prediction-column"},
)
_KEY = ["model", "context", "generator", "id"]


def read_answers(session: Session, run: Run, config: FactsGradeConfig) -> Sequence[pa.Table]:
    """`ANSWERS` from all the sources, numbered in the order given. They come in pieces, which wait on disk."""
    aliases, pieces = _aliases(session, run, config), Spool[pa.Table](per_chunk=1)
    distinct, count = [], 0
    with run.step("Reading the answers"):
        for item in config.answers:
            keys = []
            for piece in _source(session, run, item, aliases, config):
                pieces.extend([_with(piece, "position", range(count, count := count + len(piece)))])
                keys.append(row_hashes(piece.select(_KEY)))
            if not keys:
                raise InputError(f"{split_name(item)[1]} holds no answer.")
            distinct.append(np.unique(np.concatenate(keys)))
    every, sources = np.unique(np.concatenate(distinct), return_counts=True)
    for piece in pieces if len(shared := every[sources > 1]) else ():
        for first in piece.filter(np.isin(row_hashes(piece.select(_KEY)), shared))[:1].to_pylist():
            raise InputError(
                f"More than one of --answers holds the answer of {first['model']} to {first['id']}. "
                "Give each once, or tell them apart as MODEL=PATH."
            )
    if repeats := count - len(every):
        run.warn(f"{repeats:,} of the answers repeat the id of an earlier one. Each is graded and counted.")
    return pieces


def _fields(config: FactsGradeConfig) -> Fields:
    columns = config.question_column, config.answer_column, config.prediction_column
    named = {
        field: (column,) for field, column in zip(("question", "answers", "predicted"), columns, strict=True) if column
    }
    required = {**_FIELDS.required, **named}
    if "question" in named:
        del required["anchor"]
    return Fields(required, {name: own for name, own in _FIELDS.optional.items() if name not in named}, _FIELDS.flags)


def frame_answers(frame: DataFrame, model: str, fields: Fields = _FIELDS) -> DataFrame:
    """A table of answers as `ANSWERS`, in order of id. Rows without one are numbered in the order of their texts."""
    from pyspark.sql import functions as F

    rows = fields.read_on_executors(frame, model, partial(_parsed, {"model": model}, {}), ANSWERS)
    if rows.isEmpty():
        raise InputError(f"The table {model} holds no answer.")
    rows = numbered(rows, [*_KEY, "question", "predicted"], "position")
    return rows.withColumn("id", F.coalesce("id", F.concat(F.lit(f"{model}:"), (rows["position"] + 1).cast("string"))))


def _with(table: pa.Table, name: str, values: Sequence[object]) -> pa.Table:
    return table.set_column(
        ANSWERS.get_field_index(name), ANSWERS.field(name), pa.array(values, ANSWERS.field(name).type)
    )


def _aliases(session: Session, run: Run, config: FactsGradeConfig) -> dict[str, list[str]]:
    aliases: dict[str, list[str]] = defaultdict(list)
    if config.kg:
        whole = config.model_copy(update={"keep_placeholders": True})  # an alias holds, whatever the subject's label
        rows = open_graph(session, run, config.kg, whole).rows.select(["object_id", "aliases"])
        for id, names in rows_of(rows if isinstance(rows, pa.Table) else collected(rows)):
            aliases[id] += [name for name in names if name not in aliases[id]]
    return aliases


def _source(
    session: Session, run: Run, item: str, aliases: Mapping[str, list[str]], config: FactsGradeConfig
) -> Iterator[pa.Table]:
    name, location = split_name(item)
    if not location.startswith(TABLE_PREFIX) and (stored := Stored.find(session, location, ANSWER_JOB)):
        stored.note_in(run)
        pieces = stored.pieces("answers", ANSWERS)
    else:
        pieces = _listed(session, run, location, aliases, config)
    reasoned = Counter[str]()
    for piece in pieces:
        answers = without_reasoning(piece, reasoned)
        yield _with(answers, "model", [name] * len(answers)) if name else answers
    tell_reasoning(reasoned, location, run)


def without_reasoning(answers: pa.Table, counts: Counter[str]) -> pa.Table:
    """Reasoning moves from `predicted` to its own column. A reply that holds nothing else is a failed request."""
    columns = answers.select(["predicted", "reasoning", "status", "detail"]).to_pydict()
    split = [split_reasoning(text or "") for text in columns["predicted"]]
    counts += count_reasoning(split)
    for at, parts in enumerate(split):
        if parts.reasoning is not None:
            columns["predicted"][at], columns["reasoning"][at] = parts
        if columns["reasoning"][at] and columns["status"][at] == "ok" and not parts.answer.strip():
            columns["predicted"][at], columns["status"][at], columns["detail"][at] = None, "failed", SPENT_ON_REASONING
    for name, values in columns.items():
        answers = _with(answers, name, values)
    return answers


def _listed(
    session: Session, run: Run, location: str, aliases: Mapping[str, list[str]], config: FactsGradeConfig
) -> Iterator[pa.Table]:
    listing, model = list_inputs(session, [location], "answers"), file_stem(location.removeprefix(TABLE_PREFIX))
    run.inputs[location] = listing.fingerprint()
    paths = [file.path for file in listing.files if not original.is_score_file(file.path)]
    empty, faults = [], Faults(config.skip_bad_records)

    def rows_in(path: str) -> Iterator[Values]:
        parse, number = partial(_parsed, {"model": model} | original.named_by(path), aliases), 0
        encoding = UTF8 if original.is_exported(session, path) else config.encoding_of_passages
        for number, row in enumerate(_fields(config).read_file(session, path, encoding, parse, faults), 1):
            yield row if row["id"] else row | {"id": f"{file_stem(path)}:{number}"}
        if not number:
            empty.append(path)

    rows = chain.from_iterable(map(rows_in, paths))
    while piece := list(islice(rows, spill.PIECE_ROWS)):
        yield pa.Table.from_pylist(piece, ANSWERS)
    for table in listing.tables:
        frame = frame_answers(open_table(session.get(), table), model, _fields(config))
        yield from (piece.cast(ANSWERS) for piece in pieces_of(frame))
    if len(empty) == len(paths) and not listing.tables:
        return
    if empty:
        run.skip({"empty_files": len(empty)}, "Files hold no answer", f"The scores lack {some(empty)}.")
    run.skip(faults.counts, f"Bad rows of {location} were skipped", "The scores do not count them.")


def _parsed(defaults: Mapping[str, str], aliases: Mapping[str, list[str]], values: Values) -> Values:
    given = {**defaults, **{name: value for name, value in values.items() if value not in (None, "")}}
    if "ground_truth" in given:
        given = original.as_row(given, aliases)
    row: Values = {name: optional_text(given.get(name), name) for name in ("answer_type", "reasoning", *_TEXTS)}
    row["id"] = row_id(given.get("id"))
    row |= {name: texts(given.get(name), name) for name in _LISTS}
    for name, default in (("context", "none"), ("generator", UNSPECIFIED), ("relation", UNSPECIFIED), ("question", "")):
        row[name] = row[name] or default
    if "answer_type" not in values and not row["answer_type"]:
        row["answer_type"] = "multi_choices" if row["choices"] else "single_answer"
    predicted = values.get("predicted")
    row["predicted"] = predicted if isinstance(predicted, str) else optional_text(predicted, "predicted")
    if predicted is None or given.get("status") == "failed" or str(given.get("status_code", 0)) not in ("0", "0.0"):
        row |= {"status": "failed", "detail": row["predicted"], "predicted": None}
    else:
        row["status"] = given["status"] if given.get("status") in ("refused", "blocked") else "ok"
    logprobs = items(given.get("logprobs"))
    row["logprobs"] = logprobs if logprobs and all(isinstance(value, float) for value in logprobs) else None
    return _checked(row)


def _checked(row: Values) -> Values:
    if (type := plain(row["answer_type"] or "")) not in TYPES:
        raise BadInput(f"the answer_type is {row['answer_type']!r}", remedy=f"Use one of {', '.join(TYPES)}.")
    if not row["answers"]:
        raise BadInput("the row has no answers", remedy="List the true answers under answers, or give --answer-column.")
    if type == "binary_answer":
        if len(row["answers"]) > 1 or (truth := VERDICT_WORDS.get(row["answers"][0].lower())) is None:
            raise BadInput(
                f"the answers of a true/false question are {row['answers']}", remedy="Give correct or incorrect."
            )
        return row | {"answer_type": type, "answers": ["correct" if truth else "incorrect"]}
    if type == "multi_choices":
        lettered = dict(zip(ascii_uppercase, row["choices"], strict=False))
        row["answers"] = [own if own in row["choices"] else lettered.get(own, own) for own in row["answers"]]
    if type == "multi_choices" and set(map(key_of, row["choices"])).isdisjoint(map(key_of, row["answers"])):
        cause = f"the answer {row['answers'][0]!r} is not among the choices {row['choices']}"
        raise BadInput(cause, remedy="List all choices under choices, in the order shown to the model.")
    return row | {"answer_type": type, "objects": row["objects"] or row["answers"]}
