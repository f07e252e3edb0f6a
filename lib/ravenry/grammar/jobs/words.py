"""`ravenry grammar words`: the legal words of a vocabulary, and their counterbalanced samples."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ravenry.contract.released_results import DictResult
from ravenry.grammar import tables
from ravenry.grammar.config import GrammarWordsConfig
from ravenry.grammar.method.balance import Balance
from ravenry.grammar.method.legal import Decision, decide, review_candidates
from ravenry.grammar.method.lexicon import Lexicon
from ravenry.grammar.method.patterns import needs_of
from ravenry.grammar.pipeline.review import Ask, Review
from ravenry.grammar.reading.definitions import load_definitions
from ravenry.grammar.reading.vocabulary import VOCABULARY_FILE, read_vocabulary
from ravenry.grammar.reading.word_files import LEGAL_TAGS, WordFiles, read_word_files
from ravenry.report.lists import some
from ravenry.report.numbers import number
from ravenry.report.page import render_page, write_report
from ravenry.report.terminal import errors, harmless_text, print_report, print_table
from ravenry.runtime.errors import InputError
from ravenry.runtime.lock import run_lock
from ravenry.runtime.record import Run
from ravenry.runtime.results import ResultFolder
from ravenry.runtime.session import Session

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_ZORRO_CORPORA = ["aochildes", "wikipedia1"]


def run_grammar_words(config: GrammarWordsConfig, spark: SparkSession | None = None, ask: Ask = input) -> DictResult:
    """Run `ravenry grammar words`. The result is also a dict of its summary. Local Parquet needs no Spark.

    Args:
        config: The command's flags, with underscores for hyphens.
        spark: The session to use; None for the active one, or a new local one.
        ask: Puts a review's question to a person, and returns the answer.

    Example:
        config = ravenry.GrammarWordsConfig(vocab="out/vocab", out="out/words")
        ravenry.run_grammar_words(config, spark).summary
    """
    run, session = Run("grammar words", config, ("inflect",)), Session(spark, config.spark_conf, brief=True)
    folder = ResultFolder(session, config.out, run.job, config.format, config.paradigms)
    encoding = config.encoding_of_passages
    definitions = load_definitions(session, config.paradigms, config.only, encoding)
    needs, vocabulary = needs_of(definitions), read_vocabulary(session, config.vocab, encoding, run)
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
        summary = {"tags": {tag: _count_decisions(tag, decisions) for tag in LEGAL_TAGS}, "choices": choices}
        with folder.writing(run) as draft:
            for name, text in (*files.as_text(), (VOCABULARY_FILE, vocabulary.to_csv())):
                draft.write_text(name, text)
            draft.write_table("decisions", tables.table_of(map(Decision._asdict, decisions), tables.DECISIONS))
            draft.write_table("choices", tables.table_of(choices, tables.CHOICES))
            draft.write_summary({"words": summary}, **tables.VERSION)
            page = render_page("ravenry.grammar", "words.html", run, summary=summary, balance=balance)
            write_report(draft, page)
    return DictResult(session, folder.location, summary)


def _balance(config: GrammarWordsConfig, known: list[str]) -> Balance | None:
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


def _count_decisions(tag: str, decisions: list[Decision]) -> dict[str, Any]:
    own = [one for one in decisions if one.tag == tag]
    by = Counter(one.decided_by for one in own)
    return {"words": len(own), "legal": sum(one.is_legal for one in own), "decided_by": dict(sorted(by.items()))}


def run_in_terminal(config: GrammarWordsConfig) -> DictResult:
    """A review's questions go to standard error."""
    return run_grammar_words(config, ask=lambda question: errors.input(harmless_text(question)))


def print_summary(result: DictResult, config: GrammarWordsConfig) -> None:
    tags = result["tags"]
    rows = [[tag, number(own["legal"]), number(own["decided_by"].get("review", 0))] for tag, own in tags.items()]
    print_table(("Tag", "Legal words", "Reviewed"), rows)
    print_report(config.out)
