"""Finding a spaCy model on the driver, and loading it on an executor."""

from __future__ import annotations

import hashlib
import importlib.util
import json
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ravenry.runtime.errors import InputError, first_line, require

_NEVER_USED = ("ner", "entity_ruler", "lemmatizer", "attribute_ruler", "senter", "sentencizer", "textcat")


@dataclass(frozen=True)
class SpacyFiles:
    """An installed model or a model's folder, found without loading it."""

    location: str
    name: str
    """It changes with the weights."""
    labels: Mapping[str, Sequence[str]] = field(compare=False)
    """Those of each of its parts, such as `tagger`."""

    @classmethod
    def find(cls, location: str, purpose: str) -> SpacyFiles:
        require("spacy", "syntax", purpose)
        folder = Path(location).expanduser()
        package = importlib.util.find_spec(location) if location.isidentifier() and not folder.is_dir() else None
        try:
            meta = json.loads(((Path(package.origin or "").parent if package else folder) / "meta.json").read_bytes())
            name, labels = f"{meta['lang']}_{meta['name']} {meta['version']}", meta["labels"]
        except (OSError, ValueError, KeyError):
            raise InputError(
                f"The spaCy model {location} is not installed, and is not a model's folder. "
                f"Run: {sys.executable} -m spacy download {location}"
            ) from None
        if package is None:
            location, name = os.path.abspath(folder), f"{name} {_digest(folder)}"
        return cls(location, name, labels)

    def load(self, device: str = "cpu", without: Iterable[str] = ()) -> Any:
        """Its tagger and parser, less the parts named in `without`."""
        import spacy

        _use(device)
        try:
            return spacy.load(self.location, exclude=[*_NEVER_USED, *without])
        except (OSError, ValueError) as error:
            raise InputError(
                f"Cannot load the spaCy model {self.location}: {first_line(error)}. Every executor must have it."
            ) from None


def _use(device: str) -> None:
    from thinc.api import NumpyOps, require_gpu, set_current_ops

    if device == "cpu":
        set_current_ops(NumpyOps(use_blis=False))  # NumPy's BLAS is much the faster on batches
        return
    try:
        require_gpu(int(device.partition(":")[2] or 0))
    except ValueError as error:
        raise InputError(f"spaCy cannot use the GPU: {first_line(error)}. Install CuPy, or use --device cpu.") from None


def _digest(folder: Path) -> str:
    digest = hashlib.sha256()
    for file in sorted(path for path in folder.rglob("*") if path.is_file()):
        digest.update(file.read_bytes())
    return digest.hexdigest()[:12]
