"""`ravenry grammar words`: the legal words of a vocabulary, and their counterbalanced samples."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ravenry.grammar import tables
from ravenry.grammar.config import WordsConfig
from ravenry.grammar.suite.balance import Balance
from ravenry.grammar.suite.definitions import load_definitions
from ravenry.grammar.suite.lexicon import Lexicon
from ravenry.grammar.suite.patterns import needs_of
from ravenry.grammar.vocab import table
from ravenry.grammar.vocab.legal import Decision, decide, review_candidates
from ravenry.grammar.vocab.review import Ask, Review
from ravenry.grammar.vocab.word_files import LEGAL_TAGS, WordFiles, read_word_files
from ravenry.report.lists import some
from ravenry.report.page import render_page
from ravenry.runtime.errors import InputError
from ravenry.runtime.lock import run_lock
from ravenry.runtime.record import Run
from ravenry.runtime.results import ResultFolder
from ravenry.runtime.session import Session

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_ZORRO_CORPORA = ["aochildes", "wikipedia1"]


def run_grammar_words(config: WordsConfig, spark: SparkSession | None = None, ask: Ask = input) -> dict[str, Any]:
    """Run the job, and return its summary. `ask` puts a review's questions. Local Parquet needs no Spark."""
    run, session = Run("grammar words", config, ("inflect",)), Session(spark, config.spark_conf, brief=True)
    folder = ResultFolder(session, config.out, run.job, config.format, config.paradigms)
    encoding = config.encoding_of_passages
    definitions = load_definitions(session, config.paradigms, config.only, encoding)
    needs, vocabulary = needs_of(definitions), table.read_vocabulary(session, config.vocab, encoding, run)
    given = read_word_files(session, config.legal, encoding, run) if config.legal else WordFiles()
    balance = _balance(config, vocabulary.corpora)
    run.inputs["balance"] = balance and balance._asdict()
    with run_lock(session, folder.location):
        review = Review(session, folder.location)
        if config.review:
            review.ask_about(review_candidates(vocabulary, given, definitions), ask)
        with run.step("Choosing words"):
            decisions = list(decide(vocabulary, given, review.decisions, config))
            legal = {tag: {one.word: one.is_legal for one in decisions if one.tag == tag} for tag in LEGAL_TAGS}
            files = replace(given, legal=legal)
            choices = Lexicon(definitions, files, vocabulary, balance).choices(needs)
        _warn(choices, run)
        summary = {"tags": {tag: _counted(tag, decisions) for tag in LEGAL_TAGS}, "choices": choices}
        with folder.writing(run) as draft:
            for name, text in (*files.as_text(), (table.FILE, vocabulary.to_csv())):
                draft.write_text(name, text)
            draft.write_table("decisions", tables.table_of(map(Decision._asdict, decisions), tables.DECISIONS))
            draft.write_table("choices", tables.table_of(choices, tables.CHOICES))
            draft.write_summary({"words": summary}, **tables.VERSION)
            page = render_page("ravenry.grammar", "words.html", run, summary=summary, balance=balance)
            draft.write_text("report.html", page)
    return summary


def _balance(config: WordsConfig, known: list[str]) -> Balance | None:
    named = config.balance
    if absent := [name for name in named if name not in known]:
        raise InputError(f"--balance {absent[0]} is none of the vocabulary's corpora: {', '.join(known)}.")
    if named and (len(named) == 1 or not config.counterbalance):
        raise InputError("--balance needs at least two corpora, and cannot go with --no-counterbalance.")
    zorros = sorted((name for name in known if name.lower() in _ZORRO_CORPORA), key=str.lower)
    corpora = named or (zorros if len(zorros) == len(_ZORRO_CORPORA) else known)
    return Balance(corpora, config.tolerance, config.seed) if config.counterbalance and len(corpora) > 1 else None


def _warn(choices: list[dict[str, Any]], run: Run) -> None:
    named = [(f"{row['word_class']} ({', '.join(row['forms'])})", row) for row in choices]
    if empty := [name for name, row in named if not row["words"]]:
        run.warn(f"No word is left for {some(empty)}, so the templates that need one cannot be filled.")
    if uneven := [f"{name} by {row['gap']:,}" for name, row in named if not row["balanced"]]:
        run.warn(f"Some fixed lists are too short to balance. Their closest samples differ: {some(uneven)}.")


def _counted(tag: str, decisions: list[Decision]) -> dict[str, Any]:
    own = [one for one in decisions if one.tag == tag]
    by = Counter(one.decided_by for one in own)
    return {"words": len(own), "legal": sum(one.is_legal for one in own), "decided_by": dict(sorted(by.items()))}
