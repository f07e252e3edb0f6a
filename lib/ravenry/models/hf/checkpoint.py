"""Finding a Hugging Face model and learning what it can do, without loading its weights."""

from __future__ import annotations

import hashlib
import json
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from ravenry.models.config import ModelOptions
from ravenry.models.interface import Method
from ravenry.runtime.devices import check_device
from ravenry.runtime.errors import InputError, first_line, require

if TYPE_CHECKING:
    from typing_extensions import Self


Kind = Literal["causal", "sequence-to-sequence", "masked", "classifier"]

_NEEDS: dict[Method, tuple[str, tuple[Kind, ...]]] = {
    "generate": ("generate text", ("causal", "sequence-to-sequence")),
    "score": ("score a continuation", ("causal", "sequence-to-sequence")),
    "score_masked": ("score masked tokens", ("masked",)),
    "score_sentences": ("score whole sentences", ("causal", "masked")),
    "classify": ("classify text", ("classifier",)),
}
_WEIGHTS = ("model.safetensors", "model.safetensors.index.json", "pytorch_model.bin", "pytorch_model.bin.index.json")
_DEFINING = (
    "*.safetensors",
    "pytorch_model*.bin",
    "*config*.json",
    "*token*",
    "*vocab*",
    "merges.txt",
    "*.model",
    "*.jinja",
)


@dataclass(frozen=True)
class Checkpoint:
    source: str
    """A name on the hub, or an absolute path."""
    commit: str | None
    fingerprint: str
    kind: Kind
    chat: bool
    parameters: int
    """About how many the model has."""
    options: ModelOptions

    @classmethod
    def open(cls, name: str, method: Method, options: ModelOptions) -> Self:
        for package in ("torch", "transformers"):
            require(package, "models", "A Hugging Face model")
        if options.base_url:
            raise InputError(f"--base-url is for a model behind an API. Did you mean openai:{name}?")
        if options.device != "auto" and options.partitions is None:
            check_device(options.device, f"--device is {options.device}")
        folder = os.path.abspath(os.path.expanduser(name))
        is_folder = os.path.isdir(folder)
        source = folder if is_folder else name
        try:
            commit = None if is_folder else _commit(name, options.revision)
            kind, has_template, parameters = _inspect(source, commit, method)
        except InputError:
            raise
        except Exception as error:  # the libraries raise many kinds, for missing, private and damaged models alike
            raise InputError(
                f"Cannot load the model hf:{name}: {first_line(error)}. Give a folder that holds a model and its "
                "tokenizer, or a name on the Hugging Face hub. A private or gated model needs HF_TOKEN."
            ) from None
        if options.chat and not has_template:
            raise InputError(f"hf:{name} has no chat template. Leave out --chat.")
        chat = method == "generate" and has_template and options.chat is not False
        return cls(source, commit, commit or _digest(Path(folder)), kind, chat, parameters, options)

    @property
    def identity(self) -> dict[str, Any]:
        return {
            "name": f"hf:{self.source}",
            "kind": self.kind,
            "fingerprint": self.fingerprint,
            "precision": self.options.precision,
            "chat": self.chat,
        }

    @property
    def weight_bytes(self) -> int:
        """About how much memory the loaded weights take."""
        return self.parameters * _width(self.options.precision)


def quiet_transformers() -> None:
    """Keep the library's advice and progress bars out of the terminal. What matters is checked and reported here."""
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()


def _commit(name: str, revision: str | None) -> str:
    """The commit that the name stands for now, so that every executor loads the same one."""
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(name, "config.json", revision=revision)).parent.name


def _inspect(source: str, commit: str | None, method: Method) -> tuple[Kind, bool, int]:
    from transformers import AutoConfig, AutoTokenizer

    quiet_transformers()
    config = AutoConfig.from_pretrained(source, revision=commit, trust_remote_code=False)
    kind = _kind(config)
    action, kinds = _NEEDS[method]
    if kind not in kinds:
        raise InputError(f"hf:{source} is a {kind} model, so it cannot {action}. Choose a {' or '.join(kinds)} model.")
    tokenizer = AutoTokenizer.from_pretrained(source, revision=commit, trust_remote_code=False)
    if len(tokenizer) <= len(set(tokenizer.all_special_tokens)) + 1:
        raise ValueError("it has no tokenizer files")
    stored_as = config.to_dict().get("dtype") or config.to_dict().get("torch_dtype")
    return kind, bool(tokenizer.chat_template), _weight_bytes(source, commit) // _width(str(stored_as))


def _width(precision: str) -> int:
    return 2 if precision.endswith("16") else 4


def _weight_bytes(source: str, commit: str | None) -> int:
    """The size of the weights. This fetches them if they are one file; tasks fetch the parts of a larger model."""
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError

    for name in _WEIGHTS:
        with suppress(EntryNotFoundError, FileNotFoundError):
            file = Path(hf_hub_download(source, name, revision=commit)) if commit else Path(source, name)
            if file.suffix == ".json":
                return int(json.loads(file.read_bytes()).get("metadata", {}).get("total_size", 0))
            return file.stat().st_size
    raise ValueError("it has no PyTorch weights")


def _kind(config: Any) -> Kind:
    from transformers.models.auto import modeling_auto as auto

    classes = set(config.architectures or ())
    if classes & set(auto.MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING_NAMES.values()):
        return "classifier"
    if classes & set(auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES.values()):
        return "causal"
    by_family: dict[Kind, Any] = {
        "sequence-to-sequence": auto.MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING_NAMES,
        "masked": auto.MODEL_FOR_MASKED_LM_MAPPING_NAMES,
        "causal": auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES,
    }
    for kind, families in by_family.items():
        if config.model_type in families:
            return kind
    raise ValueError(f"its type, {config.model_type}, is not a language model")


def _digest(folder: Path) -> str:
    """A digest of the contents of the weights, the settings and the tokenizer."""
    digest = hashlib.sha256()
    for path in sorted({path for pattern in _DEFINING for path in folder.glob(pattern) if path.is_file()}):
        digest.update(f"{path.name}:{path.stat().st_size}:".encode(errors="surrogateescape"))
        with path.open("rb") as file:
            while block := file.read(1 << 22):
                digest.update(block)
    return digest.hexdigest()
