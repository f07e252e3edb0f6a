"""Checkpoints that also read images are causal models for text."""

import json

import pytest
import torch
import transformers

from ravenry.models.config import Decoding
from ravenry.models.hf.encoding import Encoder
from ravenry.models.interface import Continuation, Request
from ravenry.models.model import open_backend
from tests.models.test_scoring import close, logprobs, plainly
from tests.models.tiny import SENTENCES, ask, reference, tokenizer


def build(folder, family):
    words = tokenizer()
    shape = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
    text = shape | {"head_dim": 16, "num_key_value_heads": 2, "vocab_size": len(words), "initializer_range": 0.3}
    if family == "mistral3":
        config = transformers.Mistral3Config(text_config=text, vision_config=shape | {"head_dim": 16, "image_size": 32})
    else:
        rope = {"rope_type": "default", "rope_theta": 1e4, "mrope_section": [4, 2, 2], "mrope_interleaved": True}
        vision = {"depth": 1, "hidden_size": 32, "intermediate_size": 32, "num_heads": 2, "out_hidden_size": 32}
        config = transformers.Qwen3VLConfig(text_config=text | {"rope_parameters": rope}, vision_config=vision)
    torch.manual_seed(0)
    transformers.AutoModelForImageTextToText.from_config(config).save_pretrained(folder)
    words.save_pretrained(folder)
    (folder / "chat_template.json").write_text(json.dumps({"chat_template": "<s>{{ messages[0].content }}</s>"}))
    return f"hf:{folder}"


@pytest.mark.parametrize("family", ["mistral3", "qwen3_vl"])
def test_it_generates_and_scores_as_plain_transformers_does(tmp_path, family):
    name = build(tmp_path, family)
    words, network = reference(name)
    assert open_backend(name, "generate").identity.items() >= {"kind": "causal", "chat": True}.items()
    answers = ask(name, "generate", [Request(prompt, Decoding(max_new_tokens=4)) for prompt in SENTENCES])
    for prompt, answer in zip(SENTENCES, answers, strict=True):
        ids = torch.tensor([words.encode(f"<s>{prompt}</s>")])
        written = network.generate(ids, attention_mask=torch.ones_like(ids), max_new_tokens=4, do_sample=False)
        assert answer["text"] == words.decode(written[0, ids.shape[1] :], skip_special_tokens=True)
    expected = [close(plainly(network, words.encode(f"<s>{text}"), 1)) for text in SENTENCES]
    assert logprobs(name, [Continuation("", text) for text in SENTENCES]) == expected
    sentences = Encoder(open_backend(name, "score_sentences")).encode(SENTENCES, "causal")
    assert [result["logprobs"] for result in ask(name, "score_sentences", sentences)] == expected
