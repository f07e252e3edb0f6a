"""A small model that has learned a corpus's repeated documents by heart, and the same model before training."""

import json
import random
from pathlib import Path
from typing import NamedTuple

import pytest
import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

WORDS = [
    "heron",
    "weir",
    "boat",
    "lamp",
    "river",
    "raven",
    "night",
    "water",
    "cold",
    "nine",
    "café",
    "ferry",
    "reed",
    "mill",
    "salt",
    "rope",
    "over",
    "under",
    "川",
    "1911",
]
WINDOW = ("--prefix-tokens", 6, "--suffix-tokens", 6)


def prose(rng, words):
    return "".join(rng.choice(WORDS) + rng.choices([" ", "\n", "\n\n", ", "], [12, 1, 1, 1])[0] for _ in range(words))


def save_model(folder, texts, opening=False, learned=(), whole=False):
    backend = Tokenizer(models.BPE())
    backend.pre_tokenizer, backend.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=360, special_tokens=["<s>"], initial_alphabet=alphabet, show_progress=False
    )
    backend.train_from_iterator(texts, trainer)
    if opening:
        backend.post_processor = processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 0)])
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=backend, bos_token="<s>", eos_token="<s>")
    torch.manual_seed(0)
    shape = {"hidden_size": 48, "intermediate_size": 96, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = transformers.LlamaConfig(
        **shape, vocab_size=len(tokenizer), max_position_embeddings=128, bos_token_id=0, eos_token_id=0
    )
    network = transformers.LlamaForCausalLM(config)
    if learned:
        encoded = [torch.tensor(tokenizer.encode(text)) for text in learned]
        batches = [ids[None] for ids in encoded] if whole else [torch.cat([ids.unfold(0, 12, 1) for ids in encoded])]
        optimizer = torch.optim.Adam(network.parameters(), 0.01)
        for _ in range(120):
            sum(network(batch, labels=batch).loss for batch in batches).backward()
            optimizer.step()
            optimizer.zero_grad()
    network.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return f"hf:{folder}"


class World(NamedTuple):
    records: list[dict]
    corpus: Path
    held_out: Path
    tuned: str
    base: str
    opened: str
    """One whose tokenizer puts a start token before a text."""


@pytest.fixture(scope="package")
def world(tmp_path_factory):
    torch.set_num_threads(1)
    folder, rng = tmp_path_factory.mktemp("memorization"), random.Random(0)
    learned, twice = [prose(rng, 20) for _ in range(3)], [prose(rng, 30) for _ in range(4)]
    texts = [*learned * 9, *twice * 2, *(prose(rng, rng.randint(0, 60)) for _ in range(60))]
    rng.shuffle(texts)
    records = [{"text": text, "meta": {"source": "licence" if text in learned else "web"}} for text in texts]
    (corpus := folder / "corpus.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    unseen = [*(prose(rng, 30) for _ in range(40)), twice[0]]
    (held_out := folder / "held-out.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in unseen))
    tuned = save_model(folder / "tuned", texts, learned=learned)
    return World(
        records, corpus, held_out, tuned, save_model(folder / "base", texts), save_model(folder / "opened", texts, True)
    )
