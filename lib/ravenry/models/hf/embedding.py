"""Embedding texts with a model of sentence-transformers (Reimers and Gurevych, 2019)."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch

from ravenry.models.hf.batches import Batcher
from ravenry.models.hf.checkpoint import Checkpoint, quiet_transformers
from ravenry.models.hf.cpu_kernels import use_onednn
from ravenry.models.interface import Embedded
from ravenry.runtime.errors import InputError, first_line

_TOKENS_PER_ROW = 128


class SentenceModel:
    def __init__(self, checkpoint: Checkpoint, devices: Sequence[str]) -> None:
        from sentence_transformers import SentenceTransformer

        quiet_transformers()
        self.name, self.batcher = f"hf:{checkpoint.source}", Batcher(checkpoint.options.batch_size)
        try:
            network = SentenceTransformer(checkpoint.source, revision=checkpoint.commit, device=devices[0])
        except Exception as error:  # the libraries raise many kinds
            remedy = "Every executor must reach its files."
            raise InputError(f"Cannot load the model {self.name}: {first_line(error)}. {remedy}") from None
        self._network = network.to(getattr(torch, checkpoint.precision))
        if devices[0] == "cpu" and checkpoint.precision == "float32":
            use_onednn(self._network)

    def embed(self, texts: Sequence[str]) -> Iterator[tuple[int, Embedded]]:
        network = self._network
        rows = network.tokenizer(list(texts), truncation=True, max_length=network.max_seq_length)["input_ids"]
        return self.batcher.map(self._batch, texts, list(map(len, rows)), self.batcher.requested * _TOKENS_PER_ROW)

    def _batch(self, texts: list[str]) -> list[Embedded]:
        vectors = self._network.encode(texts, batch_size=len(texts), normalize_embeddings=True, show_progress_bar=False)
        if not np.isfinite(vectors).all():
            raise InputError(f"{self.name} gave vectors that are not numbers. Check its weights, or raise --precision.")
        return list(map(Embedded.of, vectors))
