"""Telling which split of a data set each file belongs to, and choosing among the splits.

The first of these gives a file's split:

- The `configs` in the folder's `README.md`. Files that they do not list are left out, with a warning.
- The folders of a saved `DatasetDict`.
- The word `train`, `validation`, `valid`, `val`, `dev`, `test`, `eval` or `holdout` in its path. It must start a name,
  or follow what it also follows for another split. A text file must be named by the split alone, and in a corpus only
  records and token files take the split of their folder. So `Test Pilot.txt` and `eval.py` are in no split.

A corpus is everything but test and validation files. A benchmark, and the source of prompts, is the test split, or else
validation. If no file is named as training data, the whole corpus is read, and a warning names the files that look held
out. Another tells of a README with several configurations.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ravenry.io.names import holds_records, holds_tokens, is_code, suffixes
from ravenry.io.tree import matches_path
from ravenry.report.numbers import counted, some
from ravenry.runtime.errors import InputError

EVERY_SPLIT = "all"
_KINDS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "valid", "val", "dev"), "validation"),
    **dict.fromkeys(("test", "testing", "eval", "evaluation", "holdout", "heldout"), "test"),
}
_KEYWORD = re.compile(rf"(?<![a-z])({'|'.join(_KINDS)})(?![a-z])")
_AFTER_KEYWORD_OF_TEXT = re.compile(r"([-_.]?(part|shard|split|set|data)?\d*(-of-\d+)?)(\.[\w.-]+)?")
_SHARD = re.compile(r"(\w+)-\d{5}-of-\d{5}")
_HELD_OUT = ("test", "validation")

Splits = dict[str, str | None]
"""The split of each file, by its path below the data set's folder. None if nothing says."""


class SplitChoice(NamedTuple):
    """The splits that the user named with `flag`. With none: the training split, or the `held_out` one."""

    asked: Sequence[str] = ()
    flag: str = "--split"
    held_out: bool = False


class Chosen(NamedTuple):
    paths: set[str]
    remarks: list[str]


def kind_of(split: str | None) -> str | None:
    """`train`, `validation` or `test` for a name such as `dev` or `train_sft`; None for any other."""
    keyword = _KEYWORD.search((split or "").lower())
    return _KINDS[keyword[1]] if keyword else None


def splits_by_card(paths: Sequence[str], card: Any) -> Splits:
    """The files that the `configs` of a data set's README name. Empty unless each config names its files."""
    configs = card.get("configs") if isinstance(card, dict) else None
    if not isinstance(configs, list) or not all(isinstance(c, dict) and c.get("data_files") for c in configs):
        return {}
    splits: Splits = {}
    for config in configs:
        for entry in _listed(config["data_files"]):
            split, patterns = (entry.get("split"), entry.get("path")) if isinstance(entry, dict) else ("train", entry)
            for pattern in (pattern for pattern in _listed(patterns) if isinstance(pattern, str)):
                levels = [level for level in f"{config.get('data_dir') or ''}/{pattern}".split("/") if level.strip(".")]
                for path in (path for path in paths if matches_path(path.split("/"), levels)):
                    if path not in splits or kind_of(str(split)) == "train":  # one config may train on another's test
                        splits[path] = str(split)
    return splits


def splits_by_name(paths: Sequence[str], *, every_mention: bool, of_folders: bool = False) -> Splits:
    """The splits that the names of files and folders say.

    A title such as `the_test_of_time.txt` names no split. So, without `every_mention`, the word must start a name,
    or follow what it also follows for another split, as in `wiki.train.tokens` and `wiki.test.tokens`.
    With `of_folders`, a text file takes the split of its folder too.
    """
    mentions = {path: mention for path in paths if (mention := _mention(path, of_folders))}
    kinds_after: dict[str, set[str | None]] = defaultdict(set)
    for before, split in mentions.values():
        kinds_after[before].add(kind_of(split))
    splits: Splits = dict.fromkeys(paths)
    for path, (before, split) in mentions.items():
        if every_mention or not before or len(kinds_after[before]) > 1:
            splits[path] = split
    if any(splits.values()):
        splits |= {path: split for path, (_, split) in mentions.items() if kind_of(split) == "train"}
    return splits


def choose(location: str, splits: Splits, choice: SplitChoice) -> Chosen:
    """The files to read, and what the user should know about those that are not."""
    if EVERY_SPLIT in choice.asked or (choice.asked and not any(splits.values())):
        return Chosen(set(splits), [])
    if choice.asked:
        return Chosen({path for name in choice.asked for path in _named(location, splits, name, choice.flag)}, [])
    kinds = {path: kind_of(split) for path, split in splits.items()}
    if choice.held_out:
        best = next((kind for kind in _HELD_OUT if kind in kinds.values()), None)
        kept = {path for path, kind in kinds.items() if best is None or kind in (best, None)}
    elif any(split and kinds[path] not in _HELD_OUT for path, split in splits.items()):
        kept = {path for path, kind in kinds.items() if kind not in _HELD_OUT}
    else:
        return Chosen(set(splits), _doubts(location, splits, choice.flag))
    if len(kept) == len(splits):
        return Chosen(kept, [])
    read, left_out = (_names({p: splits[p] for p in splits if (p in kept) == side}) for side in (True, False))
    return Chosen(
        kept,
        [
            f"{location} holds several splits. Read: {read}. Left out: {left_out}. "
            f"{choice.flag} NAME chooses a split, and {choice.flag} {EVERY_SPLIT} reads every file."
        ],
    )


def _named(location: str, splits: Splits, name: str, flag: str) -> list[str]:
    """A split's own name selects it. Failing that, `test` selects `test_sft`, and `dev` selects `validation`."""
    name = name.lower()
    paths = [path for path, split in splits.items() if (split or "train").lower() == name]
    if not paths and name in _KINDS:
        paths = [path for path, split in splits.items() if kind_of(split or "train") == _KINDS[name]]
    if not paths:
        known = some(sorted(filter(None, splits.values())))
        raise InputError(f"{location} has no split {name!r}. Give {flag} one of: {known}, {EVERY_SPLIT}.")
    return paths


def _doubts(location: str, splits: Splits, flag: str) -> list[str]:
    """Nothing is left out where no file is named as training data, but held-out files would look like copying."""
    held_out = [path for path, split in splits.items() if kind_of(split) in _HELD_OUT]
    if not held_out or len(set(splits.values())) == 1:
        return []
    return [
        f"{location} has no training split, so all of it is read as training text, though the names of these files "
        f"say that they are held out: {some(held_out, 5)}. Narrow the path, or confirm with {flag} {EVERY_SPLIT}."
    ]


def _mention(path: str, of_folders: bool) -> tuple[str, str] | None:
    """The first split that a path mentions as data sets do, with what comes before it in that name.

    Only records and token ids take the split of their folder. A text file must be named by the split alone, as
    `train.txt` and `wiki.test.tokens` are, since `Test Pilot.txt` and `train_dreams.txt` are books.
    """
    names = path.lower().split("/")
    is_data = holds_records(path) or holds_tokens(path)
    if not is_data and (is_code(path) or suffixes(path)[0] not in (None, "text") or path.endswith(".md")):
        return None
    for name in names if is_data or of_folders else names[-1:]:
        if (shard := _SHARD.match(name)) and _KEYWORD.match(name):
            return "", shard[1]
        keyword = _KEYWORD.search(name)
        if keyword and " " not in name and (is_data or _AFTER_KEYWORD_OF_TEXT.fullmatch(name, keyword.end())):
            return name[: keyword.start()], _KINDS[keyword[1]]
    return None


def _names(splits: Mapping[str, str | None]) -> str:
    files = defaultdict(list)
    for path, split in splits.items():
        files[split or "no split"].append(path)
    return some(
        f"{split} ({paths[0] if len(paths) == 1 else counted(len(paths), 'file')})" for split, paths in files.items()
    )


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
