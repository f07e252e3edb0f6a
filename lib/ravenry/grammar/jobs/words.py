"""`ravenry grammar words`: the legal words of a vocabulary, and their counterbalanced samples."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from functools import partial
from typing import Any

from ravenry.contract.result import Output
from ravenry.contract.runner import Job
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
from ravenry.report.numbers import number, some
from ravenry.report.terminal import errors, harmless_text, print_table
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run
from ravenry.runtime.results import Draft

_ZORRO_CORPORA = ["aochildes", "wikipedia1"]


def words(job: Job, config: GrammarWordsConfig) -> Output:
    """A review's questions go to standard error."""
    return choose_words(job, config, lambda question: errors.input(harmless_text(question)))


def choose_words(job: Job, config: GrammarWordsConfig, ask: Ask) -> Output:
    session, run = job.session, job.run
    encoding = config.encoding_of_passages
    definitions = load_definitions(session, config.paradigms, config.only, encoding)
    needs, vocabulary = needs_of(definitions), read_vocabulary(session, config.vocab, encoding, run)
    given = read_word_files(session, config.legal, encoding, run) if config.legal else WordFiles()
    balance = _balance(config, vocabulary.corpora)
    run.inputs["balance"] = balance and balance._asdict()
    review = Review(session, job.lock() or config.out)
    if config.review:
        review.ask_about(review_candidates(vocabulary, given, definitions), ask)
    with run.step("Choosing words"):
        decisions = list(decide(vocabulary, given, review.decisions, config))
        legal = {tag: {one.word: one.is_legal for one in decisions if one.tag == tag} for tag in LEGAL_TAGS}
        files = replace(given, legal=legal)
        choices = Lexicon(definitions, files, vocabulary, balance).choices(needs)
    _warn(choices, run)
    summary: dict[str, Any] = {
        "tags": {tag: _count_decisions(tag, decisions) for tag in LEGAL_TAGS},
        "choices": choices,
    }

    def write_word_files(draft: Draft) -> None:
        for name, text in (*files.as_text(), (VOCABULARY_FILE, vocabulary.to_csv())):
            draft.write_text(name, text)

    return Output(
        {"words": summary},
        {tables.DECISIONS: [one._asdict() for one in decisions], tables.CHOICES: choices},
        job.page("words.html", summary=summary, balance=balance),
        partial(_print_summary, summary["tags"]),
        details=tables.VERSION,
        files=write_word_files,
    )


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


def _print_summary(tags: dict[str, Any]) -> None:
    rows = [[tag, number(own["legal"]), number(own["decided_by"].get("review", 0))] for tag, own in tags.items()]
    print_table(("Tag", "Legal words", "Reviewed"), rows)
