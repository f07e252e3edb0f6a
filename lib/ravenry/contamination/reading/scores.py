"""A model's scores, paired with the items of the benchmarks.

- lm-evaluation-harness needs `--log_samples`, and lighteval `--save-details`. Their worked examples are no part of an
  item.
- Inspect's `.eval` and `.json` logs give a metric per scorer, with epochs reduced as in the log. C is 1, P is 0.5, and
  I and N are 0.
- Any other table names items by `id`, by `question`, or by `item`, their number from 0.

A log's rows are paired with items by their content, and one with an item that the benchmark lacks is refused. With no
`--benchmark`, the log's own items are checked. Metrics keep the log's units. One that is no mean over items, such as
BLEU or perplexity, is left out with a warning.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ravenry.contamination.config import ContaminationOptions
from ravenry.contamination.method.pairing import ItemFinder
from ravenry.contamination.reading.benchmark import Benchmark, name_benchmarks, read_benchmarks, read_files
from ravenry.contamination.reading.fields import Record, strings_in
from ravenry.contamination.reading.item_scores import Log, Score
from ravenry.contamination.reading.record_files import FileReading, RecordFile
from ravenry.contamination.reading.score_tables import ScoreTable, header_names
from ravenry.io.blocks import BadInput
from ravenry.io.passages import split_name
from ravenry.io.rows import explaining
from ravenry.report.numbers import some
from ravenry.runtime.config import unknown_name_message
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session

Metrics = dict[str, dict[int, Score]]
"""The scores of a benchmark's items, by metric and by the item's number."""


@dataclass
class _Sheet:
    """One benchmark's scores so far."""

    benchmark: Benchmark
    metrics: Metrics = field(default_factory=dict)
    files: list[str] = field(default_factory=list)

    @cached_property
    def finder(self) -> ItemFinder:
        return ItemFinder(self.benchmark.items)

    def add(self, path: str, candidates: Sequence[Sequence[int]], scores: Sequence[dict[str, Score]]) -> None:
        """Items that are alike are taken in their order."""
        self.files.append(path)
        for numbers, own in zip(candidates, scores, strict=True):
            free = (number for number in numbers if not any(number in self.metrics.get(name, ()) for name in own))
            if (number := next(free, None)) is None:
                raise InputError(
                    f"Item {numbers[0]} of {self.benchmark.name} has two scores for {some(own, 1)}, in "
                    f"{some(self.files, 3)}. Give --scores the log of one run of one model."
                )
            for name, score in own.items():
                self.metrics.setdefault(name, {})[number] = score


def read_with_scores(
    session: Session, sources: Mapping[str, Any], options: ContaminationOptions, run: Run
) -> tuple[list[Benchmark], dict[str, Metrics]]:
    """The benchmarks and their metrics. With no `sources`, the items are those in the files of scores."""
    with run.step("Reading the benchmark"):
        locations = sources or name_benchmarks(options.scores)
        benchmarks = read_benchmarks(session, locations, options, run)
        tables = [f"{own.name}={locations[own.name]}" for own in benchmarks if not any(file.log for file in own.files)]
        return benchmarks, _read_scores(session, benchmarks, options.scores if sources else tables, options, run)


def _read_scores(
    session: Session, benchmarks: Sequence[Benchmark], given: Sequence[str], options: ContaminationOptions, run: Run
) -> dict[str, Metrics]:
    """The metrics of each benchmark. One that is itself a log brings its own, if no others are `given`."""
    sheets = {benchmark.name: _Sheet(benchmark) for benchmark in benchmarks}
    reading = FileReading(header_names(options.score_column), options.encoding_of_passages)
    for name, location in map(split_name, given):
        if name is not None and name not in sheets:
            cause = unknown_name_message(name, sheets, "benchmark")
            raise InputError(f"--scores {name}={location}: {cause} The benchmarks are: {some(sheets)}.")
        for read in read_files(session, location, reading, None, run):
            _add_file(read, [sheets[name]] if name else list(sheets.values()), options, run)
    for name, sheet in sheets.items():
        if not sheet.files:
            _add_own_logs(sheet, run)
        if sheet.files:
            run.inputs.setdefault("scores", {})[name] = sheet.files
            _warn_of_gaps(sheet, run)
    return {name: sheet.metrics for name, sheet in sheets.items()}


def _add_own_logs(sheet: _Sheet, run: Run) -> None:
    first = 0
    for file in sheet.benchmark.files:
        if file.log and len(file.items) == len(file.log.scores):
            sheet.add(file.source.path, [[first + own] for own in range(len(file.items))], _means(file.log, run))
        first += len(file.items)


def _add_file(read: Log | RecordFile, sheets: list[_Sheet], options: ContaminationOptions, run: Run) -> None:
    """Add a file's scores to the one benchmark that has all of its items."""
    file = read.file if isinstance(read, Log) else read
    with explaining(file.path):
        if isinstance(read, Log):
            scores, described = _means(read, run), [_described(doc) for doc in file.records]
            found = [[sheet.finder.find(text) for text in described] for sheet in sheets]
        else:
            table = ScoreTable.of(file, options.score_column, run)
            scores, described = table.scores, [f"{table.column} {key}" for key in table.keys]
            found = [table.find(sheet.benchmark, sheet.finder) for sheet in sheets]
        if not any(scores):
            raise BadInput("it holds no score per item")
        fitting = [number for number, candidates in enumerate(found) if all(candidates)]
        if len(fitting) > 1:
            names = " and ".join(sheets[number].benchmark.name for number in fitting)
            raise BadInput(f"its items fit {names}", remedy="Say which it is with --scores BENCHMARK=PATH.")
        if not fitting:
            nearest = min(range(len(sheets)), key=lambda number: found[number].count([]))
            strange = [text for text, own in zip(described, found[nearest], strict=True) if not own]
            raise BadInput(
                f"{len(strange):,} of its {len(described):,} items are not in {sheets[nearest].benchmark.name}, "
                f"such as {strange[0][:80]!r}",
                remedy="Give the benchmark and the split that were evaluated. A log alone needs no --benchmark.",
            )
    sheets[fitting[0]].add(file.path, found[fitting[0]], scores)


def _described(doc: Record) -> str:
    return "\n".join(strings_in(list(doc.values()), numbers=True))


def _means(log: Log, run: Run) -> list[dict[str, Score]]:
    if log.left_out:
        run.warn(f"Left out of {log.file.path}, as they are no mean of item scores: {some(sorted(log.left_out))}.")
    return [{name: score for name, score in own.items() if name not in log.left_out} for own in log.scores]


def _warn_of_gaps(sheet: _Sheet, run: Run) -> None:
    items = len(sheet.benchmark.items)
    for scored in sorted({len(scores) for scores in sheet.metrics.values()} - {items}):
        names = some(name for name, scores in sheet.metrics.items() if len(scores) == scored)
        run.warn(
            f"Only {scored:,} of the {items:,} items of {sheet.benchmark.name} have a score for {names}. "
            "Its figures are of those items."
        )
