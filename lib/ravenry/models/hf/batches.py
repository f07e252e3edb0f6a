"""Batches of similar length, which shrink when memory runs out."""

import gc
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import torch

from ravenry.runtime.errors import RavenryError

T = TypeVar("T")
R = TypeVar("R")

_SPARE_TOKENS = 8
_LEAST_FILL = 0.7


def is_out_of_memory(error: BaseException) -> bool:
    said = any(words in str(error) for words in ("out of memory", "can't allocate memory", "not enough memory"))
    return isinstance(error, MemoryError | torch.cuda.OutOfMemoryError) or (isinstance(error, RuntimeError) and said)


class Batcher:
    """It remembers the size that fitted, for as long as the worker keeps the model."""

    def __init__(self, size: int) -> None:
        self.requested = self.size = size

    def map(
        self, compute: Callable[[list[T]], Sequence[R]], items: Sequence[T], lengths: Sequence[int], tokens: int
    ) -> Iterator[tuple[int, R]]:
        """Each item's position and result, longest first. A batch holds at most `tokens`, padding included."""
        order, done = sorted(range(len(items)), key=lambda position: -lengths[position]), 0
        while done < len(order):
            longest = max(lengths[order[done]], 1)
            candidates = order[done : done + max(1, min(self.size, tokens // longest))]
            batch = [at for at in candidates if lengths[at] + _SPARE_TOKENS >= _LEAST_FILL * longest]
            results = _attempt(compute, [items[position] for position in batch])
            if results is not None:
                done += len(batch)
                yield from zip(batch, results, strict=True)
            elif len(batch) == 1:
                raise RavenryError(
                    f"Memory ran out on a single text of {longest:,} tokens. "
                    "Lower --precision or --partitions, or use shorter texts or a larger machine."
                )
            else:
                self.size = len(batch) // 2
                gc.collect()
                torch.cuda.empty_cache()


def _attempt(compute: Callable[[list[T]], Sequence[R]], batch: list[T]) -> Sequence[R] | None:
    """None if memory ran out. Returning drops the traceback, which holds on to the failed batch's tensors."""
    try:
        with torch.inference_mode():
            return compute(batch)
    except (MemoryError, RuntimeError) as error:
        if not is_out_of_memory(error):
            raise
        return None
