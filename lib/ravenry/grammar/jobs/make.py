"""`ravenry grammar make`: a suite of minimal pairs."""

from __future__ import annotations

from collections import Counter
from functools import partial
from typing import Any

from ravenry.contract.result import Output, find_step
from ravenry.contract.runner import Job
from ravenry.grammar import tables
from ravenry.grammar.config import MakeOptions
from ravenry.grammar.method.balance import Balance
from ravenry.grammar.method.filling import make_paradigm, missing_words
from ravenry.grammar.method.lexicon import Lexicon
from ravenry.grammar.method.patterns import needs_of
from ravenry.grammar.reading.definitions import load_definitions
from ravenry.grammar.reading.pairs import SIDE_SUFFIX, Pair, side_text, zorro_text
from ravenry.grammar.reading.vocabulary import VOCABULARY_FILE, read_vocabulary
from ravenry.grammar.reading.word_files import WordFiles, read_word_files
from ravenry.report.numbers import number, some
from ravenry.report.terminal import print_table
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run
from ravenry.runtime.results import Draft
from ravenry.runtime.session import Session


def make(job: Job, options: MakeOptions) -> Output:
    lexicon = open_lexicon(job.session, options, job.run)
    with job.run.step("Filling the templates"):
        suite = fill_suite(lexicon, options, job.run)
    summary = {name: _count_pairs(pairs) for name, pairs in suite.items()}
    rows = [pair._asdict() for pairs in suite.values() for pair in pairs]
    return Output(
        {"suite": {"pairs": len(rows), "paradigms": summary}},
        {tables.SUITE: rows, tables.CHOICES: lexicon.choices(needs_of(lexicon.definitions))},
        job.page("make.html", suite=suite, summary=summary, paradigms=lexicon.definitions.paradigms),
        partial(_print_summary, summary),
        details=tables.VERSION,
        files=partial(_write_zorro_files, suite),
    )


def _write_zorro_files(suite: dict[str, list[Pair]], draft: Draft) -> None:
    for name, pairs in suite.items():
        draft.write_text(f"{name}.txt", zorro_text(pairs))
        draft.write_text(f"{name}{SIDE_SUFFIX}", side_text(pairs))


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


def _print_summary(summary: dict[str, Any]) -> None:
    rows = [[name, number(own["pairs"]), number(len(own["templates"]))] for name, own in summary.items()]
    print_table(("Paradigm", "Pairs", "Templates"), rows)
