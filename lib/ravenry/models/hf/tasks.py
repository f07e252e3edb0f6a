"""What a task does with a Hugging Face model. A local Spark imports this, and so torch, once for all its workers."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import transformers.modeling_utils  # noqa: F401  the slow part of loading any model

from ravenry.models.hf.checkpoint import Checkpoint
from ravenry.models.hf.classification import classify
from ravenry.models.hf.embedding import SentenceModel
from ravenry.models.hf.generation import generate
from ravenry.models.hf.loaded import run_with
from ravenry.models.hf.prediction import predict
from ravenry.models.hf.scoring import score
from ravenry.models.hf.sentences import score_sentences
from ravenry.models.interface import Method
from ravenry.runtime.devices import Share
from ravenry.runtime.waves import Finished


def run(checkpoint: Checkpoint, method: Method, items: list[Any], share: Share) -> Iterator[Finished]:
    methods: dict[Method, Callable[..., Iterator[tuple[int, Any]]]] = {
        "generate": partial(generate, template=checkpoint.options.template_values if checkpoint.chat else None),
        "score": score,
        "score_sentences": score_sentences,
        "predict": predict,
        "classify": classify,
    }
    if method == "embed":
        results = run_with(checkpoint, share, lambda model: model.embed(items), SentenceModel)
    else:
        results = run_with(checkpoint, share, lambda model: methods[method](model, items))
    for position, result in results:
        yield Finished(position, result._asdict(), getattr(result, "status", None) != "failed")
