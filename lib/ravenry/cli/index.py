"""`ravenry index` and `ravenry count`."""

import json

import typer

from ravenry.cli.commands import add_command
from ravenry.cli.terminal import print_line, print_table
from ravenry.corpus.index.config import CountConfig, IndexConfig
from ravenry.report.numbers import counted, number


def register(app: typer.Typer) -> None:
    add_command(app, "index", IndexConfig, index)
    add_command(app, "count", CountConfig, count, positional="phrases")


def index(config: IndexConfig) -> None:
    """Tokenize a corpus once, into tables that ravenry and SQL can query."""
    from ravenry.corpus.index.job import run_index

    summary = run_index(config)
    if not summary["changed"]:
        print_line("Nothing was added: the index already holds all of this.")
    elif summary["distinct_ngrams"]:
        print_table(("n", "Distinct n-grams"), [(n, number(rows)) for n, rows in summary["distinct_ngrams"].items()])
    size = f"{counted(summary['tokens'], 'token')} in {counted(summary['documents'], 'document')}"
    print_line(f"Index: {config.out}, version {summary['version']}, {size}")


def count(config: CountConfig) -> None:
    """Count phrases in a corpus, and show where they occur."""
    from ravenry.corpus.index.count import run_count

    counts = run_count(config)
    for item in counts:
        if config.json_lines:
            print(json.dumps(item))
            continue
        print_line(f"{item['query']}: {counted(item['count'], 'time')} in {counted(item['documents'], 'document')}")
        for sample in item["samples"]:
            place = f"line {sample['line']}" if sample["line"] else f"document {sample['document']}"
            context = f"{sample['before']} [{sample['match']}] {sample['after']}".replace("\n", " ")
            print_line(f"  {sample['file']}, {place}: {context}")
