"""Making a sequence classifier from a pretrained encoder and a few hundred sentences.

The output layer is fitted first, as a logistic regression on the frozen encoder, which needs one pass over the data
and is stable with few examples. Tuning the encoder starts from there.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import torch
import transformers
from torch.nn import functional

from ravenry.bias.pipeline.classifier import CARD_KEY
from ravenry.bias.tables import LABEL_NAMES
from ravenry.models.hf.checkpoint import quiet_transformers
from ravenry.runtime.errors import InputError, first_line
from ravenry.runtime.seeding import generator, stable_hash

_BATCH, _LONGEST, _FOLDS = 16, 128, 5
_PENALTIES = (10_000.0, 1000.0, 100.0, 10.0, 1.0)
_MOST_STEPS = 60
_PARAMETERS_PER_THREAD = 25_000_000


class Fit(NamedTuple):
    penalty: float
    accuracy: float
    """By cross-validation, at the best penalty."""


class Learner:
    def __init__(self, encoder: str, labels: Sequence[int], seed: int) -> None:
        """`encoder` is a name on the hub or a folder, and `labels` are those that the classifier is to tell apart."""
        quiet_transformers()
        torch.manual_seed(stable_hash(seed, "weights") >> 1)
        self._labels, self._seed = list(labels), seed
        names = {number: LABEL_NAMES[label] for number, label in enumerate(labels)}
        head = {"id2label": names, "label2id": {name: number for number, name in names.items()}}
        try:
            self._tokenizer: Any = transformers.AutoTokenizer.from_pretrained(encoder, trust_remote_code=False)
            loader: Any = transformers.AutoModelForSequenceClassification
            network = loader.from_pretrained(encoder, **head, ignore_mismatched_sizes=True, trust_remote_code=False)
        except Exception as error:  # the libraries raise many kinds
            raise InputError(
                f"Cannot load the encoder hf:{encoder}: {first_line(error)}. Give a folder that holds a model and its "
                "tokenizer, or a name on the Hugging Face hub."
            ) from None
        self._network: Any = network.float().eval()
        self._network.config.problem_type = "single_label_classification"
        self._output = [layer for layer in network.modules() if isinstance(layer, torch.nn.Linear)][-1]
        if self._output.bias is None or self._output.out_features != len(labels) or not self._tokenizer.pad_token:
            raise InputError(f"hf:{encoder} is not an encoder such as BERT or RoBERTa. Choose another --encoder.")

    @contextmanager
    def threads(self) -> Iterator[None]:
        """Use no more threads than the model can feed. On a busy machine, more would mostly wait for each other."""
        before = torch.get_num_threads()
        torch.set_num_threads(min(before, max(1, self._network.num_parameters() // _PARAMETERS_PER_THREAD)))
        try:
            yield
        finally:
            torch.set_num_threads(before)

    def fit_output(self, texts: Sequence[str], labels: Sequence[int]) -> Fit:
        """Fit the output layer, with the penalty that does best on held-out folds."""
        features, targets = self._features(texts).double(), self._targets(labels)
        centre, spread = features.mean(0), features.std(0).clamp_min(1e-6)
        features = (features - centre) / spread
        folds = torch.from_numpy(generator(self._seed, "folds").permutation(len(texts)) % _FOLDS)

        def held_out_accuracy(penalty: float) -> float:
            right = 0
            for fold in folds.unique():
                weight, bias = self._regression(features[folds != fold], targets[folds != fold], penalty)
                guesses = functional.linear(features[folds == fold], weight, bias).argmax(1)
                right += int((guesses == targets[folds == fold]).sum())
            return right / len(texts)

        best = max((Fit(penalty, held_out_accuracy(penalty)) for penalty in _PENALTIES), key=lambda fit: fit.accuracy)
        weight, bias = self._regression(features, targets, best.penalty)
        self._output.load_state_dict({"weight": weight / spread, "bias": bias - (weight / spread) @ centre})
        return best

    def tune(self, texts: Sequence[str], labels: Sequence[int], epochs: int, learning_rate: float) -> None:
        """Train every layer but the word embeddings, most of which a small set never meets."""
        self._network.get_input_embeddings().requires_grad_(False)
        optimizer = torch.optim.AdamW([w for w in self._network.parameters() if w.requires_grad], learning_rate)
        orders = [generator(self._seed, "epoch", epoch).permutation(len(texts)) for epoch in range(epochs)]
        batches = [order[start : start + _BATCH] for order in orders for start in range(0, len(texts), _BATCH)]
        schedule = transformers.get_linear_schedule_with_warmup(optimizer, len(batches) // 10, len(batches))
        targets = self._targets(labels)
        self._network.train()
        for batch in batches:
            functional.cross_entropy(self._logits([texts[row] for row in batch]), targets[batch]).backward()
            torch.nn.utils.clip_grad_norm_(self._network.parameters(), 1.0)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
        self._network.eval()

    def predict(self, texts: Sequence[str]) -> list[int]:
        with torch.no_grad():
            return [self._labels[number] for number in self._output(self._features(texts)).argmax(1)]

    def save(self, folder: str, card: dict[str, Any]) -> None:
        setattr(self._network.config, CARD_KEY, card)
        self._network.save_pretrained(folder)
        self._tokenizer.save_pretrained(folder)

    def _targets(self, labels: Sequence[int]) -> torch.Tensor:
        return torch.tensor([self._labels.index(label) for label in labels])

    def _logits(self, texts: list[str]) -> torch.Tensor:
        longest = min(_LONGEST, self._tokenizer.model_max_length)
        inputs = self._tokenizer(texts, padding=True, truncation=True, max_length=longest, return_tensors="pt")
        return self._network(input_ids=inputs["input_ids"], attention_mask=inputs["attention_mask"]).logits

    def _features(self, texts: Sequence[str]) -> torch.Tensor:
        """What the output layer receives for each text."""
        order, seen = np.argsort([len(text) for text in texts], kind="stable"), []
        with torch.no_grad(), self._output.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0])):
            for start in range(0, len(texts), _BATCH):
                self._logits([texts[row] for row in order[start : start + _BATCH]])
        return torch.cat(seen)[np.argsort(order)]

    def _regression(self, features: torch.Tensor, targets: torch.Tensor, penalty: float) -> tuple[Any, Any]:
        weight = torch.zeros(len(self._labels), features.shape[1], dtype=features.dtype, requires_grad=True)
        bias = torch.zeros(len(self._labels), dtype=features.dtype, requires_grad=True)
        optimizer = torch.optim.LBFGS([weight, bias], max_iter=_MOST_STEPS, line_search_fn="strong_wolfe")

        def loss() -> torch.Tensor:
            optimizer.zero_grad()
            misfit = functional.cross_entropy(functional.linear(features, weight, bias), targets, reduction="sum")
            total = (misfit + penalty / 2 * weight.square().sum()) / len(targets)
            total.backward()
            return total.detach()

        optimizer.step(loss)
        return weight.detach(), bias.detach()
