"""`ravenry prompts`: prompts and a human baseline from held-out text."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pyarrow as pa

from ravenry.corpus.detokenize import check_detokenizer
from ravenry.generation.config import PromptsConfig, PromptsOptions
from ravenry.generation.method.drawing import Document, Drawn, draw, token_ends
from ravenry.generation.result import TextsResult
from ravenry.io.columns import Wanted
from ravenry.io.listing import list_inputs
from ravenry.io.names import suffixes
from ravenry.io.passages import Rows, read_rows
from ravenry.io.sources import TextSource, location_of, read_source, tell_counts
from ravenry.io.splits import SplitChoice
from ravenry.report.numbers import counted
from ravenry.report.terminal import print_line, print_report
from ravenry.runtime.record import Run
from ravenry.runtime.results import ResultFolder
from ravenry.runtime.session import Session

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


def run_prompts(config: PromptsConfig, spark: SparkSession | None = None) -> TextsResult:
    """Run `ravenry prompts`. Spark starts only for a table, a remote path or Delta.

    Args:
        config: The command's flags, with underscores for hyphens.
        spark: The session to use; None for the active one, or a new local one.

    Example:
        config = ravenry.PromptsConfig(source="held-out.txt", count=100, out="out/prompts")
        ravenry.run_prompts(config, spark).summary
    """
    run, session = Run("prompts", config), Session(spark, config.spark_conf, brief=True)
    folder = ResultFolder(session, config.out, run.job, config.format, [config.source])
    result = draw_from(session, run, config.source, config)
    result.write_to(folder)
    return result


def draw_from(session: Session, run: Run, source: TextSource, options: PromptsOptions) -> TextsResult:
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
    return TextsResult.of(session, run, pa.table({"passage": range(len(drawn)), **columns}), {"human": summary})


def _documents(session: Session, source: TextSource, options: PromptsOptions, run: Run) -> list[Document]:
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


def print_summary(result: TextsResult, config: PromptsConfig) -> None:
    drawn = result.summary["human"]
    print_line(f"Drew {counted(drawn['passages'], 'prompt')} from {counted(drawn['starting_points'], 'place')}.")
    print_report(config.out)
