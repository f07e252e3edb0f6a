"""The vocabulary: a tokenizer's words with their counts, in Zorro's table."""

from __future__ import annotations

import csv
import hashlib
import io
import re
import string
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa

from ravenry.grammar.reading.records import PlacedRecord, encoding_of, one_file, placed_records, written_by
from ravenry.io.blocks import BadInput, Faults
from ravenry.io.config import Encoding
from ravenry.io.fields import plain
from ravenry.io.names import suffixes
from ravenry.io.rows import Fields, explaining, file_rows
from ravenry.io.whole_files import read_bytes, text_of
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session

VOCABULARY_FILE = "vocab.csv"
TAGS = ("NN", "NNS", "JJ", "VB", "VBD", "VBG", "VBN", "VBP", "VBZ")
_TOTAL, _EXCLUDED, _REASON = "total-frequency", "is_excluded", "reason"
_CORPUS = re.compile(r"(.+?) *[-_ ]frequency", re.IGNORECASE)
_UNNAMED_FIRST = re.compile(r'^(""| *)(?=[,;\t])')
_FORMULA = re.compile(r"'*[=+\-@].")
_THOUSANDS = re.compile(r"(?<=[0-9])[,\s](?=[0-9]{3}\b)")
_FLAGS = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}


class WordCounts(NamedTuple):
    tags: dict[str, int]
    total: int
    is_excluded: bool
    corpora: dict[str, int]
    reason: str | None = None


@dataclass(frozen=True)
class CountedWords:
    entries: dict[str, WordCounts]
    """Most frequent first."""
    corpora: list[str]

    def entry(self, word: str) -> WordCounts | None:
        """The entry that lets a word into a sentence: its own, or that of its lower case."""
        found = (self.entries.get(spelling) for spelling in (word, word.lower()))
        return next((entry for entry in found if entry and not entry.is_excluded), None)

    def frequency(self, sentence: str) -> int:
        """The sum of its words' frequencies. Excluded words count, and unknown ones count zero."""
        found = (self.entries.get(word) or self.entries.get(word.lower()) for word in self._words(sentence))
        return sum(entry.total for entry in found if entry)

    def _words(self, sentence: str) -> Iterator[str]:
        """Punctuation that is attached to a word, as in BLiMP, counts by itself."""
        for token in sentence.split():
            core = token.strip(string.punctuation)
            before, _, after = token.partition(core or token)
            yield from (token,) if token in self.entries else (*before, core or token, *after)

    def to_arrow(self) -> pa.Table:
        counts = pa.int64()
        columns = {"word": pa.string(), **dict.fromkeys(TAGS, counts), _TOTAL: counts, _EXCLUDED: pa.bool_()}
        schema = pa.schema({**columns, **{f"{name}-frequency": counts for name in self.corpora}, _REASON: pa.string()})
        rows = [
            (
                word,
                *map(one.tags.get, TAGS),
                one.total,
                one.is_excluded,
                *map(one.corpora.get, self.corpora),
                one.reason,
            )
            for word, one in self.entries.items()
        ]
        return pa.table(list(zip(*rows, strict=True)), schema=schema)

    def to_csv(self) -> str:
        table, text = self.to_arrow(), io.StringIO()
        words, *figures = (column.to_pylist() for column in table.columns)
        rows = zip(map(shielded, words), *figures, strict=True)
        csv.writer(text, lineterminator="\n").writerows([table.column_names, *rows])
        return text.getvalue()


def read_vocabulary(session: Session, location: str, encoding: Encoding, run: Run) -> CountedWords:
    """Read a result of `grammar vocab`, or Zorro's own table, whose first column has no name."""
    is_result = written_by(session, location, "grammar vocab")
    path = one_file(session, f"{location.rstrip('/')}/{VOCABULARY_FILE}" if is_result else location, "vocabulary")
    data, header = read_bytes(session, path), Fields.named(["word"])
    if suffixes(path)[0] not in ("parquet", "arrow", "xlsx"):
        data = _with_first_name(path, text_of(path, data, encoding_of(session, path, encoding))).encode()
    with explaining(path):
        source = file_rows(path, data, header.reading(), Faults())
        names = source.columns or []
        if "word" not in map(plain, names):
            raise BadInput("there is no column 'word'", remedy="Write that name above the column of words.")
        corpora = [found[1] for name in names if (found := _CORPUS.fullmatch(name)) and plain(found[1]) != "total"]
        counts = (*TAGS, _TOTAL, _EXCLUDED, _REASON, *(f"{name}-frequency" for name in corpora))
        records = placed_records(source, Fields.named(["word"], counts))
    entries = {
        unshielded(record.text): WordCounts(
            {tag: _count(record, tag) for tag in TAGS},
            _count(record, _TOTAL),
            flag(record, _EXCLUDED),
            {name: _count(record, f"{name}-frequency") for name in corpora},
            record.fields.get(_REASON),
        )
        for record in records
        if record.text
    }
    if not entries:
        raise InputError(f"The vocabulary {path} has no words.")
    run.inputs["vocabulary"] = {"path": path, "entries": len(entries), "sha256": hashlib.sha256(data).hexdigest()}
    return CountedWords(dict(sorted(entries.items(), key=lambda item: -item[1].total)), corpora)


def _with_first_name(path: str, text: str) -> str:
    lines = re.split("\r\n|\r|\n", text)
    at = next((at for at, line in enumerate(lines[:30]) if re.search("total[-_ ]frequency", line.lower())), None)
    if at is None:
        raise InputError(f"{path} has no column {_TOTAL}. Give a result of `ravenry grammar vocab`, or Zorro's table.")
    lines[at] = _UNNAMED_FIRST.sub("word", lines[at])
    return "\n".join(lines)


def shielded(word: str) -> str:
    """An apostrophe keeps a spreadsheet from running an entry such as `=A1`."""
    return f"'{word}" if _FORMULA.match(word) else word


def unshielded(cell: str) -> str:
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell


def flag(record: PlacedRecord, column: str) -> bool:
    value = record.fields.get(column, "")
    if (known := _FLAGS.get(value.lower().removesuffix(".0"))) is None:
        raise InputError(f"{record.where}: {column} is {repr(value) if value else 'missing'}. Write 1 or 0.")
    return known


def _count(record: PlacedRecord, column: str) -> int:
    value = record.fields.get(column, "")
    if not (whole := re.fullmatch(r"([0-9]{1,15})(\.0{1,2})?", _THOUSANDS.sub("", value))):
        raise InputError(f"{record.where}: {column} is {repr(value) if value else 'missing'}. Write a count in digits.")
    return int(whole[1])
