"""Labelling texts with a sequence classifier."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any

from ravenry.models.hf.loaded import Loaded
from ravenry.models.interface import Classified

_TOKENS_PER_ROW = 64
_READ_FIRST_TOKEN = ("bert", "roberta", "xlm-roberta", "electra")


def classify(model: Loaded, texts: Sequence[str]) -> Iterator[tuple[int, Classified]]:
    config = model.network.config
    rows, truncated = zip(*map(model.encoder_ids, texts), strict=True)
    labels = [str(config.id2label[number]) for number in range(config.num_labels)]
    # A decoder finds a text's last token by its padding token. One that has none can read only one text at a time.
    tokens = 1 if getattr(config, "pad_token_id", None) is None else model.batcher.requested * _TOKENS_PER_ROW
    for position, values in model.batcher.map(partial(_batch, model), rows, [len(row) for row in rows], tokens):
        probabilities = dict(zip(labels, values, strict=True))
        yield position, Classified(labels[values.index(max(values))], probabilities, truncated[position])


def _batch(model: Loaded, rows: list[list[int]]) -> list[list[float]]:
    config = model.network.config
    with _first_token_only(model.network):
        logits = model.checked(model.network(**model.padded(rows)).logits)
    independent = config.num_labels == 1 or config.problem_type == "multi_label_classification"
    return (logits.sigmoid() if independent else logits.softmax(1)).tolist()


def _first_token_only(network: Any) -> AbstractContextManager[Any]:
    """Once the last layer's attention has run, no other position can reach the token that these classifiers read.

    The rest of that layer, three quarters of its arithmetic, is needed for one position alone. The logits are the same.
    """
    if network.config.model_type not in _READ_FIRST_TOKEN or network.config.chunk_size_feed_forward:
        return nullcontext()
    after_attention = network.base_model.encoder.layer[-1].attention.output
    return after_attention.register_forward_pre_hook(lambda _, inputs: tuple(states[:, :1] for states in inputs))
