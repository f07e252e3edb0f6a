"""Minimal pairs, and their files: Zorro's, UnMasked's and BLiMP's."""

from __future__ import annotations

import ast
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple

from ravenry.grammar.config import Order
from ravenry.grammar.reading import Record, list_data, parse_records, read_lines_or_table, written_by
from ravenry.io.columns import Wanted, plain
from ravenry.io.frames import open_table
from ravenry.io.passages import file_stem
from ravenry.io.whole_files import read_bytes
from ravenry.runtime.errors import InputError, check_format, from_executors
from ravenry.runtime.record import Run
from ravenry.runtime.results import open_store
from ravenry.runtime.seeding import stable_hash
from ravenry.runtime.session import Session

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

SIDE_SUFFIX = ".features.jsonl"
SIDE_FORMAT = 1
_FIELDS = (
    *("sentence_bad", "paradigm", "uid", "phenomenon", "linguistics_term"),
    *("pair", "pairid", "template", "features", "format"),
)
_COLUMNS = Wanted("sentence_good", text_flag="sentence_good", extras=_FIELDS)
_ENDS_IN_SCORE = re.compile(r".*\s-?\d+\.\d{3,}")


class Pair(NamedTuple):
    paradigm: str
    phenomenon: str
    pair: int
    sentence_good: str
    sentence_bad: str
    template: str | None
    features: Mapping[str, str]
    where: str = ""
    """Its file and first line."""

    @property
    def sentences(self) -> tuple[str, str]:
        return self.sentence_good, self.sentence_bad


def phenomenon_of(paradigm: str) -> str:
    """Zorro's names are `<phenomenon>-<paradigm>`, and a phenomenon may itself hold a hyphen."""
    return paradigm.rpartition("-")[0] or paradigm


def by_paradigm(pairs: Iterable[Pair]) -> dict[str, list[Pair]]:
    ordered = sorted(pairs, key=lambda pair: (pair.paradigm, pair.pair))
    return {name: list(own) for name, own in groupby(ordered, key=lambda pair: pair.paradigm)}


def sampled(pairs: Iterable[Pair], size: int | None, seed: int) -> list[Pair]:
    """At most `size` pairs of each paradigm, in order. A larger sample holds the smaller one."""
    chosen = []
    for own in by_paradigm(pairs).values():
        drawn = sorted(own, key=lambda pair: stable_hash(seed, pair.paradigm, pair.pair))[:size] if size else own
        chosen += sorted(drawn, key=lambda pair: pair.pair)
    return chosen


def zorro_text(pairs: Iterable[Pair]) -> Iterator[str]:
    return (f"{pair.sentence_bad}\n{pair.sentence_good}\n" for pair in pairs)


def side_text(pairs: Iterable[Pair]) -> Iterator[str]:
    """What Zorro's format has no room for. The grammatical sentence ties each line to its pair."""
    for pair in pairs:
        described = {"sentence_good": pair.sentence_good, "template": pair.template, "features": pair.features}
        yield json.dumps({"format": SIDE_FORMAT, **described}, ensure_ascii=False) + "\n"


def read_pairs(session: Session, locations: Sequence[str], order: Order, run: Run) -> list[Pair]:
    """The pairs in files, folders, globs, tables and results of `grammar make`."""
    named = []
    for location in locations:
        made = written_by(session, location, "grammar make")
        named += [f"{location.rstrip('/')}/{name}" for name in made if name.endswith(".txt")] if made else [location]
    listing = list_data(session, named, "pairs", run)
    run.inputs["pairs"] = listing.fingerprint()
    pairs: list[Pair] = []
    for path in (file.path for file in listing.files if not file.path.endswith(SIDE_SUFFIX)):
        records, are_lines = read_lines_or_table(session, path, _COLUMNS)
        if not any(record.text for record in records):
            raise InputError(f"{path} holds no pairs. Remove it, or leave it out with a glob.")
        if not are_lines:
            pairs += _from_records(records, file_stem(path), pairs)
        elif all(_ENDS_IN_SCORE.fullmatch(line.text) for line in records if line.text):
            raise InputError(f"Every line of {path} ends in a score, so it is a score file. Pass it as --scores.")
        else:
            pairs += _with_side_file(session, path, from_lines(path, records, order))
    for table in listing.tables:
        pairs += collect_pairs(open_table(session.get(), table), table.name)
    if not pairs:
        raise InputError(f"{', '.join(locations)} holds no pairs. Name the .txt files, not their side files.")
    return checked(pairs)


def collect_pairs(frame: DataFrame, name: str) -> list[Pair]:
    """The pairs of a DataFrame. Rows without a number are numbered in the order of their sentences."""
    columns = {plain(column): column for column in frame.columns if plain(column) in ("sentence_good", *_FIELDS)}
    if not {"sentence_good", "sentence_bad"} <= set(columns):
        raise InputError(f"{name} needs sentence_good and sentence_bad. Its columns are: {', '.join(frame.columns)}.")
    with from_executors():
        rows = [row.asDict(recursive=True) for row in frame.select(*columns.values()).collect()]
    texts = [{key: _as_text(row[column]) for key, column in columns.items()} for row in rows]
    records = [
        Record(f"{name}, row {number}", row["sentence_good"], {key: value for key, value in row.items() if value})
        for number, row in enumerate(sorted(texts, key=lambda row: sorted(row.items())), 1)
    ]
    if not records:
        raise InputError(f"{name} holds no pairs.")
    return _from_records(records, "pairs", [])


def from_lines(path: str, lines: Sequence[Record], order: Order) -> list[Pair]:
    """Consecutive lines as pairs. Blank lines may stand between pairs."""
    filled: list[Record] = []
    last = max(at for at, line in enumerate(lines) if line.text)
    for line in lines[: last + 1]:
        if line.text:
            filled.append(line)
        elif len(filled) % 2:
            raise InputError(f"{line.where}: a blank line splits a pair. Restore its sentence, or remove the line.")
    if len(filled) % 2:
        raise InputError(
            f"{filled[-1].where}: this sentence has no partner, since the file has an odd number of lines "
            f"({len(filled):,}). Each pair takes two lines in a row; find the one that lost a sentence."
        )
    name, pairs = file_stem(path), []
    for number, (first, second) in enumerate(zip(filled[::2], filled[1::2], strict=True)):
        good, bad = (second, first) if order == "bad-first" else (first, second)
        pairs.append(Pair(name, phenomenon_of(name), number, good.text, bad.text, None, {}, first.where))
    return pairs


def checked(pairs: list[Pair]) -> list[Pair]:
    """Refuse pairs that would be counted twice, or under two phenomena."""
    numbered: dict[tuple[str, int], Pair] = {}
    first: dict[str, Pair] = {}
    for pair in pairs:
        if (other := numbered.setdefault((pair.paradigm, pair.pair), pair)) is not pair:
            raise InputError(
                f"{pair.where}: pair {pair.pair} of the paradigm {pair.paradigm} is also at {other.where}. "
                "Give each paradigm once, and each of its pairs its own number."
            )
        if (other := first.setdefault(pair.paradigm, pair)).phenomenon != pair.phenomenon:
            raise InputError(
                f"{pair.where}: the paradigm {pair.paradigm} is under {pair.phenomenon} here, and under "
                f"{other.phenomenon} at {other.where}. Give it one phenomenon."
            )
    return pairs


def _from_records(records: Iterable[Record], stem: str, earlier: Sequence[Pair]) -> list[Pair]:
    """Records without a number go on counting from the `earlier` pairs of their paradigm."""
    counts, pairs = {name: len(own) for name, own in by_paradigm(earlier).items()}, []
    for record in records:
        where, good, fields = record
        if not good or "sentence_bad" not in fields:
            raise InputError(f"{where}: sentence_{'bad' if good else 'good'} is missing or blank. A pair needs both.")
        name = fields.get("paradigm") or fields.get("uid") or stem
        phenomenon = fields.get("phenomenon") or fields.get("linguistics_term") or phenomenon_of(name)
        given = re.fullmatch(r"(\d{1,18})(\.0+)?", fields.get("pair") or fields.get("pairid") or "")
        number, counts[name] = int(given[1]) if given else counts.get(name, 0), counts.get(name, 0) + 1
        bad, template = fields["sentence_bad"], fields.get("template")
        pairs.append(Pair(name, phenomenon, number, good, bad, template, _features(record), where))
    return pairs


def _with_side_file(session: Session, path: str, pairs: list[Pair]) -> list[Pair]:
    side = f"{os.path.dirname(path)}/{file_stem(path)}{SIDE_SUFFIX}"
    if not open_store(session, side).exists(side):
        return pairs
    described: dict[str, dict[str, Any]] = {}
    for record in parse_records(side, read_bytes(session, side), _COLUMNS, "jsonl"):
        check_format(record.where, record.fields.get("format", SIDE_FORMAT), SIDE_FORMAT)
        described[record.text] = {"template": record.fields.get("template"), "features": _features(record)}
    for pair in pairs:
        if pair.sentence_good not in described and pair.sentence_bad in described:
            raise InputError(f"{pair.where}: {side} says that the other line is the grammatical one. Check --order.")
    return [pair._replace(**described.get(pair.sentence_good, {})) for pair in pairs]


def _features(record: Record) -> dict[str, str]:
    text = record.fields.get("features", "{}")
    try:  # the reader shows a Parquet map as Python's list of tuples
        given = dict(ast.literal_eval(text) if text.startswith(("[(", "{'")) else json.loads(text))
        return {str(name): _as_text(value) for name, value in given.items() if value is not None}
    except (ValueError, TypeError, SyntaxError, RecursionError):
        raise InputError(f'{record.where}: features must be a JSON object, such as {{"number": "plural"}}.') from None


def _as_text(value: Any) -> str:
    return value.strip() if isinstance(value, str) else "" if value is None else json.dumps(value, default=str)
