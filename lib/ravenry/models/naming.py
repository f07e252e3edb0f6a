"""From what the user typed to named models: several at once, revisions, and folders of checkpoints."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from ravenry.models.config import MODEL, ScoringOptions
from ravenry.models.interface import Backend, Method
from ravenry.models.model import open_backend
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


def open_named(model: NamedModel, method: Method, options: ScoringOptions, among: Sequence[NamedModel]) -> Backend:
    """Check one of several models that share their options."""
    own: dict[str, Any] = {"revision": model.revision or options.revision}
    is_served = isinstance(model, ServedModel)
    if not is_served and any(isinstance(other, ServedModel) for other in among):
        own["base_url"] = None  # it is for the served models beside this one
    return open_backend(f"{'openai' if is_served else 'hf'}:{model.source}", method, options.model_copy(update=own))


def step_of(name: str) -> tuple[str, int] | None:
    """The series and the training step of a name such as `run/checkpoint-500`, `pythia@step1000` or `mine@3`."""
    *_, last = None, *_STEP.finditer(name)
    return ((name[: last.start()] + name[last.end() :]).rstrip("/") or "model", int(last[1])) if last else None
