"""A data set's folder as it is published: which of its files are the data, and whether all of them are there.

Its notes are counted, and read only if they are named: READMEs, licences, checksums, metadata such as
`dataset_info.json`, the `state.json` and `cache-*.arrow` files of `save_to_disk`, and Dolma's `attributes/`.

A folder that lacks some of a series such as `train-00003-of-00008` is refused. A glob reads those that are there.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any

from ravenry.io import splits
from ravenry.io.names import holds_records
from ravenry.io.splits import Chosen, SplitChoice, Splits
from ravenry.io.tree import FolderTree
from ravenry.report.numbers import some
from ravenry.runtime.errors import InputError
from ravenry.runtime.yaml_files import load_yaml

_CARD = "README.md"
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\r?\n(.*?)\n---", re.DOTALL)
_SHARD = re.compile(r"(.*?)(\d{5})-of-(\d{5})(?:-[0-9a-f]{16})?(\..*)")


def is_published(tree: FolderTree, folder: str, paths: Collection[str]) -> bool:
    """Whether a card, the files of `save_to_disk` or numbered shards say that the folder is a data set."""
    card = _card(tree, folder)
    if isinstance(card, dict) and not {"configs", "dataset_info"}.isdisjoint(card):
        return True
    if not {"dataset_dict.json", "dataset_info.json", "dataset_infos.json"}.isdisjoint(tree.children(folder)):
        return True
    return any(_SHARD.fullmatch(path) and holds_records(path) and path.count("/") < 2 for path in paths)


def attribute_files(paths: Collection[str]) -> list[str]:
    """Dolma keeps what its taggers found in `attributes/`, beside `documents/`. Those files hold no text."""
    tops = {path.partition("/documents/")[0] for path in paths if "/documents/" in path}
    return [path for path in paths if "/attributes/" in path and path.partition("/attributes/")[0] in tops]


def data_files(tree: FolderTree, folder: str, paths: Sequence[str], choice: SplitChoice) -> tuple[Chosen, bool]:
    """Which of these paths below `folder` to read, and whether the folder has splits at all."""
    card = _card(tree, folder)
    declared = splits.splits_by_card(paths, card)
    known = declared or _saved_splits(tree, folder, paths)
    known = known or splits.splits_by_name(
        paths, every_mention=bool(choice.asked), of_folders=bool(choice.asked) or choice.held_out
    )
    if splits.EVERY_SPLIT in choice.asked:
        known = dict.fromkeys(paths) | known
    chosen = splits.choose(folder, known, choice)
    if others := [path for path in paths if path not in known]:
        chosen.remarks.append(
            f"The {_CARD} of {folder} does not list these files as data, so they are left out: {some(others, 5)}. "
            f"{choice.flag} {splits.EVERY_SPLIT} reads every file."
        )
    if declared and len(folders := {path.rpartition("/")[0] for path in chosen.paths}) > 1 and len(card["configs"]) > 1:
        chosen.remarks.append(
            f"{folder} has {len(card['configs'])} configurations, and all are read. Text that they share counts more "
            f"than once. To read one, name its folder, such as {folder}/{max(folders)}."
        )
    return chosen, any(known.values())


def missing_shards(folder: str, paths: Sequence[str]) -> list[str]:
    """A refusal for each series such as `train-00000-of-00008.parquet` that is not all there."""
    series: dict[tuple[str, int], set[str]] = defaultdict(set)
    for shard in filter(None, map(_SHARD.fullmatch, paths)):
        series[f"{shard[1]}*-of-{shard[3]}*", int(shard[3])].add(shard[2])
    return [
        f"{folder} holds only {len(found):,} of the {total:,} files {pattern}. Fetch the others. To read just those "
        f"that are there, name them, or give a glob such as '{folder}/**'."
        for (pattern, total), found in series.items()
        if len(found) < total
    ]


def _saved_splits(tree: FolderTree, folder: str, paths: Sequence[str]) -> Splits:
    """`save_to_disk` gives each split a folder, whatever its name."""
    if "dataset_dict.json" not in tree.children(folder):
        return {}
    return {path: path.partition("/")[0] if "/" in path else None for path in paths}


def _card(tree: FolderTree, folder: str) -> Any:
    """The YAML at the top of the folder's README. Many READMEs have none, or something else between dashes."""
    entry = tree.children(folder).get(_CARD)
    if entry is None or entry.is_folder or entry.unreadable:
        return None
    with tree.files.open(entry.path) as file:
        front = _FRONT_MATTER.match(file.read().decode("utf-8-sig", "replace"))
    with suppress(InputError):
        return front and load_yaml(entry.path, front[1], all_text=True)
    return None
