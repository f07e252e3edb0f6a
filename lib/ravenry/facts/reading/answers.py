"""The answers to grade: results of `facts answer`, tables of answers, and the original's files."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

import pyarrow as pa

from ravenry.facts.config import TYPES, FactsGradeConfig
from ravenry.facts.jobs.answer import ANSWER_JOB
from ravenry.facts.method.grading.true_false import VERDICT_WORDS
from ravenry.facts.method.words import key_of
from ravenry.facts.originals import reading as original
from ravenry.facts.reading.graph import open_graph
from ravenry.facts.reading.records import Fields, Values, optional_text, read_file, read_frame, row_id, texts
from ravenry.facts.tables import ANSWERS, Stored
from ravenry.io.blocks import BadInput, Faults
from ravenry.io.cells import items
from ravenry.io.columns import plain
from ravenry.io.config import UTF8
from ravenry.io.listing import TABLE_PREFIX, list_inputs
from ravenry.io.passages import file_stem, split_name
from ravenry.io.reasoning import split_logged
from ravenry.io.spark_tables import open_table
from ravenry.models.interface import SPENT_ON_REASONING
from ravenry.report.lists import some
from ravenry.runtime.errors import InputError
from ravenry.runtime.frames import collected
from ravenry.runtime.record import Run
from ravenry.runtime.rows import rows_of
from ravenry.runtime.session import Session

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

UNSPECIFIED = "unspecified"
_TEXTS = ("model", "context", "generator", "relation", "question", "subject_id", "subject", "false_object", "statement")
_LISTS = ("choices", "answers", "aliases", "object_ids", "objects", "triple_ids")
_FIELDS = Fields(
    {"anchor": ("answer_type", "question_type", "question_id"), "predicted": ("predicted", "prediction")},
    {
        "id": ("id", "question_id", "qid", "uuid", "_id"),
        "answer_type": ("answer_type", "question_type"),
        "reasoning": ("reasoning", "reasoning_content"),
        **{
            name: (name,)
            for name in (*_TEXTS, *_LISTS, "ground_truth", "lm_input", "status", "status_code", "logprobs")
        },
    },
)
_KEY = ["model", "context", "generator", "id"]


def read_answers(session: Session, run: Run, config: FactsGradeConfig) -> pa.Table:
    """`ANSWERS` from all the sources, numbered in the order given."""
    aliases = _aliases(session, run, config)
    with run.step("Reading the answers"):
        tables = [_source(session, run, item, aliases, config) for item in config.answers]
    distinct = [table.group_by(_KEY).aggregate([]) for table in tables]
    shared = (
        pa.concat_tables(distinct).group_by(_KEY).aggregate([([], "count_all")]).sort_by([("count_all", "descending")])
    )
    if (first := shared[:1].to_pylist()[0])["count_all"] > 1:
        raise InputError(
            f"More than one of --answers holds the answer of {first['model']} to {first['id']}. "
            "Give each once, or tell them apart as MODEL=PATH."
        )
    if repeats := sum(map(len, tables)) - len(shared):
        run.warn(f"{repeats:,} of the answers repeat the id of an earlier one. Each is graded and counted.")
    return _numbered(pa.concat_tables(tables))


def frame_answers(frame: DataFrame, model: str) -> pa.Table:
    """A table of answers as `ANSWERS`, in order of id. Rows without one are numbered in the order of their texts."""
    rows = read_frame(frame, model, _FIELDS, partial(_parsed, {"model": model}, {}))
    if not rows:
        raise InputError(f"The table {model} holds no answer.")
    order = [(name, "ascending") for name in (*_KEY, "question", "predicted")]
    table = pa.Table.from_pylist(rows, ANSWERS).sort_by(order)
    ids = [id or f"{model}:{number}" for number, id in enumerate(table["id"].to_pylist(), 1)]
    return _numbered(_with(table, "id", ids))


def _numbered(table: pa.Table) -> pa.Table:
    return _with(table, "position", range(len(table)))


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
) -> pa.Table:
    name, location = split_name(item)
    if not location.startswith(TABLE_PREFIX) and (stored := Stored.find(session, location, ANSWER_JOB)):
        stored.note_in(run)
        table = stored.arrow("answers", ANSWERS).sort_by("position")
    else:
        table = _listed(session, run, location, aliases, config)
    table = without_reasoning(table, location, run)
    return _with(table, "model", [name] * len(table)) if name else table


def without_reasoning(answers: pa.Table, location: str, run: Run) -> pa.Table:
    """Reasoning moves from `predicted` to its own column. A reply that holds nothing else is a failed request."""
    split = split_logged((text or "" for text in answers["predicted"].to_pylist()), location, run)
    columns = answers.select(["predicted", "reasoning", "status", "detail"]).to_pydict()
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
) -> pa.Table:
    listing, model = list_inputs(session, [location], "answers"), file_stem(location.removeprefix(TABLE_PREFIX))
    run.inputs[location] = listing.fingerprint()
    rows, empty, faults = [], [], Faults(config.skip_bad_records)
    for path in (file.path for file in listing.files if not original.is_score_file(file.path)):
        parse = partial(_parsed, {"model": model} | original.named_by(path), aliases)
        encoding = UTF8 if original.is_exported(session, path) else config.encoding_of_passages
        own = list(read_file(session, path, encoding, _FIELDS, parse, faults))
        rows += [row | {"id": row["id"] or f"{file_stem(path)}:{number}"} for number, row in enumerate(own, 1)]
        empty += [path] * (not own)
    tables = [frame_answers(open_table(session.get(), table), model) for table in listing.tables]
    if not rows and not tables:
        raise InputError(f"{location} holds no answer.")
    if empty:
        run.skip({"empty_files": len(empty)}, "Files hold no answer", f"The scores lack {some(empty)}.")
    run.skip(faults.counts, f"Bad rows of {location} were skipped", "The scores do not count them.")
    return pa.concat_tables([pa.Table.from_pylist(rows, ANSWERS), *tables])


def _parsed(defaults: Mapping[str, str], aliases: Mapping[str, list[str]], values: Values) -> Values:
    given = {**defaults, **{name: value for name, value in values.items() if value not in (None, "")}}
    if "ground_truth" in given:
        given = original.as_row(given, aliases)
    row: Values = {name: optional_text(given.get(name), name) for name in ("answer_type", "reasoning", *_TEXTS)}
    row["id"] = row_id(given.get("id"))
    row |= {name: texts(given.get(name), name) for name in _LISTS}
    for name, default in (("context", "none"), ("generator", UNSPECIFIED), ("relation", UNSPECIFIED), ("question", "")):
        row[name] = row[name] or default
    predicted = values.get("predicted")
    row["predicted"] = predicted if isinstance(predicted, str) else optional_text(predicted, "predicted")
    if predicted is None or given.get("status") == "failed" or str(given.get("status_code", 0)) not in ("0", "0.0"):
        row |= {"status": "failed", "detail": row["predicted"], "predicted": None}
    else:
        row["status"] = "refused" if given.get("status") == "refused" else "ok"
    logprobs = items(given.get("logprobs"))
    row["logprobs"] = logprobs if logprobs and all(isinstance(value, float) for value in logprobs) else None
    return _checked(row)


def _checked(row: Values) -> Values:
    if (type := plain(row["answer_type"] or "")) not in TYPES:
        raise BadInput(f"the answer_type is {row['answer_type']!r}", remedy=f"Use one of {', '.join(TYPES)}.")
    if not row["answers"]:
        raise BadInput("the row has no answers", remedy="List the true answers under answers.")
    if type == "binary_answer":
        if len(row["answers"]) > 1 or (truth := VERDICT_WORDS.get(row["answers"][0].lower())) is None:
            raise BadInput(
                f"the answers of a true/false question are {row['answers']}", remedy="Give correct or incorrect."
            )
        return row | {"answer_type": type, "answers": ["correct" if truth else "incorrect"]}
    if type == "multi_choices" and set(map(key_of, row["choices"])).isdisjoint(map(key_of, row["answers"])):
        cause = f"the answer {row['answers'][0]!r} is not among the choices {row['choices']}"
        raise BadInput(cause, remedy="List all choices under choices, in the order shown to the model.")
    return row | {"answer_type": type, "objects": row["objects"] or row["answers"]}
