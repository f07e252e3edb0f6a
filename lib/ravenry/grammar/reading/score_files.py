"""Scores that already exist: Zorro's files, with a sentence and its score on each line, or a table of the two."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from ravenry.grammar.config import GrammarScoreOptions, Order
from ravenry.grammar.reading.pairs import Pair, check_pairs, from_lines
from ravenry.grammar.reading.records import PlacedRecord, list_data, read_lines_or_table
from ravenry.io.cells import has_decimal_commas, number
from ravenry.io.passages import file_stem, split_name
from ravenry.io.rows import Fields
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session

_SAME_SCORE = 0.01


@dataclass
class ScoreFiles:
    """One model's scores. A sentence has the score from its own paradigm's file, or else from any other."""

    name: str
    location: str
    by_file: dict[str, dict[str, float]] = field(default_factory=dict)
    anywhere: dict[str, float] = field(default_factory=dict)
    lines: dict[str, list[PlacedRecord]] = field(default_factory=dict)
    """The sentences of each text file, in order."""

    def of(self, pair: Pair) -> tuple[float, float]:
        own = self.by_file.get(pair.paradigm, {})
        for sentence in pair.sentences:
            if sentence not in self.anywhere:
                raise InputError(
                    f"{pair.where}: {self.location} has no score for {sentence!r}. Sentences are joined by their "
                    "exact text, so give the pairs that were scored."
                )
        good, bad = (own.get(sentence, self.anywhere[sentence]) for sentence in pair.sentences)
        return good, bad

    def pairs(self, order: Order) -> list[Pair]:
        """The pairs that the files' own lines form."""
        if not self.lines:
            raise InputError(f"{self.location} is a table, which does not say which sentences pair up. Give --pairs.")
        return check_pairs([pair for path, lines in self.lines.items() for pair in from_lines(path, lines, order)])


def read_scores(session: Session, options: GrammarScoreOptions, run: Run) -> list[ScoreFiles]:
    """Each of `options.scores` is `PATH` or `NAME=PATH`."""
    sources = []
    columns = {"sentence": [options.sentence_column], "score": [options.score_column]}
    wanted = Fields(columns, flags={name: f"--{name}-column" for name in columns})
    for name, location in map(split_name, options.scores):
        source = ScoreFiles(name or file_stem(location) or location, location)
        listing = list_data(session, [location], "scores", run)
        if listing.tables:
            raise InputError(f"--scores takes files, and {location} is a table. Export its sentence and score columns.")
        run.inputs.setdefault("scores", {})[source.name] = listing.fingerprint()
        for file in listing.files:
            records, are_lines = read_lines_or_table(session, file.path, wanted, options.encoding_of_passages)
            records = [_split(line) for line in records] if are_lines else records
            if not any(record.text for record in records):
                raise InputError(f"{file.path} holds no scores. Remove it, or leave it out with a glob.")
            if are_lines:
                source.lines[file.path] = records
            _add(source, file_stem(file.path), records, options.scores_are == "cross-entropy")
        sources.append(source)
    return sources


def _split(line: PlacedRecord) -> PlacedRecord:
    parts = line.text.rsplit(None, 1)
    return PlacedRecord(line.where, parts[0], {"score": parts[1]}) if len(parts) == 2 else line


def _add(source: ScoreFiles, stem: str, records: Sequence[PlacedRecord], lower_wins: bool) -> None:
    own = source.by_file.setdefault(stem, {})
    decimal_commas = has_decimal_commas(record.fields.get("score") for record in records)
    for where, sentence, fields in (record for record in records if record.text):
        text = fields.get("score", "")
        score = number(text, decimal_commas)
        if score is None:
            raise InputError(
                f"{where}: {text!r} is not a score. Each sentence needs a number after it, such as 0.2665."
            )
        if score < -_SAME_SCORE if lower_wins else score > _SAME_SCORE:
            kinds = ("cross-entropy", "log-probability")[:: 1 if lower_wins else -1]
            raise InputError(f"{where}: {text} cannot be a {kinds[0]}. Did you mean --scores-are {kinds[1]}?")
        if abs(source.anywhere.setdefault(sentence, score) - score) > _SAME_SCORE * max(1, abs(score)):
            raise InputError(
                f"{where}: {sentence!r} scores {text} here and {source.anywhere[sentence]} earlier. "
                "Give each model and method its own --scores."
            )
        own[sentence] = score
