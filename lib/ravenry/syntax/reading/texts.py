"""Reading each model's generations with their prompts, or its `.sentences` file."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from ravenry.corpus.detokenize import with_line_breaks
from ravenry.io.blocks import BadInput
from ravenry.io.config import Encoding
from ravenry.io.generations import read_texts
from ravenry.io.listing import list_inputs
from ravenry.io.passages import Rows, file_stem, split_name
from ravenry.io.stored import stored_eos
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session
from ravenry.syntax.config import ParseOptions
from ravenry.syntax.method.parses import BadParse, ParsedSentence
from ravenry.syntax.originals.parsed import read_place
from ravenry.syntax.pipeline.parsing.passages import Split
from ravenry.syntax.reading.sentences import by_lines
from ravenry.syntax.reading.sources import file_lines


class Unsplit(NamedTuple):
    prompts: list[str]
    generations: list[str]
    ids: list[str | None]


def read_generations(session: Session, options: ParseOptions, run: Run) -> dict[str, Unsplit | Split]:
    """Each model's text by its name."""
    if options.prompts and not options.generations:
        raise InputError("--prompts needs --generations.")
    split = [item for item in options.generations if item.lower().endswith(".sentences")]
    unsplit = [item for item in options.generations if item not in split]
    models: dict[str, Unsplit | Split] = {}
    for texts in read_texts(session, unsplit, options.prompts, options, run):
        eos = stored_eos(session, run.inputs["generations"][texts.name]["location"])
        sides = texts.prompts, texts.generations
        prompts, generations = ([with_line_breaks(text, eos) for text in side] for side in sides)
        models[texts.name] = Unsplit(prompts, generations, texts.ids)
    for given, location in map(split_name, split):
        if (name := given or file_stem(location)) in models:
            raise InputError(f"{location} and another input would both be called {name!r}. Name them with NAME=FILE.")
        models[name] = read = _read_sentences(session, location, options.encoding_of_passages)
        sentences = Rows([sentence.text for sentence in read.sentences]).fingerprint()
        run.inputs.setdefault("generations", {})[name] = {"location": location, "sentences": sentences}
    return models


def _read_sentences(session: Session, location: str, encoding: Encoding) -> Split:
    sentences, passages = [], set()
    for file in list_inputs(session, [location], "generations file").files:
        for number, line in (line for line in file_lines(session, file.path, by_lines(encoding)) if line[1].strip()):
            text, *fields = line.rstrip().rsplit("\t", 3)
            try:
                place = read_place(fields)
            except BadParse as problem:
                raise BadInput(str(problem), number).explained(file.path) from None
            passages.add(place.passage)
            sentences += [ParsedSentence(" ".join(text.split()), place=place)] if text.strip() else []
    return Split(sentences, Counter(passages=len(passages)))
