"""`ravenry prompts`: prompts and a human baseline from held-out text."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pyarrow as pa

from ravenry.corpus.detokenize import check_detokenizer
from ravenry.io.columns import Wanted
from ravenry.io.listing import list_inputs
from ravenry.io.names import suffixes
from ravenry.io.passages import Rows, read_rows
from ravenry.io.sources import Source, location_of, read_source, tell_counts
from ravenry.io.splits import SplitChoice
from ravenry.novelty.workflow.config import PromptsConfig, PromptsOptions
from ravenry.novelty.workflow.drawing import Document, Drawn, draw, one_line, token_ends
from ravenry.novelty.workflow.outcome import Outcome
from ravenry.runtime.config import load_settings
from ravenry.runtime.frames import as_frame
from ravenry.runtime.record import Run
from ravenry.runtime.results import ResultFolder
from ravenry.runtime.session import Session

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession


def run_prompts(config: PromptsConfig, spark: SparkSession | None = None) -> Outcome:
    """Run the job. Spark starts only for a table, a remote path or Delta."""
    run, session = Run("prompts", config), Session(spark, config.spark_conf, brief=True)
    folder = ResultFolder(session, config.out, run.job, config.format, [config.source])
    outcome = _drawn(session, run, config.source, config)
    files = {
        name: [one_line(text, config.eos) + "\n" for text in outcome.table[column].to_pylist()]
        for name, column in (("prompts.txt", "prompt"), ("continuations.txt", "text"))
    }
    outcome.write(folder, files)
    return outcome


def draw_prompts(spark: SparkSession | None, held_out: Source, **settings: Any) -> DataFrame:
    """A row per prompt, with the human continuation as `text`.

    `held_out` is a DataFrame or a list with a document per row, or a location. `settings` are the flags of
    `ravenry prompts`, such as `count=100`.
    """
    options, session = load_settings(PromptsOptions, settings), Session(spark, brief=True)
    table = _drawn(session, Run("prompts", options), held_out, options).table
    return as_frame(session.get(), table)


def _drawn(session: Session, run: Run, source: Source, options: PromptsOptions) -> Outcome:
    if options.detokenize:
        check_detokenizer()
    ends_of = token_ends(options.tokenizer)
    documents = _documents(session, source, options, run)
    texts = Rows([document.text for document in documents])
    run.inputs["source"] = {"location": location_of(source), **texts.fingerprint()}
    with run.step("Drawing prompts"):
        drawn, places = draw(documents, ends_of, options)
    columns = dict(zip(Drawn._fields, zip(*drawn, strict=True), strict=True))
    columns["id"] = pa.array(columns["id"], pa.string())
    summary = {"passages": len(drawn), "starting_points": places, "documents": len(documents)}
    return Outcome(run, pa.table({"passage": range(len(drawn)), **columns}), {"human": summary})


def _documents(session: Session, source: Source, options: PromptsOptions, run: Run) -> list[Document]:
    """A text file is one document, and so is a record, as in a corpus."""
    wanted, location = Wanted(text=options.text_column, chat="document"), location_of(source)
    format, encoding = options.source_format, options.encoding_of_corpus
    held_out = SplitChoice(options.split, held_out=True)
    listing = list_inputs(session, [location], "held-out text", held_out) if location else None
    if listing is None or listing.tables:
        return _records(read_source(session, source, "documents", wanted, format, encoding), "")
    listing.tell(run, "held-out text")
    documents = []
    for path in (file.path for file in listing.files):
        rows = read_rows(session, path, "held-out text", wanted, format, "--source-format", encoding)
        tell_counts(rows, path, run)
        if (format or suffixes(path)[0] or "text") == "text" and not options.line_documents:
            documents.append(Document(path, "\n".join(rows.texts), False))
        else:
            documents += _records(rows, f"{path}:")
    return documents


def _records(rows: Rows, file: str) -> list[Document]:
    ids = rows.ids or [None] * len(rows.texts)
    return [
        Document(f"{file}{row}", text, True, id) for row, (text, id) in enumerate(zip(rows.texts, ids, strict=True))
    ]
