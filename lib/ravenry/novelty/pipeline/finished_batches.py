"""The batches of a scan that have finished, kept in the result's folder so that a stopped run does not repeat them."""

from __future__ import annotations

import hashlib
import json
import zlib
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any

import pyarrow as pa

from ravenry.contract.runner import Job
from ravenry.corpus.places import Source
from ravenry.corpus.text_corpus import TextCorpus
from ravenry.corpus.tokens import Origin, Part
from ravenry.novelty.config import NoveltyOptions
from ravenry.novelty.method.matches import CopiedSpan, CorpusMatches
from ravenry.novelty.method.passages import Passages
from ravenry.runtime.filesystems.access import file_system
from ravenry.runtime.resume import WorkStore, work_key
from ravenry.runtime.session import Session
from ravenry.runtime.swap import PREFIX
from ravenry.runtime.tasks import Units
from ravenry.search.interface import Search
from ravenry.version import __version__

FORMAT = 1
"""The finished batches of a scan, which a rerun reuses."""
_FOLDER = f"{PREFIX}-scans"
_SPANS_PER_ITEM = 4096


class FinishedBatches:
    """A batch is one row: its scores, its counts of 100-grams, and its spans as compressed JSON."""

    def __init__(self, session: Session, folder: str, key: str) -> None:
        self._session, self._folder, self._key = session, f"{folder}/v{FORMAT}/{key}", key

    @classmethod
    def of(cls, job: Job, search: Search, passages: Passages, options: NoveltyOptions) -> FinishedBatches | None:
        """None if there is nothing to resume, or if another run could not tell that it has the same corpus.

        Whatever an earlier run left is removed once this one has written its result.
        """
        sequences = passages.sequences
        if job.out:
            job.after_writing(partial(file_system(job.session, job.out).rm, f"{job.out}/{_FOLDER}"))
        if not job.out or search.method != "scan" or len(sequences.ids) <= options.batch_tokens:
            return None
        in_units = [isinstance(feed.source, Units) or bool(feed.tasks) for feed in search.corpus.feeds(search.session)]
        if isinstance(search.corpus, TextCorpus) and (search.corpus.frames or not all(in_units)):
            return None  # Spark may divide it differently next time, and sources are named by their parts
        digest = hashlib.sha256(json.dumps(sequences.words.to_pylist()).encode())
        for rows, tokens in sequences.pieces():
            for values in (sequences.ids[tokens], sequences.stops[rows], passages.prompt_lengths[rows]):
                digest.update(values.tobytes())
        of_search = set(NoveltyOptions.model_fields) - {"seed", "resamples", "perplexity", "context"}
        settings = options.model_dump(mode="json", include=of_search)
        key = work_key(__version__, search.corpus.fingerprint(), in_units, settings, digest.hexdigest())
        folder = f"{job.lock()}/{_FOLDER}"
        return cls(search.session, folder, key)

    def add(self, matches: CorpusMatches, tokens: slice, first_span: int) -> None:
        """Store the batch of these tokens, whose spans are the last of `matches`."""
        assert matches.spans is not None and matches.supercopy_counts is not None
        spans = (matches.spans[number] for number in range(first_span, len(matches.spans)))
        packed = [_packed(some) for some in iter(lambda: list(islice(spans, _SPANS_PER_ITEM)), [])]
        arrays = {
            "scores": pa.array(matches.scores[tokens]),
            "supercopy_counts": pa.array(matches.supercopy_counts[tokens]),
            "spans": pa.array(packed, pa.binary()),
        }
        row = {name: pa.ListArray.from_arrays([0, len(values)], values) for name, values in arrays.items()}
        self._store(tokens).add(pa.table({"key": [self._key], **row}))

    def restore(self, matches: CorpusMatches, tokens: slice) -> bool:
        """Put the batch of these tokens into `matches`, if it was stored."""
        assert matches.spans is not None and matches.supercopy_counts is not None
        for row in filter(len, self._store(tokens).find("key", [self._key])):
            matches.scores[tokens] = row["scores"][0].values.to_numpy()
            matches.supercopy_counts[tokens] = row["supercopy_counts"][0].values.to_numpy()
            for packed in row["spans"][0].as_py():
                matches.spans.extend(_unpacked(packed))
            return True
        return False

    def _store(self, tokens: slice) -> WorkStore:
        return WorkStore(self._session, f"{self._folder}/{tokens.start}-{tokens.stop}")


def _packed(spans: Sequence[CopiedSpan]) -> bytes:
    return zlib.compress(json.dumps(spans).encode(), 1)


def _unpacked(packed: bytes) -> Iterator[CopiedSpan]:
    for row, start, length, count, sources, from_prompt in json.loads(zlib.decompress(packed)):
        yield CopiedSpan(row, start, length, count, list(map(_source, sources)), from_prompt)


def _source(fields: list[Any]) -> Source:
    file, document, line, token_offset, (part, *in_part) = fields
    return Source(file, document, line, token_offset, Origin(Part(*part), *in_part))
