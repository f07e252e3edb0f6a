"""A model in a worker's memory, and the steps that all its methods share.

Weights go from their files straight to the device. A task with several GPUs fills them one after another, each to 80%.
A classifier's text or an encoder's prompt that is longer than the window loses its end, and `run.json` counts it. A
whole sentence or a decoder's text that is too long is an error.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, Literal, TypeVar

import torch
import transformers

from ravenry.models.hf.batches import Batcher, is_out_of_memory
from ravenry.models.hf.checkpoint import Checkpoint, load_tokenizer, loader_of, quiet_transformers
from ravenry.models.hf.cpu_kernels import use_onednn
from ravenry.models.hf.residence import Residence
from ravenry.models.tokens import NO_WINDOW, Tokens, declared_window
from ravenry.runtime.devices import Share, claim_device, devices_beside
from ravenry.runtime.errors import InputError, first_line

T = TypeVar("T")
_KEPT_SETTINGS = ("bos_token_id", "eos_token_id", "decoder_start_token_id", "forced_bos_token_id")
_SHARE_FOR_WEIGHTS = 0.8
"""Of each of several GPUs. The rest is for the batch."""
_residence: Residence[Loaded] = Residence()


def run_with(checkpoint: Checkpoint, share: Share, work: Callable[[Any], Iterator[T]], kind: Any = None) -> Iterator[T]:
    """A task's results. The model then stays in the worker, unless another worker needs the room."""
    try:
        yield from work(load(checkpoint, claim_device(share, checkpoint.options.device), kind))
    finally:
        _residence.offer()


def load(checkpoint: Checkpoint, device: str, kind: Any = None) -> Loaded:
    """The model, as a `Loaded` or another `kind`, loaded once per worker. Only the latest one stays in memory."""
    devices = devices_beside(device)
    key = checkpoint.source, checkpoint.fingerprint, checkpoint.precision, kind, *devices
    loaded = _residence.claim(key, devices[0], lambda: (kind or Loaded)(checkpoint, devices))
    if loaded.batcher.requested != checkpoint.options.batch_size:
        loaded.batcher = Batcher(checkpoint.options.batch_size)
    return loaded


class Loaded(Tokens):
    def __init__(self, checkpoint: Checkpoint, devices: Sequence[str]) -> None:
        self.device = devices[0]
        self.has_encoder = checkpoint.kind == "sequence-to-sequence"
        self.batcher = Batcher(checkpoint.options.batch_size)
        self.tokenizer, self.network = _read(checkpoint, devices)
        if self.device == "cpu" and checkpoint.precision == "float32":
            use_onednn(self.network)
        pads = getattr(self.network.config, "pad_token_id", None), self.tokenizer.pad_token_id, 0
        self.pad = next(pad for pad in pads if pad is not None and pad >= 0)
        if self.network.can_generate():
            # A checkpoint's own sampling defaults and penalties would silently change what the user asked for.
            kept = {name: getattr(self.network.generation_config, name, None) for name in _KEPT_SETTINGS}
            self.network.generation_config = transformers.GenerationConfig(**kept, pad_token_id=self.pad)
        settings = getattr(self.network, "generation_config", None)
        declared = getattr(settings, "eos_token_id", None)
        ends = {*(declared if isinstance(declared, list) else [declared]), self.tokenizer.eos_token_id}
        self.ends: list[int] = sorted(ends - {None})
        """The tokens that end a generation."""
        window = window_of(self.network, self.tokenizer, checkpoint.kind == "causal")
        starts = getattr(settings, "bos_token_id", None), *self.ends
        super().__init__(f"hf:{checkpoint.source}", self.tokenizer, window, starts)

    @cached_property
    def _tail(self) -> torch.nn.Module:
        """The earliest layer known to be past all attention. From there on, each position is computed by itself."""
        body, family = self.network.base_model, self.network.config.model_type
        if family in ("bert", "roberta", "xlm-roberta", "camembert"):
            return body.encoder.layer[-1].attention.output
        if family == "distilbert":
            return body.transformer.layer[-1].sa_layer_norm
        return self.network.get_output_embeddings() or torch.nn.Identity()

    def encoder_ids(self, text: str) -> tuple[list[int], bool]:
        """An encoder's input, cut to its window, and whether that lost anything."""
        ids = self.tokenizer(text)["input_ids"]
        if len(ids) <= self.window:
            return ids or [self.tokenizer.eos_token_id or self.pad], False
        return self.tokenizer(text, truncation=True, max_length=self.window)["input_ids"], True

    def padded(self, rows: Sequence[Sequence[int]], side: Literal["left", "right"] = "right") -> dict[str, Any]:
        """`input_ids` and `attention_mask`. Padding on the right leaves every token's position as it is."""
        width = max(map(len, rows))
        ids, mask = torch.full((len(rows), width), self.pad), torch.zeros((len(rows), width), dtype=torch.long)
        for number, row in enumerate(rows):
            place = slice(len(row)) if side == "right" else slice(width - len(row), width)
            ids[number, place], mask[number, place] = torch.tensor(row), 1
        return {"input_ids": ids.to(self.device), "attention_mask": mask.to(self.device)}

    def logits_at(self, inputs: dict[str, Any], rows: Sequence[int], columns: Sequence[int]) -> torch.Tensor:
        """The logits at the given places of a batch. The costly last layers run only there."""
        narrowed = []

        def narrow(_: Any, arguments: tuple[torch.Tensor, ...]) -> tuple[torch.Tensor, ...]:
            narrowed.append(True)
            shape = arguments[0].shape
            return tuple(own[rows, columns][None] if getattr(own, "shape", None) == shape else own for own in arguments)

        with self._tail.register_forward_pre_hook(narrow):
            logits = self.network(**inputs, **({"use_cache": False} if self.network.can_generate() else {})).logits
        return self.checked(logits[0] if narrowed else logits[rows, columns])

    def checked(self, logits: torch.Tensor) -> torch.Tensor:
        """Logits as float32, unless they have overflowed."""
        if not logits.amax(-1).isfinite().all():
            raise InputError(f"{self.name} gave scores that are not numbers. Check its weights, or raise --precision.")
        return logits.to(self.device, torch.float32)


def placement(devices: Sequence[str]) -> dict[str, Any]:
    """How weights go from the files straight to the devices. A GPU is used only when those before it are full."""
    if len(devices) == 1:
        return {"device_map": {"": devices[0]}}
    numbers = [int(device.partition(":")[2]) for device in devices]
    room = {number: int(_SHARE_FOR_WEIGHTS * torch.cuda.mem_get_info(number)[0]) for number in numbers}
    return {"device_map": "sequential", "max_memory": room}


def _read(checkpoint: Checkpoint, devices: Sequence[str]) -> tuple[Any, Any]:
    quiet_transformers()
    source = checkpoint.source
    where: dict[str, Any] = {"revision": checkpoint.commit, "trust_remote_code": False}
    renamed = tuple(map(int, transformers.__version__.split(".")[:2])) >= (4, 56)
    precision = {"dtype" if renamed else "torch_dtype": getattr(torch, checkpoint.precision)}
    try:
        tokenizer = load_tokenizer(source, checkpoint.commit)
        loader = loader_of(transformers.AutoConfig.from_pretrained(source, **where), checkpoint.kind)
        network, report = loader.from_pretrained(
            source, **where, **precision, **placement(devices), output_loading_info=True
        )
        if "disk" in getattr(network, "hf_device_map", {}).values():
            raise MemoryError(f"it does not fit {len(devices)} GPUs")
        network.eval()
    except Exception as error:  # the libraries raise many kinds
        remedy = (
            "Lower --precision or --partitions, or give each task more GPUs"
            if is_out_of_memory(error)
            else "Every executor must reach its files"
        )
        raise InputError(f"Cannot load the model hf:{source}: {first_line(error)}. {remedy}.") from None
    if missing := sorted(report["missing_keys"]):
        raise InputError(
            f"hf:{source} lacks weights that a {checkpoint.kind} model needs, such as {missing[0]}, so its answers "
            "would be random. Choose a checkpoint that was trained for this use."
        )
    return tokenizer, network


def window_of(network: Any, tokenizer: Any, causal: bool) -> int:
    """How many tokens the model can read at once."""
    positions = declared_window(network.config)
    declared = min(int(tokenizer.model_max_length), NO_WINDOW)
    if positions is None:
        return declared
    table = getattr(getattr(network.base_model, "embeddings", None), "position_embeddings", None)
    if (padding := getattr(table, "padding_idx", None)) is not None:  # RoBERTa's positions start after it
        positions -= padding + 1
    return positions if causal else min(positions, declared)
