"""A checked model with its method, and the scores that it gives to pairs.

`causal` scores every token after the start token, and no end token. `holistic` includes the special tokens.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ravenry.grammar.config import GrammarScoreOptions, Method
from ravenry.grammar.reading.pairs import Pair
from ravenry.models.interface import Backend, Sentence
from ravenry.models.model import Model
from ravenry.models.naming import NamedModel, named_models, open_named
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run

if TYPE_CHECKING:
    from ravenry.models.hf.encoding import Encoder

_SHOWN_CHARACTERS = 50


@dataclass(frozen=True)
class SentenceScorer:
    name: str
    backend: Backend
    encoder: Encoder
    method: Method
    prefix_space: bool
    lower_case: bool

    @classmethod
    def open(cls, model: NamedModel, options: GrammarScoreOptions) -> SentenceScorer:
        """Check the model and load its tokenizer, without Spark and without its weights."""
        backend = open_named(model, "score_sentences", options, named_models(options.model))
        from ravenry.models.hf.encoding import Encoder

        name, kind = backend.identity["name"], backend.identity["kind"]
        is_causal = kind == "causal"
        method = options.method or ("causal" if is_causal else "pll")
        if is_causal != (method == "causal"):
            raise InputError(
                f"{name} is a {kind} model, so --method {method} cannot score it. "
                f"Use --method {'causal' if is_causal else 'holistic, pll or pll-word-l2r'}."
            )
        is_baby = "babyberta" in model.source.lower()
        space, lower = (is_baby if given is None else given for given in (options.prefix_space, options.lower_case))
        return cls(model.name, backend, Encoder(backend), method, space, lower)

    @property
    def settings(self) -> dict[str, Any]:
        return {"method": self.method, "prefix_space": self.prefix_space, "lower_case": self.lower_case}

    def encode(self, pairs: Sequence[Pair]) -> dict[str, Sentence]:
        """The tokens of each distinct sentence."""
        texts = list(dict.fromkeys(sentence for pair in pairs for sentence in pair.sentences))
        shown = [" " * self.prefix_space + (text.lower() if self.lower_case else text) for text in texts]
        return dict(zip(texts, self.encoder.encode(shown, self.method), strict=True))

    def overlong(self, pairs: Sequence[Pair], skip: bool) -> set[str]:
        """The sentences that do not fit the model's window. Unless they are to be skipped, they are an error."""
        encoded, window, found = self.encode(pairs), self.encoder.window, set()
        for where, text in ((pair.where, text) for pair in pairs for text in pair.sentences):
            if encoded[text].is_empty:
                raise InputError(f"{where}: {self.name} finds no token in {text!a}. Mend or remove the pair.")
            if (tokens := len(encoded[text].ids)) > window:
                if not skip:
                    raise InputError(
                        f"{where}: the sentence {text[:_SHOWN_CHARACTERS]!r}... is too long. It has {tokens:,} "
                        f"tokens, and {self.name} can score {window:,}. Shorten it, or use --skip-overlong."
                    )
                found.add(text)
        return found

    def score(self, pairs: Sequence[Pair], model: Model, run: Run) -> dict[str, float]:
        """Each distinct sentence's score. Sentences with the same tokens are scored once, so they always tie."""
        encoded = self.encode(pairs)
        if unspelled := [text for text, sentence in encoded.items() if self.encoder.unknown in sentence.ids]:
            run.warn(
                f"{len(unspelled):,} of {len(encoded):,} sentences hold text that {self.name} reads as its unknown "
                f"token, so their scores say little. The first: {unspelled[0]!r}"
            )
        scores = zip(encoded, model.score_sentences(list(encoded.values())), strict=True)
        if self.method == "holistic":
            return {text: -own.total / len(own.logprobs) for text, own in scores}
        return {text: own.total for text, own in scores}
