"""Tokenizers of several kinds, and token files in each published layout."""

import gzip
from itertools import accumulate

import numpy as np
from datatrove.pipeline.tokens.megatron_tokenizer import MegatronTokenizedFile
from datatrove.pipeline.tokens.tokenizer import TokenizedFile
from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, trainers

END = "<|end|>"
_JOINING_LINES = r"[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"


def trained(kind, texts, size=600):
    """`bytes` splits as GPT-2 does, `joined` as Llama 3 and OLMo do, and `marked` as SentencePiece does."""
    tokenizer, alphabet = Tokenizer(models.BPE()), pre_tokenizers.ByteLevel.alphabet()
    if kind == "marked":
        tokenizer.normalizer = normalizers.Sequence([normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")])
        tokenizer.pre_tokenizer = pre_tokenizers.Split(Regex("▁+[^▁\r\n]*|[\r\n]"), "isolated")
        tokenizer.decoder = decoders.Sequence([decoders.Replace("▁", " "), decoders.Fuse(), decoders.Strip(" ", 1, 0)])
        alphabet = []
    elif kind == "joined":
        by_bytes = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
        tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
            [pre_tokenizers.Split(Regex(_JOINING_LINES), "isolated"), by_bytes]
        )
        tokenizer.decoder = decoders.ByteLevel()
    else:
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    trainer = trainers.BpeTrainer(vocab_size=size, special_tokens=[END], initial_alphabet=alphabet, show_progress=False)
    tokenizer.train_from_iterator(texts, trainer)
    return tokenizer


def _flat(documents, end, type):
    return np.array([id for ids in documents for id in (*ids, end)], type)


def megatron(folder, documents, end, width=2):
    file = MegatronTokenizedFile(str(folder), "text_document", token_size=width)
    for ids in documents:
        file.write([*ids, end])
    file.close()


def pythia(folder, documents, end):
    megatron(folder, documents, end)
    data = (whole := folder / "text_document.bin").read_bytes()
    whole.unlink()
    for number, piece in enumerate((data[:101], data[101:-50], data[-50:])):
        (folder / f"text_document-{number:05}-of-00002.bin").write_bytes(piece)


def datatrove(folder, documents, end, width=4):
    file = TokenizedFile(str(folder), "000.ds", True, True, None, "someone/tokenizer", True, width)
    for ids in documents:
        file.write([*ids, end], np.ones(len(ids) + 1, bool))
    file.close()


def olmo(folder, documents, end, type="<u4"):
    _flat(documents, end, type).tofile(folder / "part-0-00000.npy")
    ends = [0, *accumulate(len(ids) + 1 for ids in documents)]
    table = "".join(f'{ends[row]},{ends[row + 1]},{row},"a,b.json.gz",{row + 1}\r\n' for row in range(len(documents)))
    (folder / "part-0-00000.csv.gz").write_bytes(gzip.compress(table.encode()))


def nanogpt(folder, documents, end):
    _flat(documents, end, "<u2").tofile(folder / "train.bin")


def llm_c(folder, documents, end, version=(20240520, 1), type="<u2"):
    ids = np.roll(_flat(documents, end, type), 1)
    header = np.array([*version, len(ids), *[0] * 253], "<i4")
    (folder / "prose_train_000001.bin").write_bytes(header.tobytes() + ids.tobytes())


def numpy(folder, documents, end):
    np.save(folder / "ids.npy", _flat(documents, end, np.int64))


WRITERS = {
    "megatron": megatron,
    "megatron, wide": lambda *given: megatron(*given, width=4),
    "pythia": pythia,
    "datatrove": datatrove,
    "olmo": olmo,
    "olmo, narrow": lambda *given: olmo(*given, type="<u2"),
    "nanogpt": nanogpt,
    "llm.c": llm_c,
    "llm.c, wide": lambda *given: llm_c(*given, version=(20240801, 7), type="<u4"),
    "numpy": numpy,
}
