"""A Hugging Face checkpoint as a back end."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ravenry.models.hf.checkpoint import Checkpoint
from ravenry.models.interface import Method, Request
from ravenry.runtime.answers import AnswerStore
from ravenry.runtime.devices import Share, has_unassigned_gpu, tasks_have_gpus
from ravenry.runtime.session import Session
from ravenry.runtime.waves import Finished, Spread

_WORKING_BYTES = 3 << 29
"""What a task needs beside the weights: torch itself, and a batch."""


class LocalBackend(Checkpoint):
    probes = False
    preload = ("ravenry.models.hf.tasks",)

    @property
    def spread(self) -> Spread:
        one_named_gpu = self.options.device not in ("auto", "cpu")
        memory = self.weight_bytes + _WORKING_BYTES
        return Spread(self.options.partitions or (1 if one_named_gpu else None), self.options.batch_size, memory)

    def check_request(self, request: Request) -> None:
        """Every setting can be followed: without a chat template, a system message goes before the prompt."""

    def answers_in(self, store: AnswerStore) -> AnswerStore:
        """All of it, since the weights are part of every key."""
        return store

    def placed(self, session: Session) -> LocalBackend:
        if self.options.device == "auto" and has_unassigned_gpu(session):
            return replace(self, options=self.options.model_copy(update={"device": "cuda"}), on_gpu=True)
        undecided = self.options.device == self.options.precision == "auto" and self.gpu_precision != "float32"
        return replace(self, on_gpu=tasks_have_gpus(session.get())) if undecided else self

    def for_executors(self, local: bool) -> LocalBackend:
        return self

    def run(self, method: Method, items: list[Any], share: Share) -> Iterator[Finished]:
        from ravenry.models.hf.tasks import run

        return run(self, method, items, share)
