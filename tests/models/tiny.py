"""Small models with random weights, and plain ways to run a back end."""

import functools

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors, trainers

from ravenry.models.config import ModelOptions
from ravenry.models.model import open_backend
from ravenry.runtime.devices import Share

WINDOW = 32
SENTENCES = [
    "the heron waits by the cold river",
    "a raven answers",
    "no boat came over the water that night and the lamps went out one by one",
    "Answer",
    "she counted nine herons on the weir",
    "rain",
]
_SPECIAL = {"bos_token": "<s>", "pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>", "mask_token": "<mask>"}
_IDS = {"bos_token_id": 0, "pad_token_id": 1, "eos_token_id": 2}
_TEMPLATE = (
    "{% for m in messages %}<s>{{ m.role }} {{ m.content }}</s>{% endfor %}"
    "{% if add_generation_prompt %}<s>a{% endif %}"
)
torch.set_num_threads(1)  # more only slow such small models down


def tokenizer(template=None, metaspace=False):
    backend = Tokenizer(models.BPE(unk_token="<unk>"))
    backend.pre_tokenizer = (
        pre_tokenizers.Metaspace() if metaspace else pre_tokenizers.ByteLevel(add_prefix_space=False)
    )
    backend.decoder = decoders.Metaspace() if metaspace else decoders.ByteLevel()
    backend.train_from_iterator(
        [*SENTENCES, "Answer"],
        trainers.BpeTrainer(vocab_size=80, special_tokens=[*_SPECIAL.values()], show_progress=False),
    )
    if template:
        backend.post_processor = processors.TemplateProcessing(template, special_tokens=[("<s>", 0), ("</s>", 2)])
    return transformers.PreTrainedTokenizerFast(tokenizer_object=backend, **_SPECIAL)


def build(folder, kind, seed=0):
    """Save a model of this kind in the folder, and return its name."""
    templates = {"gpt2": None, "llama": "<s> $A", "t5": "$A </s>"}
    words = tokenizer(templates.get(kind, "<s> $A </s>"), metaspace=kind == "llama")
    shape = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "vocab_size": len(words), **_IDS}
    wide = {**shape, "intermediate_size": 64, "initializer_range": 0.3}
    torch.manual_seed(seed)
    if kind == "gpt2":
        network = transformers.GPT2LMHeadModel(
            transformers.GPT2Config(**shape, n_positions=WINDOW, initializer_range=0.3)
        )
    elif kind == "llama":
        network = transformers.LlamaForCausalLM(transformers.LlamaConfig(**wide, max_position_embeddings=4 * WINDOW))
        words.chat_template = _TEMPLATE
    elif kind == "t5":
        words.model_max_length = 512
        sizes = {"d_model": 32, "d_kv": 16, "d_ff": 64, "num_layers": 2, "num_heads": 2, "vocab_size": len(words)}
        network = transformers.T5ForConditionalGeneration(
            transformers.T5Config(**sizes, **_IDS, decoder_start_token_id=1)
        )
    elif kind == "classifier":
        config = transformers.RobertaConfig(**wide, max_position_embeddings=514, id2label=dict(enumerate("abc")))
        network = transformers.RobertaForSequenceClassification(config)
    else:
        config = transformers.RobertaConfig(**wide, max_position_embeddings=WINDOW + 2)
        network = (transformers.RobertaForMaskedLM if kind == "masked" else transformers.RobertaModel)(config)
    network.save_pretrained(folder)
    words.save_pretrained(folder)
    return f"hf:{folder}"


def build_embedder(folder, dictionary):
    """A sentence model whose vector is that of a bag of words, in which a word and its translation are one."""
    from sentence_transformers import SentenceTransformer

    words = ["<unk>", "<pad>", *dict.fromkeys([*dictionary.values(), *dictionary])]
    backend = Tokenizer(models.WordLevel({word: number for number, word in enumerate(words)}, "<unk>"))
    backend.normalizer, backend.pre_tokenizer = normalizers.Lowercase(), pre_tokenizers.Whitespace()
    shape = {"hidden_size": 256, "num_hidden_layers": 0, "num_attention_heads": 1, "vocab_size": len(words)}
    torch.manual_seed(0)
    network = transformers.BertModel(transformers.BertConfig(**shape)).requires_grad_(False)
    embeddings = network.embeddings
    for table in (embeddings.position_embeddings, embeddings.token_type_embeddings):
        table.weight.zero_()
    embeddings.word_embeddings.weight[0] = 0
    for word, meaning in dictionary.items():
        embeddings.word_embeddings.weight[words.index(word)] = embeddings.word_embeddings.weight[words.index(meaning)]
    network.save_pretrained(folder / "network")
    tokens = {"unk_token": "<unk>", "pad_token": "<pad>"}
    transformers.PreTrainedTokenizerFast(tokenizer_object=backend, **tokens).save_pretrained(folder / "network")
    SentenceTransformer(str(folder / "network")).save(str(folder / "model"), create_model_card=False)
    return f"hf:{folder / 'model'}"


@functools.cache
def reference(name):
    """The tokenizer and the model as plain transformers loads them."""
    source = name.removeprefix("hf:")
    architecture = transformers.AutoConfig.from_pretrained(source).architectures[0]
    network = getattr(transformers, architecture).from_pretrained(source).float().eval().requires_grad_(False)
    return transformers.AutoTokenizer.from_pretrained(source), network


def ask(name, method, items, **options):
    """The results of a back end in this process, in order."""
    finished = sorted(open_backend(name, method, ModelOptions(**options)).run(method, list(items), Share()))
    assert [one.position for one in finished] == list(range(len(items)))
    return [one.result for one in finished]
