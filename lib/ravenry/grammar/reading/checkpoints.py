"""From what the user typed to named models, and from names to series of checkpoints."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ravenry.grammar.config import MODEL
from ravenry.runtime.errors import InputError

_STEP = re.compile(
    r"(?:@|[-_/@]?(?<![a-z])(?:global_)?(?:checkpoint|ckpt|steps?|epoch|iter)[-_=]?)(\d+)", re.IGNORECASE
)


class NamedModel(NamedTuple):
    name: str
    source: str
    revision: str | None = None


class ServedModel(NamedModel):
    """`source` is its name on a server."""


def named_models(items: Sequence[str]) -> list[NamedModel]:
    """Each item is `[NAME=]hf:SOURCE[@REVISION]` or `[NAME=]openai:SOURCE`.

    A glob stands for its folders, in the order of their steps.
    """
    models: list[NamedModel] = []
    for parts in filter(None, map(MODEL.fullmatch, items)):
        name, source = parts["name"], parts["source"]
        if parts["back_end"] == "openai":
            models.append(ServedModel(name or parts[0], source))
        elif os.path.isdir(os.path.expanduser(source)):
            models.append(NamedModel(name or parts[0], source))
        elif glob.has_magic(source):
            folders = sorted(path.rstrip("/") for path in glob.glob(os.path.expanduser(source)) if os.path.isdir(path))
            if not folders:
                raise InputError(f"No folder matches the model pattern {source}.")
            for folder in sorted(folders, key=lambda folder: step_of(folder) or ("", 0)):
                step = step_of(os.path.basename(folder))
                own = f"{name}@{step[1]}" if step else f"{name}/{os.path.basename(folder)}"
                models.append(NamedModel(own if name else f"hf:{folder}", folder))
        else:
            repository, _, revision = source.partition("@")
            models.append(NamedModel(name or parts[0], repository, revision or None))
    return models


def step_of(name: str) -> tuple[str, int] | None:
    """The series and the training step of a name such as `run/checkpoint-500`, `pythia@step1000` or `mine@3`."""
    *_, last = None, *_STEP.finditer(name)
    return ((name[: last.start()] + name[last.end() :]).rstrip("/") or "model", int(last[1])) if last else None


def series_of(names: Iterable[str]) -> dict[str, dict[int, str]]:
    """The name at each step, in order, of every series that has several checkpoints."""
    series: dict[str, dict[int, str]] = {}
    for (title, step), name in sorted((found, name) for name in names if (found := step_of(name))):
        series.setdefault(title, {})[step] = name
    return {title: steps for title, steps in series.items() if len(steps) > 1}
