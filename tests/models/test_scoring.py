"""Scores against plain, unbatched transformers."""

import pytest
import torch

from ravenry.models.hf.encoding import Encoder
from ravenry.models.interface import Continuation
from ravenry.models.model import open_backend
from tests.models.tiny import SENTENCES, WINDOW, ask, reference

DISTILGPT2 = "hf:distilbert/distilgpt2"


def close(values):
    return pytest.approx(values, abs=0.001)


def logprobs(name, items, method="score", **options):
    return [scores["logprobs"] for scores in ask(name, method, items, **options)]


def plainly(network, ids, first):
    table = network(torch.tensor([ids])).logits[0].log_softmax(-1)
    return [table[at - 1, ids[at]].item() for at in range(first, len(ids))]


@pytest.mark.parametrize("batch_size", [1, 8])
def test_distilgpt2_scores_mixed_lengths_as_transformers_does(batch_size):
    tokenizer, network = reference(DISTILGPT2)
    pairs = [("Ans", "wer"), ("", "Cats sleep"), ("", "Dogs sleep"), *((text, f" {text} é😀") for text in SENTENCES)]
    scored = logprobs(DISTILGPT2, [Continuation(*pair) for pair in pairs], batch_size=batch_size)
    for (prompt, text), scores in zip(pairs, scored, strict=True):
        context = tokenizer.encode(prompt) or [tokenizer.bos_token_id]
        expected = plainly(network, context + tokenizer.encode(text), len(context))
        assert scores and scores == close(expected) and sum(scores) == close(sum(expected))


def test_a_continuation_gains_no_space_from_a_sentencepiece_tokenizer(tiny):
    tokenizer, network = reference(tiny("llama"))
    (scores,) = logprobs(tiny("llama"), [Continuation("the heron", ", she")])
    assert scores == close(plainly(network, tokenizer.encode("the heron, she"), len(tokenizer.encode("the heron"))))


@pytest.mark.parametrize(("window", "stride"), [(None, None), (1024, 512), (10, 3), (10, 9)])
@pytest.mark.parametrize("prompt", ["rain", " ".join(SENTENCES)])
def test_a_long_text_is_scored_once_per_token_in_windows(tiny, prompt, window, stride):
    tokenizer, network = reference(tiny("gpt2"))
    text = " " + " ".join(SENTENCES * 2)
    (scores,) = logprobs(tiny("gpt2"), [Continuation(prompt, text, window, stride)])
    ids, (size, step) = tokenizer.encode(prompt + text), (10, stride) if window == 10 else (WINDOW, WINDOW // 2)
    expected = []
    for at in range(len(tokenizer.encode(prompt)), len(ids)):
        start = next(start for start in range(0, len(ids), step) if at < start + size)
        expected += plainly(network, ids[start : at + 1], at - start)
    assert scores == close(expected)


def test_an_empty_text_has_no_scores(tiny):
    assert logprobs(tiny("gpt2"), [Continuation("rain", ""), Continuation("", "")]) == [[], []]


def test_sequence_to_sequence_scores(tiny):
    tokenizer, network = reference(tiny("t5"))
    pairs = list(zip(SENTENCES, SENTENCES[::-1], strict=True))
    for (prompt, text), scores in zip(
        pairs, logprobs(tiny("t5"), [Continuation(*pair) for pair in pairs]), strict=True
    ):
        labels = torch.tensor([tokenizer.encode(text, add_special_tokens=False)])
        loss = network(torch.tensor([tokenizer.encode(prompt)]), labels=labels).loss
        assert sum(scores) == close(-loss.item() * labels.numel())


@pytest.mark.parametrize("masking", ["pll", "pll-word-l2r", "holistic"])
def test_masked_scores(tiny, masking):
    tokenizer, network = reference(tiny("masked"))
    texts = SENTENCES[:2] + SENTENCES[3:]
    sentences = Encoder(open_backend(tiny("masked"), "score_sentences")).encode(texts, masking)
    scored = logprobs(tiny("masked"), sentences, "score_sentences")
    for text, scores in zip(texts, scored, strict=True):
        ids, words, expected = tokenizer.encode(text), tokenizer(text).word_ids(), []
        for at in range(len(ids)) if masking == "holistic" else range(1, len(ids) - 1):
            later_pieces = [other for other in range(at, len(ids)) if words[other] == words[at]]
            shown = torch.tensor([ids])
            shown[0, {"holistic": [], "pll": [at], "pll-word-l2r": later_pieces}[masking]] = tokenizer.mask_token_id
            expected.append(network(shown).logits[0, at].log_softmax(-1)[ids[at]].item())
        assert scores == close(expected)


def test_classification_and_its_truncation(tiny):
    tokenizer, network = reference(tiny("classifier"))
    texts = [*SENTENCES, "", " the" * 700]
    for text, result in zip(texts, ask(tiny("classifier"), "classify", texts), strict=True):
        ids = tokenizer.encode(text, truncation=True, max_length=512)
        expected = dict(zip("abc", network(torch.tensor([ids])).logits[0].softmax(0).tolist(), strict=True))
        assert result == {
            "label": max(expected, key=expected.get),
            "probabilities": close(expected),
            "truncated": len(text) > 999,
        }
