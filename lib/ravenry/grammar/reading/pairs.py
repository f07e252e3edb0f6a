"""Minimal pairs, and their files: Zorro's, UnMasked's and BLiMP's.

- A text file, `<phenomenon>-<paradigm>.txt`, has two lines a pair. Beside it, `<its name>.features.jsonl` may give the
  `template` and `features` of each `sentence_good`.
- A table has `sentence_good` and `sentence_bad`, and optionally `id`, `paradigm`, `phenomenon`, `pair`, `template` and
  `features`. BLiMP's `UID`, `linguistics_term` and `pairID` are read too.
"""

from __future__ import annotations

import ast
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple

from ravenry.grammar.config import ColumnOptions, Order
from ravenry.grammar.reading.records import (
    PlacedRecord,
    list_data,
    placed_records,
    read_lines_or_table,
    read_records,
    written_by,
)
from ravenry.io.config import Encoding
from ravenry.io.passages import file_stem
from ravenry.io.rows import Fields, explaining, frame_rows
from ravenry.io.spark_tables import open_table
from ravenry.runtime.errors import InputError, check_format
from ravenry.runtime.filesystems.access import file_system
from ravenry.runtime.record import Run
from ravenry.runtime.seeding import stable_hash
from ravenry.runtime.session import Session

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

SIDE_SUFFIX = ".features.jsonl"
SIDE_FORMAT = 1
"""The side file of a suite of pairs: its key `format`."""
_BAD = "sentence_bad"
_IDS = ("id", "pair_id", "pairid", "_id", "uuid")
_FIELDS = ("paradigm", "uid", "phenomenon", "linguistics_term", "pair", "template", "features", *_IDS)
_SIDE_COLUMNS = Fields.named(["sentence_good"], ["template", "features", "format"])
_NUMBER = re.compile(r"(\d{1,18})(\.0+)?")
_ENDS_IN_SCORE = re.compile(r".*\s-?\d+\.\d{3,}")


class Pair(NamedTuple):
    paradigm: str
    phenomenon: str
    pair: int
    sentence_good: str
    sentence_bad: str
    template: str | None
    features: Mapping[str, str]
    id: str | None = None
    """The user's own name for it."""
    where: str = ""
    """Its file and first line."""
    text_file: str | None = None
    """Its file, if only the order of its lines tells which sentence is grammatical."""

    @property
    def sentences(self) -> tuple[str, str]:
        return self.sentence_good, self.sentence_bad


def phenomenon_of(paradigm: str) -> str:
    """Zorro's names are `<phenomenon>-<paradigm>`, and a phenomenon may itself hold a hyphen."""
    return paradigm.rpartition("-")[0] or paradigm


def by_paradigm(pairs: Iterable[Pair]) -> dict[str, list[Pair]]:
    ordered = sorted(pairs, key=lambda pair: (pair.paradigm, pair.pair))
    return {name: list(own) for name, own in groupby(ordered, key=lambda pair: pair.paradigm)}


def sample_pairs(pairs: Iterable[Pair], size: int | None, seed: int) -> list[Pair]:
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


def read_pairs(
    session: Session, locations: Sequence[str], order: Order, options: ColumnOptions, run: Run
) -> list[Pair]:
    """The pairs in files, folders, globs, tables and results of `grammar make`."""
    named = []
    for location in locations:
        made = written_by(session, location, "grammar make")
        named += [f"{location.rstrip('/')}/{name}" for name in made if name.endswith(".txt")] if made else [location]
    listing = list_data(session, named, "pairs", run)
    run.inputs["pairs"] = listing.fingerprint()
    pairs: list[Pair] = []
    encoding = options.encoding_of_passages
    for path in (file.path for file in listing.files if not file.path.endswith(SIDE_SUFFIX)):
        records, are_lines = read_lines_or_table(session, path, _columns(options), encoding)
        if not any(record.text for record in records):
            raise InputError(f"{path} holds no pairs. Remove it, or leave it out with a glob.")
        if not are_lines:
            pairs += _from_records(records, file_stem(path), options.bad_column, pairs)
        elif all(_ENDS_IN_SCORE.fullmatch(line.text) for line in records if line.text):
            raise InputError(f"Every line of {path} ends in a score, so it is a score file. Pass it as --scores.")
        else:
            pairs += _with_side_file(session, path, from_lines(path, records, order), encoding)
    for table in listing.tables:
        pairs += collect_pairs(open_table(session.get(), table), table.name, options)
    if not pairs:
        raise InputError(f"{', '.join(locations)} holds no pairs. Name the .txt files, not their side files.")
    return check_pairs(pairs)


def collect_pairs(frame: DataFrame, name: str, options: ColumnOptions) -> list[Pair]:
    """The pairs of a DataFrame. Rows without a number are numbered in the order of their sentences."""
    with explaining(name):
        found = placed_records(frame_rows(frame, name), _columns(options))
    if not found:
        raise InputError(f"{name} holds no pairs.")

    def order(record: PlacedRecord) -> list[str]:
        """Ids only break ties, so that adding them changes no pair's number, and thus no sample."""
        values = record.fields | {"sentence_good": record.text}
        names = sorted({*_FIELDS, "sentence_good", _BAD}, key=lambda key: (key in _IDS and key != "pairid", key))
        return [values.get(key, "") for key in names]

    records = [own._replace(where=f"{name}, row {number}") for number, own in enumerate(sorted(found, key=order), 1)]
    return _from_records(records, "pairs", options.bad_column, [])


def _columns(options: ColumnOptions) -> Fields:
    return Fields(
        {"sentence_good": [options.good_column], _BAD: [options.bad_column]},
        {name: [name] for name in _FIELDS},
        {"sentence_good": "--good-column", _BAD: "--bad-column"},
    )


def from_lines(path: str, lines: Sequence[PlacedRecord], order: Order) -> list[Pair]:
    """Consecutive lines as pairs. Blank lines may stand between pairs."""
    filled: list[PlacedRecord] = []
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
        pairs.append(
            Pair(name, phenomenon_of(name), number, good.text, bad.text, None, {}, where=first.where, text_file=path)
        )
    return pairs


def check_pairs(pairs: list[Pair]) -> list[Pair]:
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


def _from_records(records: Iterable[PlacedRecord], stem: str, bad_column: str, earlier: Sequence[Pair]) -> list[Pair]:
    """Records without a number go on counting from the `earlier` pairs of their paradigm."""
    counts, pairs = {name: len(own) for name, own in by_paradigm(earlier).items()}, []
    for record in records:
        where, good, fields = record
        id = _id_of(fields)
        where += f" (id {id})" if id else ""
        if not good or _BAD not in fields:
            blank = bad_column if good else "the grammatical sentence"
            raise InputError(f"{where}: {blank} is missing or blank. A pair needs both sentences.")
        name = fields.get("paradigm") or fields.get("uid") or stem
        phenomenon = fields.get("phenomenon") or fields.get("linguistics_term") or phenomenon_of(name)
        given = _NUMBER.fullmatch(fields.get("pair") or fields.get("pairid") or "")
        number, counts[name] = int(given[1]) if given else counts.get(name, 0), counts.get(name, 0) + 1
        bad, template = fields[_BAD], fields.get("template")
        pairs.append(Pair(name, phenomenon, number, good, bad, template, _features(record), id, where))
    return pairs


def _id_of(fields: Mapping[str, str]) -> str | None:
    """`pair` is the id too where it is not a number."""
    named = None if _NUMBER.fullmatch(fields.get("pair", "")) else fields.get("pair")
    return next((fields[name] for name in _IDS if name in fields), named)


def _with_side_file(session: Session, path: str, pairs: list[Pair], encoding: Encoding) -> list[Pair]:
    side = f"{os.path.dirname(path)}/{file_stem(path)}{SIDE_SUFFIX}"
    if not file_system(session, side).exists(side):
        return pairs
    described: dict[str, dict[str, Any]] = {}
    for record in read_records(session, side, _SIDE_COLUMNS, encoding):
        check_format(record.where, record.fields.get("format", SIDE_FORMAT), SIDE_FORMAT)
        described[record.text] = {"template": record.fields.get("template"), "features": _features(record)}
    for pair in pairs:
        if pair.sentence_good not in described and pair.sentence_bad in described:
            raise InputError(f"{pair.where}: {side} says that the other line is the grammatical one. Check --order.")
    return [pair._replace(**described.get(pair.sentence_good, {})) for pair in pairs]


def _features(record: PlacedRecord) -> dict[str, str]:
    text = record.fields.get("features", "{}")
    try:  # pandas writes a map to CSV as Python shows it
        given = dict(ast.literal_eval(text) if text.startswith(("[(", "{'")) else json.loads(text))
        return {str(name): _as_text(value) for name, value in given.items() if value is not None}
    except (ValueError, TypeError, SyntaxError, RecursionError):
        raise InputError(f'{record.where}: features must be a JSON object, such as {{"number": "plural"}}.') from None


def _as_text(value: Any) -> str:
    return value.strip() if isinstance(value, str) else "" if value is None else json.dumps(value, default=str)
