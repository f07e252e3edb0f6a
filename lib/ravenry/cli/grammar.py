"""`ravenry grammar vocab`, `words`, `make` and `score`."""

import os
from typing import Any

import typer

from ravenry.cli.commands import add_command
from ravenry.cli.terminal import errors, plain, print_line, print_table
from ravenry.grammar.config import MakeConfig, ScoreConfig, VocabConfig, WordsConfig
from ravenry.report.numbers import number, percent
from ravenry.runtime.config import JobConfig


def register(app: typer.Typer) -> None:
    grammar = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Build and score grammar minimal pairs.")
    add_command(grammar, "vocab", VocabConfig, vocab)
    add_command(grammar, "words", WordsConfig, words)
    add_command(grammar, "make", MakeConfig, make)
    add_command(grammar, "score", ScoreConfig, score)
    app.add_typer(grammar, name="grammar")


def vocab(config: VocabConfig) -> None:
    """Tag and count a tokenizer's whole words in one or more corpora."""
    from ravenry.grammar.vocab.job import run_grammar_vocab

    summary = run_grammar_vocab(config)
    rows = [[name, number(own["words"]), number(own["in_vocabulary"])] for name, own in summary["corpora"].items()]
    print_table(("Corpus", "Words", "That are entries"), rows)
    print_line(f"{number(summary['usable'])} of {number(summary['entries'])} entries may go into test sentences.")
    _print_report(config)


def words(config: WordsConfig) -> None:
    """Choose a vocabulary's legal words by part of speech, and counterbalance them across its corpora."""
    from ravenry.grammar.vocab.words_job import run_grammar_words

    tags = run_grammar_words(config, ask=lambda question: errors.input(plain(question)))["tags"]
    rows = [[tag, number(own["legal"]), number(own["decided_by"].get("review", 0))] for tag, own in tags.items()]
    print_table(("Tag", "Legal words", "Reviewed"), rows)
    _print_report(config)


def make(config: MakeConfig) -> None:
    """Make a suite of minimal pairs in Zorro's file format. It needs no corpus."""
    from ravenry.grammar.suite.job import run_grammar_make

    rows = [
        [name, number(own["pairs"]), number(len(own["templates"]))] for name, own in run_grammar_make(config).items()
    ]
    print_table(("Paradigm", "Pairs", "Templates"), rows)
    _print_report(config)


def score(config: ScoreConfig) -> None:
    """Measure how often models prefer the grammatical sentence of each pair. A rerun scores only what is missing."""
    from ravenry.grammar.scoring.job import run_grammar_score

    rows = [[name, *_overall(own)] for name, own in run_grammar_score(config).with_baseline.items()]
    print_table(("Model", "Macro: mean\nof paradigms", "95% interval", "Micro: share\nof pairs", "Pairs", "Ties"), rows)
    _print_report(config)


def _overall(figures: dict[str, Any]) -> list[str]:
    interval = " to ".join(percent(bound / 100, "") for bound in figures["overall_interval"])
    macro, micro = (percent(figures[key] / 100) for key in ("macro", "micro"))
    return [macro, interval, micro, number(figures["pairs"]), number(figures["ties"])]


def _print_report(config: JobConfig) -> None:
    print_line(f"Report: {os.path.join(config.out, 'report.html')}")
