"""`ravenry grammar vocab`, `words`, `make` and `score`."""

from typing import Any

import typer

from ravenry.cli.commands import add_command, add_group
from ravenry.cli.terminal import errors, plain, print_line, print_report, print_table
from ravenry.grammar.config import MakeConfig, ScoreConfig, VocabConfig, WordsConfig
from ravenry.report.numbers import number, percent


def register(app: typer.Typer) -> None:
    grammar = add_group(app, "grammar", "Build and score grammar minimal pairs.")
    add_command(grammar, "vocab", VocabConfig, vocab)
    add_command(grammar, "words", WordsConfig, words)
    add_command(grammar, "make", MakeConfig, make)
    add_command(grammar, "score", ScoreConfig, score)


def vocab(config: VocabConfig) -> None:
    """Tag and count a tokenizer's whole words in one or more corpora."""
    from ravenry.grammar.vocab.job import run_grammar_vocab

    summary = run_grammar_vocab(config)
    rows = [[name, number(own["words"]), number(own["in_vocabulary"])] for name, own in summary["corpora"].items()]
    print_table(("Corpus", "Words", "That are entries"), rows)
    print_line(f"{number(summary['usable'])} of {number(summary['entries'])} entries may go into test sentences.")
    print_report(config.out)


def words(config: WordsConfig) -> None:
    """Choose a vocabulary's legal words by part of speech, and counterbalance them across its corpora."""
    from ravenry.grammar.vocab.words_job import run_grammar_words

    tags = run_grammar_words(config, ask=lambda question: errors.input(plain(question)))["tags"]
    rows = [[tag, number(own["legal"]), number(own["decided_by"].get("review", 0))] for tag, own in tags.items()]
    print_table(("Tag", "Legal words", "Reviewed"), rows)
    print_report(config.out)


def make(config: MakeConfig) -> None:
    """Make a suite of minimal pairs in Zorro's file format. It needs no corpus."""
    from ravenry.grammar.suite.job import run_grammar_make

    rows = [
        [name, number(own["pairs"]), number(len(own["templates"]))] for name, own in run_grammar_make(config).items()
    ]
    print_table(("Paradigm", "Pairs", "Templates"), rows)
    print_report(config.out)


def score(config: ScoreConfig) -> None:
    """Measure how often models prefer the grammatical sentence of each pair. A rerun scores only what is missing."""
    from ravenry.grammar.scoring.job import run_grammar_score

    rows = [[name, *_overall(own)] for name, own in run_grammar_score(config).with_baseline.items()]
    print_table(("Model", "Macro: mean\nof paradigms", "95% interval", "Micro: share\nof pairs", "Pairs", "Ties"), rows)
    print_report(config.out)


def _overall(figures: dict[str, Any]) -> list[str]:
    interval = " to ".join(percent(bound / 100, "") for bound in figures["overall_interval"])
    macro, micro = (percent(figures[key] / 100) for key in ("macro", "micro"))
    return [macro, interval, micro, number(figures["pairs"]), number(figures["ties"])]
