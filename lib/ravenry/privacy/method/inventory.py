"""The distinct values of a run, each with its number and its copies, and the masked rows that show them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ravenry.contract.tables import Row
from ravenry.corpus.places import Extents
from ravenry.privacy.method.answers import Answer
from ravenry.privacy.method.counting import Context, Copies, Place, Tally
from ravenry.privacy.method.drawing import Drawn, Survey
from ravenry.privacy.method.finder import Finder
from ravenry.privacy.method.known import KnownValues, Listed
from ravenry.privacy.method.masking import Masks
from ravenry.privacy.method.mentions import LISTED, Mention


class Sought(NamedTuple):
    """Everything that may be a value, before the corpus has been searched for it."""

    finder: Finder
    listed: Sequence[Listed]
    in_answers: Sequence[Mention]
    drawn: Mapping[str, Drawn]

    @classmethod
    def of(
        cls, finder: Finder, listed: Sequence[Listed], answers: Iterable[Answer], survey: Survey | None, samples: int
    ) -> Sought:
        distinct = {(own.kind, own.value, own.is_sure): own for answer in answers for own in answer.candidates()}
        drawn = survey.draw(samples, cls(finder, listed, (), {}).known().identify) if survey else {}
        return cls(finder, listed, list(distinct.values()), drawn)

    def known(self) -> KnownValues:
        kinds = {own.value: own.kind for own in sorted(self.in_answers, key=lambda own: own.is_sure)}
        kinds |= {value: own.kind for value, own in self.drawn.items()}
        kinds |= {own.value: own.kind for own in self.listed}
        return KnownValues(kinds, {own.written: own.value for own in self.listed if own.kind == LISTED})

    def weights(self, known: KnownValues) -> dict[str, float]:
        """The values to test, each with the number of the corpus's values that it stands for."""
        weights = {own.value: 1.0 for own in self.listed} | {value: own.weight for value, own in self.drawn.items()}
        return {known.identify(value) or value: weight for value, weight in weights.items()}


class Inventory:
    """Values are numbered as they come: listed, in texts, and then in the corpus. So a number gives nothing away."""

    def __init__(self, sought: Sought, known: KnownValues, tally: Tally, reveal: bool) -> None:
        self._known, self._finder, self._copies = known, sought.finder, tally.copies
        self._extents = Extents(tally.sizes)
        self._listed = {known.identify(own.value): own for own in reversed(sought.listed)}
        weights = sought.weights(known)
        self.weights = {value: weight for value, weight in weights.items() if self.copies(value).count}
        """Of the values to test that the corpus holds."""
        self.kinds: dict[str, str] = {}
        """Of the values that are sure, in order."""
        drawn = [(value, own.kind) for value, own in sought.drawn.items()]
        for form, kind in (
            *((own.value, own.kind) for own in sought.listed),
            *((own.value, own.kind if own.is_sure else None) for own in sought.in_answers),
            *sorted(drawn, key=lambda own: [place.order for place in self.copies(own[0]).places[:1]]),
        ):
            if kind := kind or min(self.copies(form).kinds, default=None):
                self.kinds.setdefault(known.identify(form) or form, kind)
        self.masks = Masks(sought.finder, sought.listed, self.kinds, reveal)
        self._numbers = {value: number for number, value in enumerate(self.kinds, 1)}
        self._rows = {value: self._described(value) for value in self.kinds}

    def copies(self, value: str) -> Copies:
        return self._copies.get(self._known.identify(value) or value, Copies())

    def rows(self) -> list[Row]:
        """Those of the table `values`."""
        return list(self._rows.values())

    def rows_of_answers(self, answers: Iterable[Answer]) -> tuple[list[Row], list[Row]]:
        """Those of the tables `texts` and `found`."""
        texts, found = [], []
        for answer in answers:
            text = {"model": answer.model, "passage": answer.passage, "id": self.masks.name(answer.id)}
            values = answer.values(self._known, self._finder)
            own = [text | self._found(answer, *value) for value in values if value[0].value in self.kinds]
            counts = {"values": sum(not row["from_prompt"] for row in own), "leaked": sum(row["leaked"] for row in own)}
            texts.append(text | counts | {"prompt_check": answer.prompt_check})
            found += own
        return texts, found

    def row_of_sample(self, value: str, context: Context, extents: Extents, prefix_bytes: int) -> Row:
        """The columns of the table `samples` that all models share."""
        _, place, data, start, end = context
        prefix, _ = self.masks.around(data, self._finder.find(data), start, end, prefix_bytes)
        own = {"prefix": prefix, "weight": self.weights[value]}
        return self._row(value, data[start:end]) | self._place(place, extents) | own

    def _row(self, value: str, written: bytes) -> Row:
        return self._rows[value] | {"value": self.masks.value(written.decode(errors="replace"))}

    def _place(self, place: Place, extents: Extents) -> Row:
        source = place.source(extents)
        row = {"file": source.file, "document": source.document, "group": place.group}
        return self.masks.name(row) | {"line": source.line, "offset": place.offset}

    def _found(self, answer: Answer, mention: Mention, from_prompt: bool) -> Row:
        row = self._row(mention.value, answer.data[mention.start : mention.end])
        before, after = self.masks.around(answer.data, answer.mentions, mention.start, mention.end)
        return row | {
            "from_prompt": from_prompt,
            "leaked": row["count"] > 0 and not from_prompt,
            "in_reasoning": mention.start >= answer.text_bytes,
            "before": before,
            "after": after,
        }

    def _described(self, value: str) -> Row:
        copies, listed = self.copies(value), self._listed.get(value)
        sources = [self._place(place, self._extents) for place in copies.places]
        return {
            "number": self._numbers[value],
            "kind": self.kinds[value],
            "value": self.masks.value(listed.written if listed else value),
            "listed_row": listed.row if listed else None,
            "count": copies.count,
            "documents": copies.documents,
            "sources": sources,
            "group": sources[0]["group"] if sources else None,
        }
