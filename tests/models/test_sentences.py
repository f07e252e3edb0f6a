"""Sentences that share work score as they do alone."""

import pytest
import torch
import transformers
from hypothesis import given, settings
from hypothesis import strategies as st

from ravenry.models.hf import sentences
from ravenry.models.hf.encoding import Encoder
from ravenry.models.hf.loaded import Loaded, load
from ravenry.models.interface import Sentence
from ravenry.models.model import open_backend
from tests.models.tiny import WINDOW, ask, reference, tokenizer


def alone(name, ids):
    table = reference(name)[1](torch.tensor([[0, *ids[:-1]]])).logits[0].log_softmax(-1)
    return [table[at, token].item() for at, token in enumerate(ids)]


def rows_read(name, items, monkeypatch):
    read, plain = [], Loaded.padded
    monkeypatch.setattr(Loaded, "padded", lambda model, rows: read.extend(rows) or plain(model, rows))
    ask(name, "score_sentences", items)
    return read


@pytest.mark.parametrize("kind", ["gpt2", "llama"])
@settings(max_examples=12)
@given(
    texts=st.lists(st.lists(st.integers(5, 7), min_size=1, max_size=WINDOW), max_size=20), size=st.sampled_from([1, 8])
)
def test_a_tree_gives_each_sentence_its_own_scores(tiny, kind, texts, size):
    scored = ask(tiny(kind), "score_sentences", [Sentence(tuple(ids), "causal") for ids in texts], batch_size=size)
    for ids, scores in zip(texts, scored, strict=True):
        assert scores["logprobs"] == pytest.approx(alone(tiny(kind), ids), abs=0.0005)


@pytest.mark.parametrize("kind", ["gpt2", "llama"])
def test_a_common_prefix_is_read_once(tiny, kind, monkeypatch):
    assert sentences.reads_trees(load(open_backend(tiny(kind), "score_sentences"), "cpu"))
    items = [Sentence(ids, "causal") for ids in [(5, 6, 7, 9), (5, 6, 8, 9), (5, 6)]]
    assert rows_read(tiny(kind), items, monkeypatch) == [[0, 5, 6, 7, 8]]


def test_sentences_that_differ_in_the_masked_token_share_its_row(tiny, monkeypatch):
    items = [Sentence((0, 5, token, 2), "pll", (None, 1, 2, None)) for token in (6, 7)]
    assert sorted(rows_read(tiny("masked"), items, monkeypatch)) == [[0, 4, 6, 2], [0, 4, 7, 2], [0, 5, 4, 2]]


@pytest.mark.parametrize("family", ["Bloom", "Mamba"])
def test_a_model_that_cannot_read_trees_reads_chains(tmp_path, family):
    words = tokenizer()
    shape = {"vocab_size": len(words), "hidden_size": 16, "num_hidden_layers": 1, "initializer_range": 0.3}
    torch.manual_seed(0)
    getattr(transformers, f"{family}ForCausalLM")(getattr(transformers, f"{family}Config")(**shape)).save_pretrained(
        tmp_path
    )
    words.save_pretrained(tmp_path)
    name, texts = f"hf:{tmp_path}", [(5, 6, 7, 9), (5, 8, 7, 9), (5, 6)]
    scored = ask(name, "score_sentences", [Sentence(ids, "causal") for ids in texts])
    assert [one["logprobs"] for one in scored] == [pytest.approx(alone(name, ids), abs=0.0005) for ids in texts]
    assert not sentences.reads_trees(load(open_backend(name, "score_sentences"), "cpu"))


@pytest.mark.parametrize("kind", ["gpt2", "masked"])
def test_the_window_is_known_without_the_weights(tiny, kind):
    assert Encoder(open_backend(tiny(kind), "score_sentences")).window == WINDOW


@pytest.mark.parametrize("family", ["Bert", "XLMRoberta", "Camembert", "DistilBert", "Albert"])
def test_the_last_layers_run_only_where_they_are_read(tmp_path, family):
    words = tokenizer("<s> $A </s>")
    shape = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "initializer_range": 0.3}
    config = getattr(transformers, f"{family}Config")(vocab_size=len(words), **shape)
    torch.manual_seed(0)
    network = getattr(transformers, f"{family}ForMaskedLM")(config).eval()
    network.save_pretrained(tmp_path)
    words.save_pretrained(tmp_path)
    (scores,) = ask(f"hf:{tmp_path}", "score_sentences", [Sentence((0, 5, 6, 2), "pll", (None, 1, 2, None))])
    table = network(torch.tensor([[0, 4, 6, 2], [0, 5, 4, 2]])).logits.log_softmax(-1)
    assert scores["logprobs"] == pytest.approx([table[0, 1, 5].item(), table[1, 2, 6].item()], abs=0.0005)
