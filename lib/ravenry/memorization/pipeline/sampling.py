"""Drawing the windows in one pass over the corpus, and counting their copies in a second."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from ravenry.corpus.digest import over_feeds_with_digest
from ravenry.corpus.model_ids import IdBlock, id_blocks
from ravenry.corpus.places import Extents
from ravenry.corpus.stored_meta import meta_at
from ravenry.corpus.tokenizers import Tokenizer
from ravenry.corpus.tokens import Read, content_of
from ravenry.indexing.documents import Documents
from ravenry.io.blocks import Records
from ravenry.io.metadata import Meta
from ravenry.memorization.config import MemorizationOptions
from ravenry.memorization.method import drawing
from ravenry.memorization.method.drawing import Copies, Draw, Survey, Window
from ravenry.memorization.method.fields import in_fields
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session
from ravenry.runtime.tasks import Feed, over_feeds


class Sample(NamedTuple):
    sample: str
    """`uniform`, `short`, `by_count` or `held_out`."""
    file: str
    document: str
    line: int | None
    token_offset: int
    group: str | None
    count: int  # type: ignore[assignment]
    ids: list[int]
    meta: Meta


class Drawn(NamedTuple):
    samples: list[Sample]
    held_out: list[Sample]
    corpus: dict[str, Any]
    """Its name and size, in the model's tokens."""


class _Surveyed(NamedTuple):
    feeds: list[Feed]
    draw: Draw
    found: Survey


def draw_samples(
    session: Session,
    corpus: Documents,
    held_out: Documents | None,
    tokenizer: Tokenizer,
    options: MemorizationOptions,
    run: Run,
) -> Drawn:
    draw = Draw(
        options.window,
        options.samples,
        options.candidates,
        options.seed,
        options.by,
        Extents({}),
        options.shortest_document,
    )
    with run.step("Drawing windows", run.spark_if_used(session)):
        unseen_draw = draw._replace(samples=max(options.samples // 2, 1), candidates=0, column=None)
        unseen = held_out and _survey(session, held_out, tokenizer, unseen_draw, "held-out text", run)
        seen = _survey(session, corpus, tokenizer, draw, "corpus", run)
    by_count = drawing.stratified(seen.found.tally, options.samples // 2)
    uniform, short = drawing.shared_out(seen.found, options.samples - len(by_count))
    others = list(chain(*drawing.shared_out(unseen.found, unseen.draw.samples))) if unseen else []
    if options.by and all(window.group is None for window in (*uniform, *short)):
        raise InputError(
            f"No document that was drawn from {corpus.name} has a value in a column {options.by!r}. Check --by. "
            "A nested column is written with dots, as in meta.source."
        )
    wanted = np.unique(
        np.array([*by_count, *(window.content_hash for window in (*uniform, *short, *others))], np.uint64)
    )
    with run.step("Counting their copies", run.spark_if_used(session)):
        work = partial(_on_ids, partial(drawing.find_copies, seen.draw, wanted), tokenizer, draw.size)
        copies, _ = over_feeds(session, seen.feeds, work, drawing.merge_copies)
    first_places = {window.content_hash: window for _, window in sorted(copies.values(), key=lambda own: own[1].ids)}
    samples = [_sample("uniform", window, copies, seen.draw) for window in uniform]
    samples += [_sample("short", window, copies, seen.draw) for window in short]
    samples += [_sample("by_count", first_places[content], copies, seen.draw) for content in by_count]
    unseen_samples = [_sample("held_out", window, copies, unseen.draw) for window in others] if unseen else []
    sizes = {name: getattr(seen.found, name) for name in drawing.SIZES}
    return Drawn(samples, unseen_samples, {"name": corpus.name, **sizes, "digest": corpus.digest.value})


def _survey(session: Session, documents: Documents, tokenizer: Tokenizer, draw: Draw, what: str, run: Run) -> _Surveyed:
    feeds, extents = documents.feeds(session)
    draw = draw._replace(extents=extents)
    work = partial(_on_ids, partial(drawing.survey, draw), tokenizer, draw.size)
    merge = partial(drawing.merge_surveys, draw)
    found, skipped = over_feeds_with_digest(session, feeds, work, merge, content_of, documents.digest)
    run.skip(skipped, f"Part of the {what} was skipped", "No window is drawn or counted there.")
    if not (found.windows or found.short_documents):
        raise InputError(
            f"No document of the {what} {documents.name} is long enough: a test needs {draw.shortest:,} tokens, and "
            f"the longest document has {found.longest:,}. Check that the right column is read."
        )
    return _Surveyed(feeds, draw, found)


def _on_ids(work: Callable[[Iterator[IdBlock]], Any], tokenizer: Tokenizer, size: int, reads: Iterator[Read]) -> Any:
    reads = ((part, in_fields(block) if isinstance(block, Records) else block) for part, block in reads)
    return work(id_blocks(reads, tokenizer.definition, size - 1))


def _sample(kind: str, window: Window, copies: Copies, draw: Draw) -> Sample:
    file = window.origin.part.file
    document, line = os.path.basename(file), None
    if window.origin.row is not None:
        _, document, line, *_ = draw.extents.source_in_record(window.origin, window.offset)
    count = copies[window.ids][0] if window.ids in copies else 0
    group = window.group if draw.column else file
    meta = meta_at(window.origin.meta, None)  # a PDF's pages are not counted in the model's tokens
    return Sample(kind, file, document, line, window.offset, group, count, window.tokens, meta)
