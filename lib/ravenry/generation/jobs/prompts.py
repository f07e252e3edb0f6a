"""`ravenry prompts`: prompts and a human baseline from held-out text. `ravenry detokenize` serves it."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from functools import partial

from ravenry.contract.result import Output
from ravenry.contract.runner import Job
from ravenry.corpus.detokenize import check_detokenizer, detokenize
from ravenry.generation.config import DetokenizeConfig, PromptsConfig, PromptsOptions
from ravenry.generation.method import Document, Drawn, draw, one_line, token_ends
from ravenry.generation.tables import DRAWN_PROMPTS, texts_output
from ravenry.io.columns import Wanted
from ravenry.io.listing import list_inputs
from ravenry.io.names import suffixes
from ravenry.io.passages import Rows, read_rows
from ravenry.io.sources import TextSource, location_of, read_source, tell_counts
from ravenry.io.splits import SplitChoice
from ravenry.report.numbers import counted
from ravenry.report.terminal import print_line
from ravenry.runtime.record import Run
from ravenry.runtime.results import Draft
from ravenry.runtime.session import Session


def prompts(job: Job, config: PromptsConfig) -> Output:
    return draw_from(job, config.source, config)


def draw_from(job: Job, source: TextSource, options: PromptsOptions) -> Output:
    run = job.run
    if options.detokenize:
        check_detokenizer()
    ends_of = token_ends(options.tokenizer)
    documents = _documents(job.session, source, options, run)
    texts = Rows([document.text for document in documents])
    run.inputs["source"] = {"location": location_of(source), **texts.fingerprint()}
    with run.step("Drawing prompts"):
        drawn, places = draw(documents, ends_of, options)
    rows = DRAWN_PROMPTS.of({"passage": passage, **one._asdict()} for passage, one in enumerate(drawn))
    summary = {"passages": len(drawn), "starting_points": places, "documents": len(documents)}
    terminal = partial(print_line, f"Drew {counted(len(drawn), 'prompt')} from {counted(places, 'place')}.")
    output = texts_output(job, DRAWN_PROMPTS, rows, {"human": summary}, terminal)
    output.files = partial(_write_lines, drawn, options.eos)
    return output


def _write_lines(drawn: Sequence[Drawn], eos: str | None, draft: Draft) -> None:
    draft.write_text("prompts.txt", (one_line(one.prompt, eos) + "\n" for one in drawn))
    draft.write_text("continuations.txt", (one_line(one.text, eos) + "\n" for one in drawn))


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


def detokenize_file(job: Job, config: DetokenizeConfig) -> Output:
    """It prints one line for each of the file's, so that prompts and generations still pair up."""
    check_detokenizer()
    lines = read_rows(job.session, config.file, "file", Wanted(), "text", encoding=config.encoding_of_corpus).texts
    plain = (f" {config.eos} ".join(detokenize(line, config.eos).split("\n")).strip() + "\n" for line in lines)
    return Output(terminal=partial(sys.stdout.writelines, plain))
