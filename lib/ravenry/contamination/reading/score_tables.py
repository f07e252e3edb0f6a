"""Any table of items and their scores."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ravenry.contamination.method.pairing import ItemFinder
from ravenry.contamination.reading.benchmark import Benchmark
from ravenry.contamination.reading.fields import strings_in
from ravenry.contamination.reading.item_scores import Score
from ravenry.contamination.reading.layouts import USUAL_COLUMNS
from ravenry.contamination.reading.record_files import RecordFile
from ravenry.io import cells
from ravenry.io.blocks import BadInput
from ravenry.io.columns import Wanted
from ravenry.io.fields import listed_columns, plain, value_at
from ravenry.io.passages import ROW_ID_NAMES
from ravenry.runtime.record import Run

_NUMBERING = ("item", "doc_id")
_KEYS = ("item", *ROW_ID_NAMES, *USUAL_COLUMNS)
_NOT_SCORES = ("index", "idx", "unnamed:_0", "epoch", "seed", "sample", "trial", "answer", "target", "label")
_LIKE_NUMBER = re.compile(r"\s*-?\d[\d.,]*\s*%?\s*")
_WORDS = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0} | dict.fromkeys(("", "na", "n/a", "nan"), math.nan)


def header_names(score_columns: Sequence[str]) -> Wanted:
    return Wanted(usual=([*_KEYS, *map(plain, score_columns)],))


@dataclass
class ScoreTable:
    column: str
    """The one that names the items."""
    keys: list[str]
    scores: list[dict[str, Score]]
    """For each key. Several rows of one item, as for repeated samples, are averaged."""

    @classmethod
    def of(cls, file: RecordFile, asked: Sequence[str], run: Run) -> ScoreTable:
        records = [record if isinstance(record, Mapping) else {} for record in file.records]
        names = list(dict.fromkeys(name for record in records for name in record))
        column = next((name for key in _KEYS for name in names if plain(name) == key), None)
        if column is None and "results" in names:
            remedy = "Run the evaluation with --log_samples, and give its file samples_TASK_DATE.jsonl."
            raise BadInput("it holds an evaluation's totals, and no score per item", remedy=remedy)
        if column is None:
            remedy = f"{listed_columns(names)} A table needs `id`, `question`, or `item` with numbers from 0."
            raise BadInput("it is no log that ravenry knows, and no column names the items", remedy=remedy)
        metrics = _metrics(records, names, asked)
        commas = {name: cells.has_decimal_commas(value_at(record, name) for record in records) for name in metrics}
        has_models = len({str(value_at(record, "model")) for record in records}) > 1
        values: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
        for row, (record, line) in enumerate(zip(records, file.lines, strict=True)):
            where = f"row {row + 1}" if line is None else line - 1
            if not (key := "\n".join(strings_in(record.get(column), numbers=True)).strip()):
                raise BadInput(f"the row has no {column}", where)
            of_item = values[key]
            for name in metrics:
                if (value := _number(written := value_at(record, name), commas[name])) is None:
                    remedy = "Write it as in 0.5, or choose the columns with --score-column."
                    raise BadInput(f"{written!r} in the column {name!r} is no score", where, remedy)
                if not math.isnan(value):
                    of_item[f"{name},{value_at(record, 'model')}" if has_models else name].append(value)
        if any(len(own) > 1 for of_item in values.values() for own in of_item.values()):
            run.warn(f"{file.path} has several rows for one {column}. An item's score is their mean.")
        scores = [{name: Score(sum(own) / len(own)) for name, own in of_item.items()} for of_item in values.values()]
        return cls(column, list(values), scores)

    def find(self, benchmark: Benchmark, finder: ItemFinder) -> list[list[int]]:
        """The items that each key may mean."""
        if plain(self.column) in USUAL_COLUMNS:
            return [finder.find(key) for key in self.keys]
        with_id: dict[str | None, list[int]] = defaultdict(list)
        for number, item in enumerate(benchmark.items):
            with_id[item.id].append(number)
        by_id = [with_id.get(key, []) for key in self.keys]
        if repeated := next((key for key, own in zip(self.keys, by_id, strict=True) if len(own) > 1), None):
            raise BadInput(f"several items of {benchmark.name} have the id {repeated}", remedy="Number them in `item`.")
        if plain(self.column) not in _NUMBERING:
            if set(with_id) == {None} and all(key.isdecimal() for key in self.keys):
                remedy = f"If {self.column} numbers them from 0, rename it to `item`."
                raise BadInput(f"the items of {benchmark.name} have no ids", remedy=remedy)
            return by_id
        if plain(self.column) == "item" and self._counts_from_one and not all(by_id):
            return self._numbered_from_one(benchmark)
        by_number = [[int(key)] if key.isdecimal() and int(key) < len(benchmark.items) else [] for key in self.keys]
        if all(by_id) and all(by_number) and by_id != by_number:
            cause = f"{self.column} may hold the ids of {benchmark.name}, or its items' numbers from 0"
            raise BadInput(cause, remedy="Call the column `id`, and put the ids in it.")
        return min(by_id, by_number, key=lambda found: found.count([]))

    @property
    def _counts_from_one(self) -> bool:
        return len(self.keys) > 1 and set(self.keys) == {str(number + 1) for number in range(len(self.keys))}

    def _numbered_from_one(self, benchmark: Benchmark) -> list[list[int]]:
        """Numbers from 1 are beyond doubt only if they reach the last item. Otherwise item 0 may just be missing."""
        if len(self.keys) < len(benchmark.items):
            raise BadInput(
                f"{self.column} runs from 1 to {len(self.keys):,}, so it may count the items of {benchmark.name} "
                "from 0 or from 1",
                remedy="Name them by `id` or `question`, or number them from 0 in a column `doc_id`.",
            )
        return [[int(key) - 1] if int(key) <= len(benchmark.items) else [] for key in self.keys]


def _metrics(records: Sequence[Mapping[str, Any]], names: list[str], asked: Sequence[str]) -> list[str]:
    """The columns asked for, or else all that hold numbers, apart from those that describe the item."""
    for name in asked:
        if all(value_at(record, name) is None for record in records):
            raise BadInput(f"there is no column {name!r}", remedy=listed_columns(names))
    others = [name for name in names if plain(name) not in (*_KEYS, *_NOT_SCORES, "model")]
    if not (metrics := list(asked) or [name for name in others if _is_mostly_numbers(records, name)]):
        raise BadInput("no column holds scores", remedy=f"{listed_columns(names)} Name one with --score-column.")
    return metrics


def _is_mostly_numbers(records: Sequence[Mapping[str, Any]], name: str) -> bool:
    """Such as `1,000` and `50%` count, so that their column is refused and not passed over."""
    numbers = [
        0.0 if _LIKE_NUMBER.fullmatch(str(record.get(name))) else _number(record.get(name)) for record in records
    ]
    return sum(number is not None and not math.isnan(number) for number in numbers) > numbers.count(None)


def _number(value: Any, decimal_commas: bool = False) -> float | None:
    """NaN for a missing score, and None for what is no score."""
    if isinstance(value, str) and value.strip().lower() in _WORDS:
        return _WORDS[value.strip().lower()]
    return math.nan if value is None or value != value else cells.number(value, decimal_commas)
