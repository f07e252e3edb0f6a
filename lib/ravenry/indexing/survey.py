"""A first look at what is to be indexed: which files are new, whether they can be read, and how large each split is."""

from __future__ import annotations

import hashlib
import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, pairwise

from ravenry.corpus.index.manifest import IndexedFile
from ravenry.corpus.index.shards import LOOKAHEAD
from ravenry.corpus.places import Extent, Extents
from ravenry.corpus.text_corpus import TextCorpus
from ravenry.corpus.tokenizers import Tokenizer
from ravenry.corpus.tokens import Part, TokenBlock, over_corpus
from ravenry.io.files import opened
from ravenry.io.listing import File
from ravenry.runtime.errors import InputError
from ravenry.runtime.filesystems.access import file_systems, is_on_hub
from ravenry.runtime.filesystems.base import FileSystem
from ravenry.runtime.paths import is_remote, store_of
from ravenry.runtime.session import Session
from ravenry.runtime.tasks import over_feeds, unit_feed

_DIGEST_BYTES = 32 << 20


def new_files(session: Session, files: list[File], indexed: list[IndexedFile]) -> list[IndexedFile]:
    """The files that the index lacks. One with the name and content of an indexed file has only moved."""
    by_path = {file.path: file for file in indexed}
    by_content = {_content(file) for file in indexed if file.digest}
    new = []
    for file in _touched_files(session, files, indexed):
        if file.path in by_path and (file.digest is None or file.digest != by_path[file.path].digest):
            raise InputError(f"{file.path} has changed since it was indexed. Build the index again with --replace.")
        if _content(file) not in by_content:
            new.append(file)
    return new


def missing_files(session: Session, files: list[File], indexed: list[IndexedFile]) -> list[str]:
    """The indexed files that are not among these, in their place or moved, with the same content."""
    given = set(files)
    doubted = [file for file in indexed if File(file.path, file.size, file.modified) not in given]
    names = {os.path.basename(file.path) for file in doubted}
    namesakes = [file for file in files if os.path.basename(file.path) in names]
    contents = {_content(file) for file in _touched_files(session, namesakes, indexed) if file.digest}
    return [file.path for file in doubted if _content(file) not in contents]


def _content(file: IndexedFile) -> tuple[str, str | None]:
    return os.path.basename(file.path), file.digest


def _touched_files(session: Session, files: list[File], indexed: list[IndexedFile]) -> list[IndexedFile]:
    """Those whose path, size or time the index does not have, with their digests."""
    known = {File(file.path, file.size, file.modified) for file in indexed}
    touched = [file for file in files if file not in known]
    digests = _digests(session, [file for file in touched if not is_remote(file.path) or is_on_hub(file.path)])
    return [IndexedFile(**file._asdict(), digest=digests.get(file.path)) for file in touched]


def _digests(session: Session, files: list[File]) -> dict[str, str]:
    """SHA-256 of the SHA-256 of each 32 MiB, so that tasks can share a large file."""
    ranges = [
        (file.path, start, min(_DIGEST_BYTES, file.size - start))
        for file in files
        for start in range(0, file.size, _DIGEST_BYTES)
    ]
    stores = file_systems(session, (file.path for file in files))
    feeds = [unit_feed(ranges, [size for _, _, size in ranges], partial(_digest, stores))] if ranges else []
    hashed, _ = over_feeds(session, feeds, list, lambda lists: list(chain.from_iterable(lists)))
    digests = {file.path: hashlib.sha256() for file in files}
    for path, _, digest in sorted(hashed):
        digests[path].update(digest)
    return {path: digest.hexdigest() for path, digest in digests.items()}


def _digest(
    stores: dict[str, FileSystem], piece: tuple[str, int, int], _: Counter[str]
) -> Iterator[tuple[str, int, bytes]]:
    path, start, size = piece
    with opened(path, stores[store_of(path)]) as file:
        file.seek(start)
        yield path, start, hashlib.sha256(file.read(size)).digest()


@dataclass
class Survey:
    blocks: int = 0
    """How many hold a document or a piece of one."""
    has_text: bool = False
    digest: str | None = None
    sizes: dict[Part, Extent] = field(default_factory=dict)
    heads: dict[Part, list[str]] = field(default_factory=dict)

    def following(self, extents: Extents) -> dict[Part, list[str]]:
        """The tokens that come after each split of a long document."""
        following: dict[Part, list[str]] = {}
        for parts in extents.parts.values():
            for later, earlier in pairwise(reversed(parts)):
                if later in self.heads:
                    following[earlier] = (self.heads[later] + following.get(later, []))[:LOOKAHEAD]
        return following


def survey(session: Session, corpus: TextCorpus) -> tuple[Survey, Counter[str]]:
    """Read the whole corpus, so that a fault stops the build before anything is written."""
    if not corpus.tokenizer.is_compiled and not corpus.token_files and not corpus.splits_documents(session):
        corpus = replace(corpus, tokenizer=Tokenizer())  # only rows and lines need counting, so skip the slow tokenizer
    found, skipped = over_corpus(session, corpus, partial(_survey, corpus.tokenizer.eos), _merge)
    found.digest = corpus.digest.value
    return found, skipped


def _survey(eos: str | None, blocks: Iterator[TokenBlock]) -> Survey:
    found = Survey()
    for block in blocks:
        found.blocks += block.rows is None or len(block.rows) > 0
        found.has_text = found.has_text or block.census(False).words > 0
        if block.part.split:
            found.sizes[block.part] = Extent.until_end_of(block)
            if block.rows is None and len(head := found.heads.setdefault(block.part, [])) < LOOKAHEAD:
                head += block.strings(0, LOOKAHEAD - len(head), eos)
    return found


def _merge(surveys: list[Survey]) -> Survey:
    merged = Survey(sum(found.blocks for found in surveys), any(found.has_text for found in surveys))
    for found in surveys:
        merged.sizes |= found.sizes
        merged.heads |= found.heads
    return merged
