"""Finding a Hugging Face model and learning what it can do, without loading its weights.

The commit is recorded in `run.json`, and all executors load it. A checkpoint that lacks weights for the method is
refused. `--precision auto` is `float32`, except on a GPU from a billion parameters up. There it is `float16` for
weights that are stored so, or else `bfloat16`.
"""

from __future__ import annotations

import hashlib
import json
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from ravenry.models.config import TEMPLATE_FIELD, ModelOptions
from ravenry.models.interface import Method
from ravenry.models.tokens import opening_of
from ravenry.runtime.devices import check_device
from ravenry.runtime.errors import InputError, first_line, require

if TYPE_CHECKING:
    from typing_extensions import Self


Kind = Literal["causal", "sequence-to-sequence", "masked", "classifier", "sentence"]

_NEEDS: dict[Method, tuple[str, tuple[Kind, ...]]] = {
    "generate": ("generate text", ("causal", "sequence-to-sequence")),
    "score": ("score a continuation", ("causal", "sequence-to-sequence")),
    "score_masked": ("score masked tokens", ("masked",)),
    "score_sentences": ("score whole sentences", ("causal", "masked")),
    "predict": ("predict each next token", ("causal",)),
    "classify": ("classify text", ("classifier",)),
    "embed": ("embed sentences", ("sentence",)),
}
_LOADERS = {
    "causal": "AutoModelForCausalLM",
    "sequence-to-sequence": "AutoModelForSeq2SeqLM",
    "masked": "AutoModelForMaskedLM",
    "classifier": "AutoModelForSequenceClassification",
}
_WEIGHTS = ("model.safetensors", "model.safetensors.index.json", "pytorch_model.bin", "pytorch_model.bin.index.json")
_POOLING_STEPS = "modules.json"
"""What makes a checkpoint one of sentence-transformers."""
_PROCESSOR_TEMPLATE = "chat_template.json"
_WEIGHT_FILES = ("*.safetensors", "pytorch_model*.bin", "[0-9]_*/*")
"""The last are the later steps of a sentence model."""
_OTHER_FILES = ("*config*.json", "*token*", "*vocab*", "merges.txt", "*.model", "*.jinja", _PROCESSOR_TEMPLATE)
_LARGE = 10**9
"""From this many parameters on, a model runs in half precision on a GPU."""

TEMPLATE_DATE = "2025-01-01"
"""What a chat template is told when it asks for today's date, so that a prompt is the same every day."""


class _Traits(NamedTuple):
    kind: Kind
    template: str
    """Its chat template, or an empty text."""
    has_opening: bool
    parameters: int
    stored_as: str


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
    gpu_precision: str
    """What `--precision auto` means on a GPU."""
    on_gpu: bool
    particulars: dict[str, Any]
    """Whatever else its answers depend on."""

    @classmethod
    def open(cls, name: str, method: Method, options: ModelOptions) -> Self:
        for package in ("torch", "transformers", "accelerate"):
            require(package, "models", "A Hugging Face model")
        if method == "embed":
            require("sentence_transformers", "embedder", "A sentence model")
        if options.base_url:
            raise InputError(f"--base-url is for a model behind an API. Did you mean openai:{name}?")
        if options.device != "auto" and options.partitions is None:
            check_device(options.device, f"--device is {options.device}")
        try:
            source, commit, fingerprint = locate(name, options.revision)
            traits = _inspect(source, commit, method)
        except InputError:
            raise
        except Exception as error:  # the libraries raise many kinds, for missing, private and damaged models alike
            raise InputError(
                f"Cannot load the model hf:{name}: {first_line(error)}. Give a folder that holds a model and its "
                "tokenizer, or a name on the Hugging Face hub. A private or gated model needs HF_TOKEN."
            ) from None
        if options.chat and not traits.template:
            raise InputError(f"hf:{name} has no chat template. Leave out --chat.")
        chat = method == "generate" and bool(traits.template) and options.chat is not False
        particulars = _chat_settings(name, traits.template if chat else "", options) if method == "generate" else {}
        if method == "score" and traits.kind == "causal" and traits.has_opening:
            particulars["start_token"] = "in every window"
        half = "float16" if traits.stored_as.removeprefix("torch.") == "float16" else "bfloat16"
        placing = half if traits.parameters >= _LARGE else "float32", options.device not in ("auto", "cpu")
        return cls(source, commit, fingerprint, traits.kind, chat, traits.parameters, options, *placing, particulars)

    @property
    def precision(self) -> str:
        if self.options.precision != "auto":
            return self.options.precision
        return self.gpu_precision if self.on_gpu else "float32"

    @property
    def identity(self) -> dict[str, Any]:
        return {
            "name": f"hf:{self.source}",
            "kind": self.kind,
            "fingerprint": self.fingerprint,
            "precision": self.precision,
            "chat": self.chat,
            **self.particulars,
        }

    @property
    def weight_bytes(self) -> int:
        """About how much memory the loaded weights take."""
        return self.parameters * _width(self.precision)


def quiet_transformers() -> None:
    """Keep the library's advice and progress bars out of the terminal. What matters is checked and reported here."""
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()


def locate(name: str, revision: str | None, weights: bool = True) -> tuple[str, str | None, str]:
    """A model's source, its commit, and a fingerprint of its files, with or without its `weights`."""
    if (folder := Path(os.path.abspath(os.path.expanduser(name)))).is_dir():
        return str(folder), None, _digest(folder, _WEIGHT_FILES * weights + _OTHER_FILES)
    commit = _commit(name, revision)
    return name, commit, commit


def load_tokenizer(source: str, commit: str | None) -> Any:
    """The tokenizer with its chat template, which a model that also reads images may keep with its processor."""
    from transformers import AutoTokenizer
    from transformers.utils import cached_file

    tokenizer = AutoTokenizer.from_pretrained(source, revision=commit, trust_remote_code=False)
    if not tokenizer.chat_template and _reads_images(_config(source, commit)):
        with suppress(OSError):
            if file := cached_file(source, _PROCESSOR_TEMPLATE, revision=commit):
                tokenizer.chat_template = json.loads(Path(file).read_bytes())["chat_template"]
    return tokenizer


def loader_of(config: Any, kind: Kind) -> Any:
    """The class of transformers that builds this model."""
    import transformers

    if kind == "causal" and type(config) not in transformers.MODEL_FOR_CAUSAL_LM_MAPPING:
        return transformers.AutoModelForImageTextToText
    return getattr(transformers, _LOADERS[kind])


def _config(source: str, commit: str | None) -> Any:
    from transformers import AutoConfig

    return AutoConfig.from_pretrained(source, revision=commit, trust_remote_code=False)


def _reads_images(config: Any) -> bool:
    """Whether it is a causal language model that takes images too, and needs none."""
    from transformers import MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING as families

    if type(config) not in families or config.is_encoder_decoder:
        return False
    family: Any = families[type(config)]
    return family.main_input_name == "input_ids"


def _chat_settings(name: str, template: str, options: ModelOptions) -> dict[str, Any]:
    """Refuse what the chat template would pass over. A model that never reasons is as asked with `--thinking off`."""
    if unknown := sorted(options.fields.keys() - ({TEMPLATE_FIELD} if template else set())):
        raise InputError(f"hf:{name} runs here, so --request-field {unknown[0]} has no server or template to go to.")
    if options.thinking not in (None, "off") and not options.thinking_is_read_by(template):
        raise InputError(f"hf:{name} is used with no chat template that takes --thinking {options.thinking}.")
    return options.extras | ({"date": TEMPLATE_DATE} if "strftime_now" in template else {})


def _commit(name: str, revision: str | None) -> str:
    """The commit that the name stands for now, so that every executor loads the same one."""
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(name, "config.json", revision=revision)).parent.name


def _inspect(source: str, commit: str | None, method: Method) -> _Traits:
    quiet_transformers()
    config = _config(source, commit)
    kind = "sentence" if method == "embed" and _has_file(source, commit, _POOLING_STEPS) else _kind(config)
    action, kinds = _NEEDS[method]
    if kind not in kinds:
        raise InputError(f"hf:{source} is a {kind} model, so it cannot {action}. Choose a {' or '.join(kinds)} model.")
    tokenizer = load_tokenizer(source, commit)
    if len(tokenizer) <= len(set(tokenizer.all_special_tokens)) + 1:
        raise ValueError("it has no tokenizer files")
    stored_as = str(config.to_dict().get("dtype") or config.to_dict().get("torch_dtype"))
    parameters = _weight_bytes(source, commit) // _width(stored_as)
    return _Traits(kind, str(tokenizer.chat_template or ""), bool(opening_of(tokenizer)), parameters, stored_as)


def _has_file(source: str, commit: str | None, name: str) -> bool:
    from transformers.utils import cached_file

    with suppress(OSError):
        return cached_file(source, name, revision=commit) is not None
    return False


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
    if _reads_images(config):
        return "causal"
    raise ValueError(f"its type, {config.model_type}, is not a language model")


def _digest(folder: Path, patterns: tuple[str, ...]) -> str:
    digest = hashlib.sha256()
    for path in sorted({path for pattern in patterns for path in folder.glob(pattern) if path.is_file()}):
        digest.update(f"{path.name}:{path.stat().st_size}:".encode(errors="surrogateescape"))
        with path.open("rb") as file:
            while block := file.read(1 << 22):
                digest.update(block)
    return digest.hexdigest()
