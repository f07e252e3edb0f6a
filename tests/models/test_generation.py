import pytest
import torch
import transformers

from ravenry.models.config import Decoding, ModelOptions
from ravenry.models.hf import generation, loaded
from ravenry.models.interface import Request
from ravenry.models.model import open_backend
from ravenry.runtime.errors import RavenryError
from tests.models.tiny import SENTENCES, WINDOW, ask, build, reference


def texts(name, prompts, decoding, seed=0, **options):
    requests = [Request(prompt, decoding, seed=seed) for prompt in prompts]
    return [answer["text"] for answer in ask(name, "generate", requests, chat=False, **options)]


def spelled(tokenizer, ids):
    return tokenizer.decode([token for token in ids.tolist() if token not in (0, 1, 2)])


@pytest.mark.parametrize("kind", ["gpt2", "llama", "t5"])
@pytest.mark.parametrize("beams", [1, 3])
def test_search_equals_transformers_one_prompt_at_a_time(tiny, kind, beams):
    tokenizer, network = reference(tiny(kind))
    prompts = SENTENCES[:2] + SENTENCES[3:]
    for prompt, text in zip(prompts, texts(tiny(kind), prompts, Decoding(max_new_tokens=8, beams=beams)), strict=True):
        ids = network.generate(torch.tensor([tokenizer.encode(prompt)]), max_new_tokens=8, num_beams=beams)[0]
        assert spelled(tokenizer, ids) == (text if kind == "t5" else prompt + text)


@pytest.mark.parametrize("kind", ["gpt2", "llama", "t5"])
@pytest.mark.parametrize("setting", [{"top_k": 10}, {"top_p": 0.9}])
def test_samples_depend_on_the_seed_and_not_on_the_batch(tiny, kind, setting):
    decoding = Decoding(max_new_tokens=10, **setting)
    together = texts(tiny(kind), SENTENCES, decoding)
    assert together == texts(tiny(kind), SENTENCES[::-1], decoding, batch_size=1)[::-1]
    assert together != texts(tiny(kind), SENTENCES, decoding, seed=1)


@pytest.mark.parametrize("kind", ["gpt2", "t5"])
def test_rounding_errors_of_a_batch_change_no_text(tiny, kind, monkeypatch):
    decoding, call = Decoding(max_new_tokens=20, min_new_tokens=20, top_k=10), generation._Chooser.__call__
    clean = texts(tiny(kind), SENTENCES, decoding)
    torch.manual_seed(0)
    monkeypatch.setattr(
        generation._Chooser, "__call__", lambda self, ids, scores: call(self, ids, scores + torch.rand_like(scores) / 2)
    )
    assert texts(tiny(kind), SENTENCES, decoding) != clean
    monkeypatch.setattr(generation, "TOLERANCE", 0.5)
    assert texts(tiny(kind), SENTENCES, decoding) == clean


def test_generation_goes_past_the_window_reading_its_latest_half(tiny):
    tokenizer, network = reference(tiny("gpt2"))
    length, prompts = 3 * WINDOW, [*SENTENCES, "", " ".join(SENTENCES * 2)]
    requests = [Request(prompt, Decoding(max_new_tokens=length, min_new_tokens=length)) for prompt in prompts]
    answers = ask(tiny("gpt2"), "generate", requests)
    assert answers == ask(tiny("gpt2"), "generate", requests, batch_size=1)
    assert {answer["tokens"] for answer in answers} == {length}
    assert [answer["truncated"] for answer in answers][-3:] == [False, False, True]

    ids, new = tokenizer.encode(prompts[-1]), []
    for step in range(length):
        logits = network(torch.tensor([(ids + new)[-WINDOW // 2 - step % (WINDOW // 2) :]])).logits[0, -1]
        logits[tokenizer.eos_token_id] = -torch.inf
        new.append(int(logits.argmax()))
    assert answers[-1]["text"] == spelled(tokenizer, torch.tensor(new))


def test_a_text_that_ends_says_so(tiny):
    requests = [Request("rain", Decoding(max_new_tokens=20, temperature=5), trial=trial) for trial in range(30)]
    answers = ask(tiny("gpt2"), "generate", requests)
    assert {(answer["finish_reason"], answer["tokens"] == 20) for answer in answers} == {
        ("stop", False),
        ("length", True),
    }
    assert not any("</s>" in answer["text"] for answer in answers)


def test_a_chat_model_gets_its_template(tiny):
    tokenizer, network = reference(tiny("llama"))
    ids = tokenizer.encode("<s>system be calm</s><s>user rain</s><s>a", add_special_tokens=False)
    expected = spelled(tokenizer, network.generate(torch.tensor([ids]), max_new_tokens=8)[0, len(ids) :])
    (answer,) = ask(tiny("llama"), "generate", [Request("rain", Decoding(max_new_tokens=8), "be calm")])
    assert answer["text"] == expected


def test_a_checkpoints_own_decoding_defaults_are_ignored(tiny, tmp_path):
    name, decoding = build(tmp_path, "gpt2"), Decoding(max_new_tokens=12)
    penalties = {"repetition_penalty": 9.0, "no_repeat_ngram_size": 1, "num_beams": 2, "eos_token_id": 2}
    transformers.GenerationConfig(**penalties).save_pretrained(tmp_path)
    assert texts(name, SENTENCES, decoding) == texts(tiny("gpt2"), SENTENCES, decoding)


def test_the_model_loads_once_in_the_precision_asked_for(tiny):
    checkpoint = open_backend(tiny("gpt2"), "generate", ModelOptions(precision="bfloat16"))
    model = loaded.load(checkpoint, "cpu")
    assert len(texts(tiny("gpt2"), SENTENCES, Decoding(max_new_tokens=3, top_k=5), precision="bfloat16")) == 6
    assert loaded.load(checkpoint, "cpu") is model and model.network.dtype == torch.bfloat16


@pytest.mark.parametrize(
    "error", [torch.OutOfMemoryError("CUDA"), RuntimeError("can't allocate memory"), MemoryError()]
)
def test_running_out_of_memory_halves_the_batch(tiny, monkeypatch, error):
    prompts, decoding = [f"rain {letter}" for letter in "abcdefgh"], Decoding(max_new_tokens=5, top_k=10)
    expected, sizes, room = texts(tiny("gpt2"), prompts, decoding), [], 2
    generate = transformers.GPT2LMHeadModel.generate

    def limited(network, input_ids, **rest):
        sizes.append(len(input_ids))
        if len(input_ids) > room:
            raise error
        return generate(network, input_ids=input_ids, **rest)

    monkeypatch.setattr(transformers.GPT2LMHeadModel, "generate", limited)
    assert texts(tiny("gpt2"), prompts, decoding, batch_size=8) == expected
    assert sizes == [8, 4, 2, 2, 2, 2]
    room = 0
    with pytest.raises(RavenryError, match="Memory ran out on a single text"):
        texts(tiny("gpt2"), prompts, decoding, batch_size=8)
