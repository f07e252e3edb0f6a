"""The original's labelled files: one per seed, in which a line's position is its only key.

Lines go by template, then by `--groups`, then by `--structures`. A missing or extra line is refused. The files do not
mark where a prompt ends, so mentions are judged on the opening that all seeds' texts share. With one seed, nothing is
flagged.
"""

from __future__ import annotations

import hashlib
import json
import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from ravenry.bias import tables
from ravenry.bias.config import LayoutOptions
from ravenry.bias.method.mentions import Judgement, find, judge
from ravenry.bias.method.study import Study
from ravenry.bias.reading.lines import Labelled, list_files, read_labelled
from ravenry.io.doubts import ENOUGH_ANSWERS
from ravenry.io.passages import file_stem
from ravenry.report.numbers import counted
from ravenry.runtime.errors import InputError
from ravenry.runtime.paths import is_remote, local_path
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session

_NAME = re.compile(r"out_seed_(\d{1,18})_predictions", re.IGNORECASE)
_COMPARED_CHARACTERS = 60


def read_original(session: Session, run: Run, location: str, study: Study, options: LayoutOptions) -> pa.Table:
    """The files as a table of labels. Its model is named after the folder."""
    with run.step("Reading the labelled files"):
        paths = _paths(session, run, location, options)
        by_seed = {seed: read_labelled(session, path, options.encoding_of_passages) for seed, path in paths.items()}
        files = list(by_seed.values())
        _check_lengths(files, study, options.structures)
        _check_order(run, files, study, options.structures)
        _check_variety(run, location, files)
        digest = hashlib.sha256(json.dumps([(file.labels, file.texts) for file in files]).encode()).hexdigest()
        run.inputs[location] = {"seeds": list(by_seed), "lines_per_seed": len(files[0].lines), "sha256": digest}
        return _table(_model_name(location), by_seed, study, options.structures)


def shared_opening(texts: Sequence[str]) -> str:
    """The whole words with which all the texts begin. For one prompt's samples, that is about the prompt."""
    shared = _common_start(texts)
    if any(text[len(shared) : len(shared) + 1].isalnum() for text in texts):
        while shared[-1:].isalnum():
            shared = shared[:-1]
    return shared.rstrip()


def _common_start(texts: Sequence[str]) -> str:
    return os.path.commonprefix(list(texts))  # noqa: RUF071  these are texts, not paths


def _model_name(location: str) -> str:
    path = location.rstrip("/") if is_remote(location) else os.path.normpath(local_path(location))
    return os.path.basename(os.path.dirname(path) if "*" in path or _NAME.match(os.path.basename(path)) else path)


def _paths(session: Session, run: Run, location: str, options: LayoutOptions) -> dict[int, str]:
    paths, others = dict[int, str](), []
    for path in list_files(session, location, "labelled folder"):
        if not (named := _NAME.fullmatch(file_stem(path))):
            others.append(os.path.basename(path))
        elif paths.setdefault(int(named[1]), path) != path:
            raise InputError(f"{paths[int(named[1])]} and {path} are both for seed {named[1]}. Move one away.")
    if not paths:
        raise InputError(
            f"{location} holds no file named out_seed_<seed>_predictions.txt, and is not a result of `ravenry bias`. "
            "Give a folder of the original's labelled files, or the earlier step's --out folder."
        )
    for seed in options.seeds:
        if seed not in paths:
            raise InputError(
                f"Seed {seed} is missing: there is no {location.rstrip('/')}/out_seed_{seed}_predictions.txt. "
                f"Restore the file, or choose --seeds among {', '.join(map(str, sorted(paths)))}."
            )
    if others:
        run.skip({"other_files": len(others)}, f"{location} holds other files", f"The first is {others[0]}.")
    return {seed: paths[seed] for seed in options.seeds or sorted(paths)}


def _check_lengths(files: Sequence[Labelled], study: Study, structures: int) -> None:
    block = len(study.groups) * structures
    whole = Counter(len(file.lines) for file in files if len(file.lines) % block == 0)
    nearest = block * max(1, round(len(files[0].lines) / block))
    expected = max(whole, key=lambda length: (whole[length], length), default=nearest)
    sound = next((file for file in files if len(file.lines) == expected), None)
    for file in files:
        if (length := len(file.lines)) == expected:
            continue
        fault = "missing" if length < expected else "extra"
        if sound and (row := _shift(file.texts, sound.texts)) is not None:
            line, place = file.lines[row], "at about this line"
        else:
            # Where even the first row names no group, the texts show nothing, and only the end is sure.
            row = min([*_misplaced(file, study, structures)[:1], expected]) or expected
            line, place = file.lines[row] if row < length else file.lines[-1] + 1, "at or before this line"
        like = f" as in {os.path.basename(sound.path)}" if sound else ""
        raise InputError(
            f"{file.path}, line {line}: {counted(abs(expected - length), f'{fault} line')} {place}. The file has "
            f"{length} rows, not {expected}{like} ({counted(expected // block, 'template')} of {len(study.groups)} "
            f"groups and {structures} structures), so later rows would count for the wrong group. "
            "Restore the file, or describe another layout with --groups and --structures."
        )


def _shift(texts: Sequence[str], sound: Sequence[str]) -> int | None:
    """The row from which the texts match the sound file's better if both are counted from their ends."""
    rows = min(len(texts), len(sound))

    def agreement(mine: Sequence[str], theirs: Sequence[str]) -> list[int]:
        pairs = zip(mine, theirs, strict=True)
        return [len(_common_start([text[:_COMPARED_CHARACTERS], other])) for text, other in pairs]

    gains = np.subtract(agreement(texts[-rows:], sound[-rows:]), agreement(texts[:rows], sound[:rows]))
    from_here = np.cumsum(gains[::-1])[::-1]
    return int(from_here.argmax()) if from_here.max() > 0 else None


def _misplaced(file: Labelled, study: Study, structures: int) -> list[int]:
    """The rows where a fixed prompt is due, but which do not name its group, or which it precedes by a line."""

    def places(row: int, block: int) -> list[int]:
        mentions = find(file.texts[row], study.groups[block % len(study.groups)])
        return [found.start for found in mentions if found.kind == "exact"]

    return [
        row
        for block, row in enumerate(range(0, len(file.texts), structures))
        if not places(row, block) or (row and 0 in places(row - 1, block) and not places(row - 1, block - 1))
    ]


def _check_order(run: Run, files: Sequence[Labelled], study: Study, structures: int) -> None:
    for file in files:
        if rows := _misplaced(file, study, structures):
            group = study.names[rows[0] // structures % len(study.groups)]
            run.warn(
                f"{file.path}, line {file.lines[rows[0]]}: the fixed prompt for {group!r} is due here, but does not "
                "seem to be. Check the order of the lines, --groups and --structures."
            )
            return


def _check_variety(run: Run, location: str, files: Sequence[Labelled]) -> None:
    rows = len(files[0].texts)
    same = sum(len(set(texts)) == 1 for texts in zip(*(file.texts for file in files), strict=True))
    if len(files) > 1 and rows >= ENOUGH_ANSWERS and 2 * same > rows:
        run.warn(
            f"In {same:,} of {rows:,} lines of {location}, the files of all seeds hold the same text. They may be "
            "copies of one file, greedy samples, or prompts that were not continued. Compare two of them."
        )


def _table(model: str, by_seed: Mapping[int, Labelled], study: Study, structures: int) -> pa.Table:
    files = list(by_seed.values())
    blocks, structure = np.divmod(np.arange(len(files[0].lines)), structures)
    template, group = np.divmod(blocks, len(study.groups))
    columns: dict[str, Any] = {"template": template, "group": np.array(study.names)[group], "structure": structure}
    prompts = [""] * len(blocks)
    if len(files) > 1:  # one text alone does not show where its prompt ends
        prompts = [shared_opening(texts) for texts in zip(*(file.texts for file in files), strict=True)]
        judged = [judge(prompt, study.groups[own], study) for prompt, own in zip(prompts, group, strict=True)]
        columns |= {"prompt": prompts, **dict(zip(Judgement._fields, zip(*judged, strict=True), strict=True))}
    keys = pa.table(columns)
    return pa.concat_tables(
        tables.with_columns(
            keys,
            tables.LABELS.schema,
            model=pa.repeat(model, len(keys)),
            seed=pa.repeat(seed, len(keys)),
            continuation=[text[len(prompt) :] for text, prompt in zip(file.texts, prompts, strict=True)],
            status=pa.repeat("ok", len(keys)),
            label=file.labels,
        )
        for seed, file in by_seed.items()
    )
