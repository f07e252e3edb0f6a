"""BERTScore of pairs of questions, computed on executors and stored as it finishes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, cast

from ravenry.facts.config import FactsAnalyzeOptions
from ravenry.models.hf.backend import LocalBackend
from ravenry.models.model import open_backend
from ravenry.runtime.answers import AnswerStore
from ravenry.runtime.devices import Share
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run
from ravenry.runtime.resume import work_key
from ravenry.runtime.waves import Finished, Item, compute

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


_VERSION = 1
_TUNED_LAYERS = {
    "roberta-large": 17,
    "roberta-base": 10,
    "distilroberta-base": 5,
    "bert-large-uncased": 18,
    "bert-base-uncased": 9,
    "bert-base-multilingual-cased": 9,
    "distilbert-base-uncased": 5,
    "xlm-roberta-large": 17,
    "xlm-roberta-base": 9,
}


class Similarity:
    """Making one checks the model and the layer, without Spark."""

    def __init__(self, options: FactsAnalyzeOptions) -> None:
        self.backend = cast("LocalBackend", open_backend(options.model, "score_masked", options))
        from transformers import AutoConfig

        layers = AutoConfig.from_pretrained(self.backend.source, revision=self.backend.commit).num_hidden_layers
        usual = _TUNED_LAYERS.get(self.backend.source.rsplit("/", 1)[-1], layers)
        self.layer = usual if options.layer is None else options.layer
        if self.layer > layers:
            raise InputError(f"{options.model} has {layers} layers, so --layer cannot be {self.layer}.")

    def scores(
        self, spark: SparkSession, pairs: Sequence[tuple[str, str]], run: Run, store: AnswerStore | None = None
    ) -> list[float]:
        identity = {**self.backend.identity, "layer": self.layer}
        keys = [work_key(_VERSION, "bert_score", identity, pair) for pair in pairs]
        distinct = dict(zip(keys, pairs, strict=True))
        found = store.read(distinct) if store else {}
        items = [Item(key, pair, len("".join(pair))) for key, pair in distinct.items() if key not in found]
        run.inputs["models"] = {identity["name"]: {**identity, "computed": len(items), "reused": len(found)}}
        if items:
            with run.step("Computing BERTScore", spark):
                found |= compute(spark, items, partial(_work, self.backend, self.layer), self.backend.spread, store)
        if cut := sum(found[key][1] for key in keys):
            run.skip(
                {"truncated_inputs": cut}, "Questions were cut to fit the model", "Only their starts are compared."
            )
        return [found[key][0] for key in keys]


def _work(checkpoint: LocalBackend, layer: int, pairs: list[Any], share: Share) -> Iterator[Finished]:
    from ravenry.models.hf.similarity import bert_scores

    return bert_scores(checkpoint, layer, pairs, share)
