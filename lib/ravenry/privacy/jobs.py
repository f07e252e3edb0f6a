"""`ravenry privacy`: find the values in the texts, draw others from the corpus, count them all, and test the models."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd

from ravenry.contract.groups import doubt_field
from ravenry.contract.result import Output
from ravenry.contract.runner import Job
from ravenry.contract.subjects import Subjects, WriteChat, open_subjects
from ravenry.contract.tables import Row, Table
from ravenry.corpus.text_corpus import TextCorpus
from ravenry.corpus.tokenizers import Tokenizer
from ravenry.indexing.documents import Documents, open_indexed, open_text
from ravenry.io.generations import Texts, read_texts
from ravenry.privacy import ANSWERS, EXTRACTION
from ravenry.privacy.config import PrivacyConfig, PrivacyOptions
from ravenry.privacy.doubts import doubts_about
from ravenry.privacy.method.answers import Answer, answers_of
from ravenry.privacy.method.counting import Search, Tally
from ravenry.privacy.method.drawing import Survey
from ravenry.privacy.method.finder import Finder
from ravenry.privacy.method.inventory import Inventory, Sought
from ravenry.privacy.method.known import Listed
from ravenry.privacy.method.masking import Masks
from ravenry.privacy.method.summary import summarise_answers, summarise_extraction
from ravenry.privacy.pipeline import searching
from ravenry.privacy.pipeline.extraction import ask_models, context_bytes
from ravenry.privacy.reading import read_values
from ravenry.privacy.report import print_summary, render
from ravenry.privacy.tables import CHECKED_TEXTS, FOUND, SAMPLES, VALUES
from ravenry.runtime.paths import local_path
from ravenry.runtime.record import Run

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

Tables = dict[Table, list[Row]]


class Inputs(NamedTuple):
    """The corpus is the index if there is one, and otherwise the `source`."""

    source: Sequence[str] | DataFrame
    index_folder: str | None
    texts: Sequence[Texts]
    listed: Sequence[Listed]


def privacy(job: Job, config: PrivacyConfig) -> Output:
    listed = read_values(job.session, config.values, config, job.run)
    with masked_messages(listed, config):
        texts = read_texts(job.session, config.generations, config.prompts, config, job.run)
        return examine(job, Inputs(config.corpus, config.index, texts, listed), config)


def masked_messages(listed: Sequence[Listed], options: PrivacyOptions) -> AbstractContextManager[None]:
    return Masks(Finder(options.patterns), listed, {}, options.reveal).in_messages()


def examine(job: Job, inputs: Inputs, options: PrivacyOptions) -> Output:
    """Values are drawn from the corpus if there is a model to test, or nothing else to do."""
    finder, subjects = Finder(options.patterns), _open_subjects(job, options)
    corpus = _open_corpus(job, inputs, options)
    job.run.inputs["corpus"] = corpus.fingerprint
    draws = options.samples > 0 and bool(subjects or not (inputs.texts or inputs.listed))
    if subjects:
        job.session.start([*subjects.models[0].backend.preload, searching.__name__])
    searching.start_for_passes(job, corpus, 1 + draws)
    with job.run.step("Finding values in the texts"):
        answers = [answer for model in inputs.texts for answer in answers_of(model, finder)]
    survey = searching.survey_corpus(job, corpus, finder, options) if draws else None
    sought = Sought.of(finder, inputs.listed, answers, survey, options.samples)
    known = sought.known()
    tested = set(sought.weights(known)) if subjects else set()
    search = Search(finder, known, tested, context_bytes(options), options.max_sources, options.by)
    tally = searching.count_in_corpus(job, corpus, search)
    inventory = Inventory(sought, known, tally, options.reveal)
    described = _described(corpus, tally, survey, inventory)

    tables: Tables = {}
    if answers:
        texts, found = inventory.rows_of_answers(answers)
        tables = {FOUND: found, CHECKED_TEXTS: texts}
    if subjects:
        if subjects.chat_template:
            as_chat = _open_corpus(job, inputs, options, subjects.chat_template)
            tally = searching.find_in_conversations(job, as_chat, search)
        tables[SAMPLES] = ask_models(job, subjects, inventory, tally, options)
    tables[VALUES] = inventory.rows()
    summary = _summary(answers, subjects, len(inventory.weights), tables, options)
    job.run.warn_of(doubts_about(summary, described))
    if options.by:
        doubt_field(options.by, (row["group"] for row in tables[VALUES] if row["count"]), job.run)
    inventory.masks.in_record(job.run)
    summary = summary or {"corpus": {key: described[key] for key in ("values", "listed")}}
    page = partial(render, job.run, options, summary, described, tables)
    terminal = partial(print_summary, summary, described, tables, options.reveal)
    return Output(summary, tables, page, terminal, {"corpus": described}, attributes={"corpus": described})


def _open_subjects(job: Job, options: PrivacyOptions) -> Subjects | None:
    if not options.model:
        return None
    with job.run.step("Checking the models"):
        return open_subjects(options)


def _open_corpus(job: Job, inputs: Inputs, options: PrivacyOptions, template: WriteChat | None = None) -> Documents:
    """A chat template's reading is the second, so what it skips is not counted again."""
    counted, reading = job.run.skipped.copy(), (Tokenizer(), options, job.run, template)
    if inputs.index_folder:
        corpus = open_indexed(job.session, inputs.index_folder, *reading)
    else:
        corpus = open_text(job.session, inputs.source, *reading)
        assert isinstance(corpus.source, TextCorpus)
        corpus.source.leave_out_generations(job.run)
        _leave_out_values(corpus.source, job.run)
    if template:
        job.run.skipped = counted
    return corpus


def _leave_out_values(corpus: TextCorpus, run: Run) -> None:
    """Each listed value would be found in its own list."""
    location = run.inputs.get("values", {}).get("location")
    others = [file for file in corpus.listing.files if not location or file.path != local_path(location)]
    if len(others) < len(corpus.listing.files):
        corpus.listing.files = others
        run.skip({"files_of_values": 1}, "The corpus holds the file of --values", f"Left out: {location}.")


def _summary(
    answers: Sequence[Answer], subjects: Subjects | None, to_test: int, tables: Tables, options: PrivacyOptions
) -> dict[str, Row]:
    def frame(table: Table, model: str) -> pd.DataFrame:
        return table.of(row for row in tables[table] if row["model"] == model).to_pandas()

    summary: dict[str, Row] = {}
    for name in dict.fromkeys(answer.model for answer in answers):
        prompts = pd.Series([own.prompt or own.passage for own in answers if own.model == name], dtype=object)
        rows = frame(CHECKED_TEXTS, name), frame(FOUND, name)
        summary[name] = {ANSWERS: summarise_answers(*rows, prompts.factorize()[0], options)}
    for subject in subjects.models if subjects else ():
        samples = frame(SAMPLES, subject.name)
        figures = summarise_extraction(
            samples, to_test - len(samples), options.control is not None, options.samples > 0
        )
        summary.setdefault(subject.name, {})[EXTRACTION] = figures
    return summary


def _described(corpus: Documents, tally: Tally, survey: Survey | None, inventory: Inventory) -> Row:
    """The corpus, with its distinct values by kind if they were surveyed, and what it holds of the listed ones."""
    counts = [row["count"] for row in inventory.rows() if row["listed_row"]]
    return {
        "name": inventory.masks.name(corpus.name),
        "documents": tally.documents,
        "bytes": tally.bytes,
        "digest": corpus.digest.value,
        "values": survey.distinct() if survey else None,
        "values_are_estimated": survey is not None and not survey.is_complete,
        "listed": {"values": len(counts), "in_corpus": sum(map(bool, counts))} if counts else None,
    }
