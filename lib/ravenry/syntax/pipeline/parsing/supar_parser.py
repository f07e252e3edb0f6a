"""supar: constituency trees and dependency arcs, over spaCy's words and tags.

The models are those of Zhang, Zhou and Li (2020) for trees, and of Dozat and Manning (2017) for arcs.
"""

from __future__ import annotations

import hashlib
import io
import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ravenry.runtime.errors import InputError, first_line, require
from ravenry.runtime.paths import local_path
from ravenry.syntax.config import Kind
from ravenry.syntax.method.parses import Arcs, ParsedSentence, Tree, escaped

MODEL_FILE = "model.pt"


@dataclass(frozen=True)
class SuparModel:
    """A model's file as the driver read it. It travels with the job, so executors download nothing."""

    kind: Kind
    name: str
    """It changes with the weights, and not with the file's name."""
    labels: Sequence[str]
    content: bytes = field(repr=False)

    @classmethod
    def find(cls, location: str, kind: Kind) -> SuparModel:
        require("supar", "supar", f"--{kind}")
        try:
            content = Path(_file_of(location, kind)).read_bytes()
        except OSError as error:
            raise InputError(f"Cannot read the supar model {location}: {error.strerror}.") from None
        try:
            parser = _loaded(content, "cpu")
        except Exception as error:  # unpickling raises whatever the file's content leads to
            raise InputError(f"{location} is not a supar model that can be loaded: {first_line(error)}.") from None
        if parser.NAME.partition("-")[2] != kind:
            raise InputError(f"{location} is a {parser.NAME} parser, and --{kind} needs a {kind} parser.")
        labels = [label for label in parser.REL.vocab.itos if label != "<bos>"] if kind == "dependency" else []
        return cls(kind, f"{parser.NAME} {hashlib.sha256(content).hexdigest()[:12]}", labels, content)

    def load(self, device: str) -> SuparParser:
        return SuparParser(_loaded(self.content, device), self.kind)


class SuparParser:
    def __init__(self, parser: Any, kind: Kind) -> None:
        self._parser, self._kind = parser, kind
        # Models of the Penn Treebank know brackets only by their escapes.
        self._escapes = kind == "constituency" or "-lrb-" in parser.transform.flattened_fields[0].vocab

    def parse(self, sentences: Sequence[ParsedSentence]) -> list[ParsedSentence]:
        tagged = [sentence.trees[0] for sentence in sentences]
        tokens = [list(zip(self._spelled(own.words), map(escaped, own.tags), strict=True)) for own in tagged]
        found = self._parser.predict(tokens, lang=None, buckets=1, batch_size=1 << 30, verbose=False).sentences
        parsed = []
        for sentence, own, result in zip(sentences, tagged, found, strict=True):
            if self._kind == "dependency":
                parsed.append(sentence._replace(arcs=[Arcs(own.words, list(result.arcs), list(result.rels)).checked()]))
            else:
                parsed.append(sentence._replace(trees=[_unwrapped(result.trees)._replace(words=own.words)]))
        return parsed

    def _spelled(self, words: Sequence[str]) -> list[str]:
        return [word if word == "&" or not self._escapes else escaped(word) for word in words]


def prepare_supar(device: str) -> None:
    """Put supar's inputs on `device`, not on any GPU that torch sees, and hide torch's notices about supar's code."""
    from supar.utils.field import Field

    Field.device = device
    warnings.filterwarnings("ignore", message=".*deprecated", module=r"supar\.")


def _unwrapped(root: Any) -> Tree:
    """supar's tree without its wrapper. Several phrases right under the wrapper get the parent X."""
    from nltk import Tree as Brackets

    return Tree.read((root[0] if len(root) == 1 else Brackets("X", list(root))).pformat(1 << 30))


def _file_of(location: str, kind: Kind) -> str:
    if os.path.exists(path := local_path(location)):
        return os.path.join(path, MODEL_FILE) if os.path.isdir(path) else path
    import supar
    from supar.utils.fn import download

    names = [name for name in supar.NAME if f"-{kind[:3]}-" in name]
    if location not in names:
        raise InputError(
            f"The supar model {location} is not a file, and not one of the pretrained {kind} models: "
            f"{', '.join(names)}. `ravenry train-parser` makes one from a treebank."
        )
    try:
        return download(supar.MODEL["github"][location])
    except (RuntimeError, OSError):
        raise InputError(
            f"Cannot download the supar model {location} from {supar.MODEL['github'][location]}. Unpack a copy and "
            "give its path, or make a model from a treebank with `ravenry train-parser`."
        ) from None


def _loaded(content: bytes, device: str) -> Any:
    """supar's own `load` takes no device, and current torch refuses the settings that it pickles."""
    import supar
    import torch

    state = torch.load(io.BytesIO(content), map_location="cpu", weights_only=False)
    parser = supar.PARSER[state["name"]]
    model = parser.MODEL(**state["args"]).load_pretrained(state["pretrained"])
    model.load_state_dict(state["state_dict"], strict=False)
    prepare_supar(device)
    return parser(state["args"], model.to(device), state["transform"])
