"""RAVEN's file formats: pointwise scores, which are also read, and `.ngram_report`."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ravenry.corpus.sequences import Sequences
from ravenry.corpus.tokenizers import Tokenizer
from ravenry.corpus.tokens import Ints
from ravenry.io.columns import Wanted
from ravenry.io.config import Encoding
from ravenry.io.names import COMPRESSIONS
from ravenry.io.passages import file_stem, read_rows, split_name
from ravenry.novelty.config import Context
from ravenry.novelty.method.passages import ModelPassages, Passages
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session

_END_OF_PROMPT = "<END_OF_PROMPT>"
_SUFFIXES = {
    "training": "training",
    "context": "context",
    "prompt": "context",
    "previous_generation": "context",
    "context_and_training": "both",
    "training_and_context": "both",
}


def pointwise_name(passages: Passages, model: ModelPassages, source: str, context: Context) -> str:
    """The original's name for the file. Models whose files have the same name get their own name in front."""
    shared = Counter(other.file_name.casefold() for other in passages.models)[model.file_name.casefold()] > 1
    base = f"{model.name}.{model.file_name}" if shared else model.file_name
    suffix = {"training": "training", "context": context, "both": "context_and_training"}[source]
    return f"{base.replace('%', '%25').replace('/', '%2F') if shared else base}.{suffix}_pointwise"


def pointwise_lines(passages: Passages, model: ModelPassages, source: str, scores: Ints) -> Iterator[str]:
    for rows, tokens in passages.sequences.pieces(model.rows):
        yield from _pointwise_lines(passages, rows, tokens, source, scores)


def _pointwise_lines(passages: Passages, rows: slice, tokens: slice, source: str, scores: Ints) -> Iterator[str]:
    sequences = passages.sequences
    words, values = sequences.words.cast(pa.large_string()), scores[tokens]
    endings = pa.array([f"/{score}" for score in range(int(values.max(initial=0)) + 1)], pa.large_string())
    nothing, space = pa.scalar("", pa.large_string()), pa.scalar(" ", pa.large_string())
    items = pc.binary_join_element_wise(words.take(sequences.ids[tokens]), endings.take(values), nothing)
    bounds = np.column_stack([passages.generation_starts[rows], sequences.stops[rows]]).ravel()
    halves = pc.binary_join(
        pa.LargeListArray.from_arrays(np.append(0, bounds - tokens.start), items), space
    ).to_pylist()
    for prompt, generation in zip(halves[::2], halves[1::2], strict=True):
        line = f"{prompt} {_END_OF_PROMPT} {generation}"
        yield (line.strip(" ") if source == "both" else line) + "\n"  # the original's merging script trims its lines


def ngram_report(file_name: str, figures: dict[str, Any], corpus: dict[str, Any], perplexity: float | None) -> str:
    """The original's layout, with its irregular spacing, so that scripts that parse it keep working."""
    means = {name: figure["value"] for name, figure in figures["mean_scores"].items()}
    positions, ngrams, copies = figures["by_position"], figures["ngrams"], figures["supercopies"]
    listed = sum(count > 0 for count in ngrams["copied"])
    lines = [f"Generation filename: {file_name}", ""]
    lines += [] if perplexity is None else [f"Perplexity: {perplexity}"]
    lines += [
        f"Pointwise score: {means['score']}",
        f"Inverse pointwise score: {means['inverse']}",
        f"Log2 pointwise score: {means['log2']}",
        f"Ln pointwise score:{means['ln']}",
        f"Truncated-5 pointwise score:{means['truncated_5']}",
        "",
        *("Average pointwise score by position:", _joined(positions["mean"])),
        *("Binned average pointwise score by position:", _joined(positions["binned"])),
        *("Truncated average pointwise score by position:", _joined(positions["truncated_mean"])),
        *("Truncated binned average pointwise score by position:", _joined(positions["truncated_binned"]), ""),
        f"Overlap sizes: {_joined(ngrams['n'][:listed])}",
        f"Overlap proportions:{_joined(ngrams['overlap'][:listed])}",
        "",
    ]
    if figures["novel_bigrams"]:
        lines += ["Novel bigram examples in context", *figures["novel_bigrams"]["examples"], ""]
    if copies:
        lines += ["Supercopying examples in context", *copies["examples"], ""]
        lines += [f"Length of longest supercopying example: {copies['longest_length']}"]
        lines += ["Longest supercopying example:", copies["longest"] or "", ""]
    lines += _count_lines(copies and copies["training_counts"], corpus.get("random_counts"))
    return "\n".join(lines) + "\n"


def _count_lines(counts: dict[str, Any] | None, random: dict[str, Any] | None) -> Iterator[str]:
    if counts:
        yield f"Average supercopying overlap: {counts['mean'] if counts['all'] else 0}"
        yield f"Average supercopying max overlap: {counts['mean_maximum'] if counts['all'] else 0}"
    if random:
        yield f"Average random overlap: {random['mean'] or 0}"
    if counts:
        yield from ("All supercopying overlaps:", _joined(counts["all"]))
        yield from ("All supercopying max overlaps:", _joined(counts["maxima"]))
    if random:
        yield from ("All random overlaps:", _joined(random["all"]))
    if counts:
        yield from (f"Max supercopy overlap: {counts['maximum']}", "Max supercopy:")
        if counts["most_frequent"] or not counts["all"]:
            yield counts["most_frequent"] or ""


def _joined(values: Sequence[object]) -> str:
    return ",".join(map(str, values))


class _Scored(NamedTuple):
    location: str
    file_name: str
    halves: list[list[str]]
    scores: list[int]


def read_pointwise(
    session: Session, items: Sequence[str], encoding: Encoding, run: Run
) -> tuple[Passages, dict[str, Ints]]:
    """Passages and scores from pointwise files. A file's name tells its source and, by default, its model."""
    models: dict[str, dict[str, _Scored]] = {}
    for name, location in map(split_name, items):
        file_name, source = _named(location)
        texts = read_rows(session, location, "pointwise file", Wanted(), "text", encoding=encoding)
        if not texts.texts:
            raise InputError(f"The pointwise file {location} is empty.")
        run.inputs.setdefault("pointwise", {})[location] = texts.fingerprint()
        files = models.setdefault(name or file_stem(file_name), {})
        scored = _Scored(location, file_name, *_parsed(location, texts.texts))
        for other_source, other in files.items():
            if other_source == source or other.halves != scored.halves:
                clash = f"both hold {source} scores" if other_source == source else "do not hold the same passages"
                raise InputError(f"{other.location} and {location} {clash}. Give each model a name with NAME=FILE.")
        files[source] = scored
    kinds = {name: sorted(files) for name, files in models.items()}
    if len(set(map(tuple, kinds.values()))) > 1:
        listed = "; ".join(f"{name} has {', '.join(sources)}" for name, sources in kinds.items())
        raise InputError(f"Give the same kinds of pointwise file for every model: {listed}.")
    firsts = {name: next(iter(files.values())) for name, files in models.items()}
    halves = Sequences.of_tokens([half for scored in firsts.values() for half in scored.halves])
    passages = Passages.paired(
        halves,
        [(name, first.file_name, [None] * (len(first.halves) // 2)) for name, first in firsts.items()],
        Tokenizer(),
    )
    sources = next(iter(kinds.values()))
    return passages, {s: np.array([n for files in models.values() for n in files[s].scores], np.int32) for s in sources}


def _named(location: str) -> tuple[str, str]:
    """The name of the generations file that was scored, and the source."""
    stem, suffix = os.path.splitext(os.path.basename(location))
    if suffix in COMPRESSIONS:
        stem, suffix = os.path.splitext(stem)
    kind, marked, _ = suffix[1:].partition("_pointwise")
    if not marked or kind not in _SUFFIXES:
        raise InputError(
            f"Cannot tell what {location} was scored against. Its name must end in .training_pointwise, "
            ".context_pointwise or .context_and_training_pointwise."
        )
    return stem, _SUFFIXES[kind]


def _parsed(location: str, lines: list[str]) -> tuple[list[list[str]], list[int]]:
    halves, scores = [], []
    for number, line in enumerate(lines, 1):
        items = line.split()
        if _END_OF_PROMPT not in items:
            raise InputError(
                f"{location}, line {number}: there is no {_END_OF_PROMPT}, so this is not a pointwise line."
            )
        middle = items.index(_END_OF_PROMPT)
        words = []
        for position, item in enumerate(items[:middle] + items[middle + 1 :]):
            word, _, score = item.rpartition("/")
            if not (word and score.isdecimal() and len(score) < 10 and 1 <= int(score) <= position + 2):
                raise InputError(
                    f"{location}, line {number}: {item[:80]!r} is not WORD/SCORE with a score from 1 to {position + 2}."
                )
            words.append(word)
            scores.append(int(score))
        halves += [words[:middle], words[middle:]]
    return halves, scores
