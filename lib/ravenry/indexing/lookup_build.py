"""Building the shards of a lookup index in tasks. A build that was stopped keeps those that were finished.

That does not hold for a corpus of tables, whose rows may fall to other tasks. Once an index has shards, every append
adds its own. `--append --lookup` with the same corpus and reading flags gives them to an index that has none. If some
of its files are not named, or it holds tables, the shards get only tokens, as they do from token files. Earlier
versions of such an index are still scanned.
"""

from __future__ import annotations

import json
import math
import os
import uuid
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import Any

from ravenry.corpus.index.manifest import LOOKUP_FOLDER, LookupSegment, Manifest, ShardFile
from ravenry.corpus.lookup.shard_file import CHECKSUMS_SUFFIX, FORMAT
from ravenry.corpus.lookup.writing import write_shards
from ravenry.corpus.tokenizers import Tokenizer
from ravenry.corpus.tokens import Corpus, TokenBlock
from ravenry.runtime.errors import InputError
from ravenry.runtime.filesystems.local import LocalFiles
from ravenry.runtime.paths import local_path
from ravenry.runtime.resume import work_key
from ravenry.runtime.session import Session, local_cores
from ravenry.runtime.tasks import Feed, over_feeds, task_number
from ravenry.version import __version__

_LEAST_SHARD_TOKENS = 1 << 20
"""A small corpus is not divided just to keep every core busy."""


def build_segment(
    session: Session, corpus: Corpus, folder: str, tokens: int, shard_tokens: int, identity: Any
) -> LookupSegment:
    """The corpus has so many `tokens`, and `identity` tells it apart."""
    tasks = max(1, math.ceil(tokens / shard_tokens))
    feeds = corpus.feeds(session)
    plan = None
    if session.needs_spark(sum(feed.weight for feed in feeds)):
        spark = session.get()
        if cores := local_cores(spark):
            tasks = max(tasks, min(math.ceil(tasks / cores) * cores, tokens // _LEAST_SHARD_TOKENS))
        feeds = [feed.as_frame(spark) for feed in feeds]
        # The rows of a table may fall to other tasks next time, so its shards are never used again.
        plan = [feed.tasks or uuid.uuid4().hex for feed in feeds]
        feeds = [_in_fewer_tasks(feed, tasks) for feed in feeds]
    name = work_key(FORMAT, __version__, identity, plan, tasks, shard_tokens)[:16]
    os.makedirs(path := f"{local_path(folder)}/{LOOKUP_FOLDER}/{name}", exist_ok=True)
    work = partial(_build_task, corpus.tokenizer, path, shard_tokens * 3 // 2)
    shards, _ = over_feeds(session, feeds, work, _join)
    if (found := sum(shard.tokens for shard in shards)) != tokens:
        LocalFiles().rm(path)
        raise InputError(
            f"The index holds {tokens:,} tokens of {corpus.name}, but reading it again gave {found:,}. Give the flags "
            "that the index was built with, or build it again with --replace."
        )
    return LookupSegment(format=FORMAT, name=name, shards=sorted(shards, key=lambda shard: shard.name))


def tidy_segments(folder: str, committed: Manifest) -> None:
    """Remove all that the manifest does not name."""
    store, root = LocalFiles(), f"{folder}/{LOOKUP_FOLDER}"
    kept = {segment.name: {shard.name for shard in segment.shards} for segment in committed.lookup_segments()}
    stale = [name for name in store.names(root) if name not in kept]
    for name, shards in kept.items():
        stale += [
            f"{name}/{file}"
            for file in store.names(f"{root}/{name}")
            if file.removesuffix(CHECKSUMS_SUFFIX) not in shards
        ]
    for path in [f"{root}/{name}" for name in stale] if kept else [root]:
        store.rm(path)


def _in_fewer_tasks(feed: Feed, tasks: int) -> Feed:
    return feed._replace(source=feed.frame.coalesce(tasks), tasks=min(tasks, feed.tasks or tasks))


def _build_task(tokenizer: Tokenizer, folder: str, most_tokens: int, blocks: Iterator[TokenBlock]) -> list[ShardFile]:
    store = LocalFiles()
    if not os.path.isdir(folder):
        raise InputError(f"An executor cannot see {folder}. Choose an --out that all machines share.")
    prefix = f"{folder}/shard-{task_number():05}"
    if store.exists(finished := f"{prefix}.json"):
        shards = [ShardFile(**own) for own in json.loads(store.cat_file(finished))]
        if all(store.exists(path := f"{folder}/{own.name}") and os.path.getsize(path) == own.size for own in shards):
            return shards
    shards = list(write_shards(blocks, tokenizer, prefix, most_tokens))
    store.pipe_file(finished, json.dumps([shard.model_dump() for shard in shards]).encode())
    return shards


def _join(results: list[list[ShardFile]]) -> list[ShardFile]:
    return list(chain.from_iterable(results))
