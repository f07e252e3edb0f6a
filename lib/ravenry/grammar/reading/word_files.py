"""Zorro's word files: `<TAG>.csv` with `word,is_legal`, and plain lists of names, animates, numerals and mass nouns.

They are `NN.csv`, `JJ.csv`, `VB.csv`, `VBD.csv`, `VBG.csv`, `VBZ.csv`, `names.txt`, `animates.txt`, `number_words.txt`,
`nouns_mass.txt` and `nouns_ambiguous_number.txt`. You may edit those that `words` writes, in UTF-8, before `make`.

They replace the built-in classes `noun`, `adjective`, `name`, `person` and `numeral`. Transitivity and gender cannot be
counted, so a verb must also be in a built-in class or one of yours. A name is used with reflexives only if its gender
is built in or follows it in `names.txt`, as in `kim female`. Mass nouns, and vehicles and institutions among the
animates, are left out.
"""

from __future__ import annotations

import csv
import io
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from ravenry.grammar.reading.lists import built_in
from ravenry.grammar.reading.records import PlacedRecord, read_lines, read_records, written_by
from ravenry.grammar.reading.vocabulary import flag, shielded, unshielded
from ravenry.io.config import Encoding
from ravenry.io.listing import list_inputs
from ravenry.io.passages import file_stem
from ravenry.io.rows import Fields
from ravenry.report.numbers import some
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session

LEGAL_TAGS = ("NN", "JJ", "VB", "VBD", "VBG", "VBZ")
_UNCOUNTED = ("nouns_mass", "nouns_ambiguous_number")
_LISTS = ("names", "animates", "number_words", *_UNCOUNTED)
_GENDERS = {"f": "female", "female": "female", "m": "male", "male": "male"}
_COLUMNS = Fields.named(["word"], ["is_legal"])


@dataclass
class WordFiles:
    legal: dict[str, dict[str, bool]] = field(default_factory=dict)
    """By tag, whether each listed word is legal."""
    lists: dict[str, list[str]] = field(default_factory=dict)
    genders: dict[str, str] = field(default_factory=dict)
    """Of the names that have one written after them."""

    def words_for(self, source: str | None, default: list[str]) -> list[str]:
        """The words of a class with this source. Its `default` words stand in for a file that is not there."""
        if source in ("female", "male") and "names" in self.lists:
            known = dict.fromkeys(default, source) | self.genders
            return [name for name in self.lists["names"] if known.get(name) == source]
        if source in self.legal:
            words = [word for word, is_legal in self.legal[source].items() if is_legal]
        elif source in self.lists:
            words = self.lists[source]
        else:
            return default
        uncounted = built_in("mass_nouns").union(*(self.lists.get(name, ()) for name in _UNCOUNTED))
        unfit = {"NN": uncounted, "animates": uncounted | built_in("inanimates"), "number_words": {"one", "zero"}}
        return [word for word in words if word not in unfit.get(source, ())]

    def as_text(self) -> Iterator[tuple[str, str]]:
        """Each file's name and text."""
        for tag, decisions in self.legal.items():
            text = io.StringIO()
            rows = [(shielded(word), int(is_legal)) for word, is_legal in decisions.items()]
            csv.writer(text, lineterminator="\n").writerows([("word", "is_legal"), *rows])
            yield f"{tag}.csv", text.getvalue()
        for name, words in self.lists.items():
            genders = self.genders if name == "names" else {}
            yield f"{name}.txt", "".join(f"{word} {genders.get(word, '')}".rstrip() + "\n" for word in words)


def read_word_files(session: Session, folder: str, encoding: Encoding, run: Run) -> WordFiles:
    """Whichever of the files the folder has."""
    written = written_by(session, folder, "grammar words")
    named = [f"{folder.rstrip('/')}/{name}" for name in written or () if file_stem(name) in (*LEGAL_TAGS, *_LISTS)]
    listing = list_inputs(session, named or [folder], "folder of word files")
    paths: dict[str, str] = {}
    for path in (file.path for file in listing.files):
        name = next((name for name in (*LEGAL_TAGS, *_LISTS) if name.lower() == file_stem(path).lower()), None)
        if name and paths.setdefault(name, path) != path:
            raise InputError(f"{paths[name]} and {path} are both the list {name}. Keep one of them in {folder}.")
    if not paths:
        expected = [*(f"{tag}.csv" for tag in LEGAL_TAGS), *(f"{name}.txt" for name in _LISTS)]
        raise InputError(f"{folder} holds none of the word files: {', '.join(expected)}.")
    run.inputs["word_files"] = {**listing.fingerprint(), "read": sorted(map(os.path.basename, paths.values()))}
    files = WordFiles()
    for name, path in paths.items():
        if name in LEGAL_TAGS:
            files.legal[name] = _decisions(read_records(session, path, _COLUMNS, encoding))
        else:
            _add_list(files, name, read_lines(session, path, encoding))
    if inanimate := [word for word in files.lists.get("animates", ()) if word in built_in("inanimates")]:
        run.skipped["inanimate_animates"] = len(inanimate)
        run.warn(f"Not used as animates, being groups, institutions or vehicles: {some(inanimate, 10)}.")
    return files


def _decisions(records: list[PlacedRecord]) -> dict[str, bool]:
    """A word that is listed twice has the later decision."""
    for record in records:
        if not record.text and flag(record, "is_legal"):
            raise InputError(f"{record.where}: a legal word is blank. Write the word, or remove the row.")
    return {unshielded(record.text).lower(): flag(record, "is_legal") for record in records if record.text}


def _add_list(files: WordFiles, name: str, lines: list[PlacedRecord]) -> None:
    words = []
    for line in lines:
        word, *more = re.findall(r"[^\s,;]+", line.text.lower()) or [""]
        if name == "names" and len(more) == 1 and more[0] in _GENDERS:
            files.genders[word] = _GENDERS[more[0]]
        elif more:
            gender = ", which may be followed by female or male" if name == "names" else ""
            raise InputError(f"{line.where}: {line.text!r} is several words. Write one on each line{gender}.")
        words += [word] if word else []
    files.lists[name] = list(dict.fromkeys(words))
