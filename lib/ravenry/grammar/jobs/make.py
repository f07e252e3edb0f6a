"""`ravenry grammar make`: a suite of minimal pairs."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from ravenry.contract.released_results import DictResult
from ravenry.grammar import tables
from ravenry.grammar.config import GrammarMakeConfig, MakeOptions
from ravenry.grammar.method.balance import Balance
from ravenry.grammar.method.filling import make_paradigm, missing_words
from ravenry.grammar.method.lexicon import Lexicon
from ravenry.grammar.method.patterns import needs_of
from ravenry.grammar.reading.definitions import load_definitions
from ravenry.grammar.reading.pairs import SIDE_SUFFIX, Pair, side_text, zorro_text
from ravenry.grammar.reading.vocabulary import VOCABULARY_FILE, read_vocabulary
from ravenry.grammar.reading.word_files import WordFiles, read_word_files
from ravenry.report.lists import some
from ravenry.report.numbers import number
from ravenry.report.page import render_page, write_report
from ravenry.report.terminal import print_report, print_table
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run
from ravenry.runtime.results import ResultFolder
from ravenry.runtime.session import Session
from ravenry.runtime.stored_tables import find_step

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

MAKE_JOB = "grammar make"
_PACKAGES = ("inflect",)


def run_grammar_make(config: GrammarMakeConfig, spark: SparkSession | None = None) -> DictResult:
    """Run `ravenry grammar make`. The result is also a dict of each paradigm's counts.

    Local Parquet needs no Spark.

    Args:
        config: The command's flags, with underscores for hyphens.
        spark: The session to use; None for the active one, or a new local one.

    Example:
        config = ravenry.GrammarMakeConfig(pairs=100, out="out/make")
        ravenry.run_grammar_make(config, spark).summary
    """
    run, session = Run(MAKE_JOB, config, _PACKAGES), Session(spark, config.spark_conf, brief=True)
    folder = ResultFolder(session, config.out, run.job, config.format, config.paradigms)
    lexicon = open_lexicon(session, config, run)
    with run.step("Filling the templates"):
        suite = fill_suite(lexicon, config, run)
    summary = {name: _count_pairs(pairs) for name, pairs in suite.items()}
    with folder.writing(run) as draft:
        for name, pairs in suite.items():
            draft.write_text(f"{name}.txt", zorro_text(pairs))
            draft.write_text(f"{name}{SIDE_SUFFIX}", side_text(pairs))
        draft.write_table("pairs", suite_table(suite))
        draft.write_table("choices", tables.table_of(lexicon.choices(needs_of(lexicon.definitions)), tables.CHOICES))
        totals = {"pairs": sum(map(len, suite.values())), "paradigms": summary}
        draft.write_summary({"suite": totals}, **tables.VERSION)
        values = {"suite": suite, "summary": summary, "paradigms": lexicon.definitions.paradigms}
        write_report(draft, render_page("ravenry.grammar", "make.html", run, **values))
    return DictResult(session, folder.location, summary)


def open_lexicon(session: Session, options: MakeOptions, run: Run) -> Lexicon:
    """A result of `grammar words` brings its vocabulary and its counterbalancing, which is drawn again here."""
    encoding = options.encoding_of_passages
    definitions = load_definitions(session, options.paradigms, options.only, encoding)
    files, location, balance = WordFiles(), options.vocab, None
    if options.words:
        files = read_word_files(session, options.words, encoding, run)
        if earlier := find_step(session, options.words, ["grammar words"], tables.FORMAT):
            stored = earlier.record["inputs"].get("balance")
            location, balance = (
                location or f"{options.words.rstrip('/')}/{VOCABULARY_FILE}",
                stored and Balance(**stored),
            )
            run.inputs["balance"] = stored
    vocabulary = read_vocabulary(session, location, encoding, run) if location else None
    if balance and vocabulary and (absent := [name for name in balance.corpora if name not in vocabulary.corpora]):
        raise InputError(f"--words is counterbalanced on {absent[0]}, which --vocab lacks. Leave out --vocab.")
    return Lexicon(definitions, files, vocabulary, balance)


def fill_suite(lexicon: Lexicon, options: MakeOptions, run: Run) -> dict[str, list[Pair]]:
    names = sorted(lexicon.definitions.paradigms)
    suite = {name: make_paradigm(name, lexicon, options.pairs, options.seed) for name in names}
    reasons = {name: missing_words(name, lexicon) for name in names}
    if short := [name for name in names if len(suite[name]) < options.pairs]:
        lines = [
            f"  {name}: {len(suite[name]):,} possible"
            + "".join(f"; the template {template} {reason}" for template, reason in reasons[name].items())
            for name in short
        ]
        fewest = min(len(suite[name]) for name in short)
        raise InputError(
            "\n".join([f"There are too few words for {options.pairs:,} distinct pairs of each paradigm.", *lines, ""])
            + (f"Lower --pairs to {fewest}, allow" if fewest else "Allow")
            + " more words, or choose other paradigms with --only."
        )
    if unused := [f"{template} of {name} {why}" for name in names for template, why in reasons[name].items()]:
        run.skipped["templates"] = len(unused)
        run.warn(f"Templates are left out, wholly or for a feature's value, for lack of words: {some(unused)}.")
    return suite


def _count_pairs(pairs: list[Pair]) -> dict[str, Any]:
    return {
        "pairs": len(pairs),
        "distinct_ungrammatical": len({pair.sentence_bad for pair in pairs}),
        "templates": dict(Counter(pair.template for pair in pairs)),
        "features": {name: dict(Counter(pair.features[name] for pair in pairs)) for name in pairs[0].features},
    }


def suite_table(suite: dict[str, list[Pair]]) -> pa.Table:
    return tables.table_of((pair._asdict() for pairs in suite.values() for pair in pairs), tables.SUITE)


def print_summary(result: DictResult, config: GrammarMakeConfig) -> None:
    rows = [[name, number(own["pairs"]), number(len(own["templates"]))] for name, own in result.items()]
    print_table(("Paradigm", "Pairs", "Templates"), rows)
    print_report(config.out)
