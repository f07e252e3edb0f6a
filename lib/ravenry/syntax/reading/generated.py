"""Reading each model's parsed generations: the small side, which the driver holds."""

from __future__ import annotations

import os
from collections import defaultdict
from dataclasses import dataclass

import pyarrow.compute as pc

from ravenry.corpus.tokens import Part
from ravenry.io.blocks import Faults
from ravenry.io.passages import file_stem
from ravenry.runtime.errors import InputError
from ravenry.runtime.frames import collected
from ravenry.runtime.session import Session
from ravenry.syntax.method.census import ParseCensus
from ravenry.syntax.method.parses import ParsedSentence, place_of
from ravenry.syntax.originals.parsed import parsed_name
from ravenry.syntax.reading import conllu, table
from ravenry.syntax.reading.sentences import by_lines, file_sentences, is_conllu, table_sentences
from ravenry.syntax.reading.sources import ParseSource, file_lines


@dataclass
class ModelParses:
    name: str
    file_name: str
    """What RAVEN's files for this model are named after."""
    census: ParseCensus
    sentences: list[ParsedSentence]
    """In order of passage and index."""
    from_files: bool
    """Whether the labels are a file's own, and may need mapping."""

    @property
    def ids(self) -> dict[int, str | None]:
        """The user's own id of each passage, by its number."""
        return {place_of(sentence).passage: sentence.passage_id for sentence in self.sentences}


def read_models(session: Session, source: ParseSource, name: str | None) -> list[ModelParses]:
    """Files hold one model. A table may hold several, and `name` then goes before each of theirs."""
    if source.text_files and source.has_tables:
        raise InputError(f"{source.name} holds both tables and files. Give each its own --generations.")
    models = _from_tables(session, source, name) if source.has_tables else [_from_files(session, source, name)]
    if not any(model.sentences for model in models):
        raise InputError(f"There are no sentences in {source.name}: it is empty.")
    for model in models:
        model.sentences.sort(key=lambda sentence: (place_of(sentence), sentence.text))
        firsts: dict[int, int] = {}
        for passage, first, _ in map(place_of, model.sentences):
            if firsts.setdefault(passage, first) != first:
                raise InputError(
                    f"In {source.name}, passage {passage} has two first generated indices, {firsts[passage]} and "
                    f"{first}. If it holds several models, give each its own --generations."
                )
    return models


def _from_files(session: Session, source: ParseSource, name: str | None) -> ModelParses:
    sentences: list[ParsedSentence] = []
    for file in source.text_files:
        lines = file_lines(session, file.path, by_lines(source.encodings[file.path]))
        own = list(file_sentences(Part(file.path), lines, Faults(), offer_skip=False))
        if is_conllu(file.path):
            own = list(conllu.numbered(own, max((place_of(earlier).passage + 1 for earlier in sentences), default=0)))
        if bare := next((sentence for sentence in own if sentence.place is None), None):
            raise InputError(
                f"{file.path} is not a file of generations: the line of {bare.text[:60]!r} does not end with a "
                "passage, a first generated index and a sentence index. Are --training and --generations swapped?"
            )
        sentences += [sentence for sentence in own if not sentence.is_blank]
    census = ParseCensus(source.name, set(source.parsers))
    census.add_file(sentences)
    name = name or file_stem(source.name)
    file_name = os.path.basename(source.name) if source.name.endswith(".parsed") else parsed_name(name)
    return ModelParses(name, file_name if len(source.text_files) == 1 else parsed_name(name), census, sentences, True)


def _from_tables(session: Session, source: ParseSource, name: str | None) -> list[ModelParses]:
    found: defaultdict[str, tuple[ParseCensus, list[ParsedSentence]]] = defaultdict(
        lambda: (ParseCensus(source.name), [])
    )
    for frame in source.tables(session.get()):
        ids = ["id"] if "id" in frame.columns else []
        rows = collected(table.select_parses(frame, source.name, "model", *table.PLACE_COLUMNS, *ids))
        if any(rows[column].null_count for column in ("model", *table.PLACE_COLUMNS)):
            raise InputError(f"{source.name} has rows without a model, a passage or an index.")
        for model in rows["model"].unique().to_pylist():
            own = rows.filter(pc.equal(rows["model"], model))
            sentences = table_sentences(own, source.name, Faults(), offer_skip=False)
            found[model][0].add_table(sentences, own)
            found[model][1].extend(sentences)
    names = {own: own if name is None else name if len(found) == 1 else f"{name}/{own}" for own in sorted(found)}
    return [ModelParses(new, parsed_name(new), *found[own], False) for own, new in names.items()]
