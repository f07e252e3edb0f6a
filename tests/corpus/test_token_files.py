"""Token files give what the same documents give as text."""

import json
import random
import struct
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest

from ravenry import InputError, audit_novelty, build_index, count_phrases, find_contamination
from ravenry.corpus.config import ReadSettings, TokenizerSettings
from ravenry.corpus.index.config import CorpusOptions
from ravenry.corpus.sequences import Sequences
from ravenry.corpus.text_corpus import TextCorpus
from ravenry.corpus.token_files import reading
from ravenry.corpus.token_files.lines import LineTokens
from ravenry.corpus.tokenizers import Tokenizer
from ravenry.corpus.tokens import tokenized
from ravenry.corpus.units import Shapes, plan_units
from ravenry.runtime.filesystems.local import LocalFiles
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session
from ravenry.sample import FOLDER as SAMPLE
from tests.brute_force import shown_copies, spans_of
from tests.corpus import token_writers as writers
from tests.io.reader import jsonl, remote

_rng = random.Random(0)
_GAPS = [" "] * 30 + ["\n", "\n", ".\n\n", '."\n', " \n", "\n    ", "\r\n", ":\n\t", "\n\n\n", " é🙂\n"]
_PROSE = [json.loads(line)["text"].split()[:60] for line in (SAMPLE / "corpus.jsonl").read_text().splitlines()[:30]]
DOCUMENTS = ["".join(word + _rng.choice(_GAPS) for word in words) for words in _PROSE]
DOCUMENTS[5:7] = f"\n{DOCUMENTS[5]}", f"  \n {DOCUMENTS[6]}"
GENERATIONS = [DOCUMENTS[3][20:200], DOCUMENTS[7][-60:] + DOCUMENTS[8][:60], "Nothing like it."]


@pytest.fixture(scope="module")
def tokenizers(tmp_path_factory):
    folder, made = tmp_path_factory.mktemp("tokenizers"), {}
    for kind in ("bytes", "joined", "marked"):
        tokenizer = writers.trained(kind, DOCUMENTS * 3)
        tokenizer.save(str(folder / f"{kind}.json"))
        made[kind] = f"hf:{folder / kind}.json", [text.ids for text in tokenizer.encode_batch(DOCUMENTS)]
    return made


@pytest.fixture
def written(tokenizers, tmp_path):
    """Write the documents as token files. Returns their folder and the tokenizer's name."""

    def write(layout, kind="bytes"):
        (folder := tmp_path / "tokens").mkdir()
        writers.WRITERS[layout](folder, tokenizers[kind][1], 0)
        return folder, tokenizers[kind][0]

    return write


def opened(location, **settings):
    options = CorpusOptions(**settings)
    run = Run("novelty", options)
    return TextCorpus.open(Session(), [str(location)], options, Tokenizer.load(options), run), run


def documents_in(location, **settings):
    """Each document's tokens, read as tasks read them."""
    corpus, run = opened(location, **settings)
    assert not run.warnings
    reader = corpus.unit_reader(corpus.reading, {"/": LocalFiles()})
    units = plan_units(Session(), [], corpus.token_files, reader, Shapes(), corpus.settings.split_bytes)
    blocks = tokenized((read for unit in units for read in reader.read(unit, Counter())), corpus.tokenizer)
    return [
        tuple(block.strings(start, stop, None))
        for block in blocks
        for start, stop in zip([0, *block.stops], block.stops, strict=False)
    ]


def as_text(name):
    return Sequences.of_texts(DOCUMENTS, Tokenizer.load(TokenizerSettings(tokenizer=name))).as_tuples()


@pytest.mark.parametrize("layout", writers.WRITERS)
def test_every_layout_however_it_is_split(written, layout):
    folder, name = written(layout)
    for split_bytes in (None, 1001, 37):
        assert documents_in(folder, tokenizer=name, split_bytes=split_bytes) == as_text(name)
    for file in folder.iterdir():
        if file.suffix != ".gz":
            assert documents_in(file, tokenizer=name) == as_text(name)


@pytest.mark.parametrize("kind", ["joined", "marked"])
@pytest.mark.parametrize("layout", ["megatron", "llm.c"])
def test_tokenizers_that_treat_line_ends_otherwise(written, layout, kind):
    folder, name = written(layout, kind)
    assert documents_in(folder, tokenizer=name, split_bytes=500) == as_text(name)


def test_a_megatron_document_of_several_sequences(tokenizers, write):
    name, (first, second, *_) = tokenizers["bytes"]
    lengths = [5, len(first) - 5, len(second)]
    write("a.bin", np.array(first + second, "<u2").tobytes())
    head = struct.pack("<9sQBQQ3i", b"MMIDIDX\0\0", 1, 8, 3, 3, *lengths)
    index = write("a.idx", head + struct.pack("<6q", 0, 10, 2 * len(first), 0, 2, 3))
    assert documents_in(index, tokenizer=name) == as_text(name)[:2]


def test_the_audits_agree_with_plain_documents(spark, written, write, tmp_path):
    folder, name = written("olmo", "joined")

    def outcome(corpus, **settings):
        result = audit_novelty(spark, corpus, GENERATIONS, tokenizer=name, **settings)
        spans = [
            span | {"sources": [(s["document"], s["token_offset"]) for s in span["sources"]]}
            for span in spans_of(result)
        ]
        # Tokens keep no blank lines or carriage returns.
        excerpts = {at: [part.split() for part in own.shown().values()] for at, own in shown_copies(result)[1].items()}
        return result.to_arrow()["passages"], spans, result.summary, excerpts, result.corpus["tokens"]

    plain = write("plain.jsonl", jsonl(*({"text": text} for text in DOCUMENTS)))
    expected = outcome(plain)
    assert max(span["length"] for span in expected[1]) > 40
    build_index(spark, folder, tmp_path / "index", tokenizer=name, split_bytes=3000, lookup=True)
    assert outcome(tmp_path / "index", method="scan") == expected
    assert outcome(folder, split_bytes=3000) == outcome(remote(folder)) == outcome(tmp_path / "index") == expected
    assert outcome(folder, casefold=True, eos="<eos>") == outcome(plain, casefold=True, eos="<eos>")
    leaks = find_contamination(spark, folder, GENERATIONS, tokenizer=name, rule="gpt3")
    assert leaks.summary["benchmark"]["contaminated"] == 2


def test_a_listed_copy_keeps_its_own_spelling(spark, tokenizers, write):
    text = "The Mill at Orwick was rebuilt in stone, said Zoë."
    for casefold in (False, True):
        options = {"tokenizer": tokenizers["bytes"][0], "casefold": casefold}
        page = audit_novelty(spark, write("corpus.txt", text), [text], **options).html()
        assert text in page.partition('id="all-copies"')[2].partition('id="passages"')[0]


def test_sources_are_shown_as_text(spark, tokenizers, tmp_path):
    name, text = tokenizers["bytes"][0], "The mill at Orwick was\nrebuilt in stone, said Zoë."
    tokenizer = writers.Tokenizer.from_file(name[3:])
    writers.megatron(tmp_path, [tokenizer.encode(text).ids], 0)
    (row,) = count_phrases(spark, tmp_path, [" Orwick was\nrebuilt"], tokenizer=name, window=99).collect()
    assert tuple(row["samples"][0])[-3:] == ("The mill at", "Orwick was\nrebuilt", "in stone, said Zoë.")
    page = audit_novelty(spark, tmp_path, [text], tokenizer=name).html()
    sides, _, later = page.partition('id="all-copies"')
    listed, _, passages = later.partition('id="passages"')
    assert (sides.count(text), passages.count(text)) == (2, 1) and text in listed and "Ġ" not in page


def cut(name, keep):
    return lambda folder: (folder / name).write_bytes((folder / name).read_bytes()[:keep])


def remove(name):
    return lambda folder: (folder / name).unlink()


@pytest.mark.parametrize(
    ("layout", "damage", "settings", "message"),
    [
        ("megatron", None, {"tokenizer": "word"}, r"text_document\.bin .* --tokenizer hf:NAME"),
        ("megatron", cut("text_document.bin", -2), {}, r"text_document\.bin: its index lists .* Fetch all of it"),
        ("megatron", cut("text_document.idx", -8), {}, r"text_document\.idx, is cut short"),
        ("megatron", remove("text_document.bin"), {}, r"text_document\.bin, which is not beside it"),
        ("megatron, wide", remove("text_document.idx"), {}, "4 bytes wide, not 2. Give --token-width 4"),
        ("pythia", remove("text_document-00001-of-00002.bin"), {}, "Fetch all of it"),
        ("datatrove", cut("000.ds", -4), {}, "its size is not that of the"),
        ("olmo", cut("part-0-00000.npy", -4), {}, "its size is not that of the"),
        ("olmo", cut("part-0-00000.csv.gz", -9), {}, "cut short"),
        ("olmo", remove("part-0-00000.csv.gz"), {}, "nothing records how wide .* --token-width 2 or --token-width 4"),
        ("olmo, narrow", remove("part-0-00000.csv.gz"), {"token_width": 4}, "--token-width"),
        ("nanogpt", cut("train.bin", -1), {}, "ends inside a token"),
        (
            "nanogpt",
            lambda folder: (folder / "train.bin").write_bytes(b"\xff\x7f" * 9),
            {},
            "the id 32767.* --tokenizer",
        ),
        ("llm.c", cut("prose_train_000001.bin", -2), {}, "that its header counts"),
    ],
)
def test_what_cannot_be_read_rightly_is_refused(written, layout, damage, settings, message):
    folder, name = written(layout)
    if damage:
        damage(folder)
    with pytest.raises(InputError, match=message):
        opened(folder, **{"tokenizer": name, "skip_bad_records": True} | settings)


def test_the_remedies_work(written):
    folder, name = written("olmo")
    (folder / "part-0-00000.csv.gz").unlink()
    assert documents_in(folder, tokenizer=name, token_width=4) == as_text(name)
    (folder / "part-0-00000.npy").rename(folder / "ids.dat")
    assert documents_in(folder, tokenizer=name, token_width=4, corpus_format="tokens") == as_text(name)
    with pytest.raises(InputError, match="this command needs text"):
        settings = ReadSettings(corpus_format="tokens")
        TextCorpus.open(Session(), [str(folder)], settings, Tokenizer(), Run("parse", settings))


def test_the_wrong_tokenizer_is_doubted(written, tokenizers):
    folder, _ = written("datatrove")
    (warning,) = opened(folder, tokenizer=tokenizers["joined"][0])[1].warnings
    assert "does not seem to be in the tokens of" in warning and "someone/tokenizer" in warning


def test_a_character_that_lies_in_two_runs_is_shown_whole(tokenizers):
    tokenizer = Tokenizer.load(TokenizerSettings(tokenizer=tokenizers["bytes"][0]))
    (tokens,) = Sequences.of_texts(["水a車b小"], tokenizer).as_tuples()
    assert len(tokens) == 11 and tokenizer.shown(tokens[1:5], tokens[5:6], tokens[6:-1]) == ["a", "", "車b"]


def test_ids_of_a_tokenizer_with_the_same_words_are_doubted(tmp_path):
    ids = writers.Tokenizer.from_pretrained("openai-community/gpt2").encode_batch(DOCUMENTS)
    writers.megatron(tmp_path, [own.ids for own in ids], 50256)
    assert not opened(tmp_path, tokenizer="hf:openai-community/gpt2")[1].warnings
    assert opened(tmp_path, tokenizer="hf:FacebookAI/roberta-base")[1].warnings


@pytest.mark.parametrize("layout", writers.WRITERS)
def test_random_documents_come_back_as_their_writer_stored_them(tokenizers, tmp_path, layout):
    name, rng = tokenizers["bytes"][0], random.Random(layout)
    lines = LineTokens(Tokenizer.load(TokenizerSettings(tokenizer=name)))
    for trial in range(8):
        documents = [rng.choices(range(1, 600), k=rng.randint(1, 90)) for _ in range(rng.randint(12, 20))]
        (folder := tmp_path / str(trial)).mkdir()
        writers.WRITERS[layout](folder, documents, 0)
        (token_file,) = opened(folder, tokenizer=name)[0].token_files
        cuts = sorted({0, token_file.size, *rng.choices(range(token_file.size), k=3)})
        with reading._opening(token_file, LocalFiles()) as open:
            reader = reading._Reader(token_file, open, lines, None)
            blocks = [block for start, stop in pairwise(cuts) for block, _ in reader.documents(start, stop)]
        found = [ids[ids != 0].tolist() for block in blocks for ids in np.split(block.ids, block.stops[:-1])]
        assert found == documents


@pytest.mark.parametrize("layout", writers.WRITERS)
def test_damaged_bytes_give_a_clear_error_or_documents(written, layout):
    """Ids have no checksum, so a changed one cannot always be told. Nothing else than a message may be raised."""
    (folder, name), rng, refusals = written(layout), random.Random(layout), 0
    for _ in range(25):
        path = rng.choice(sorted(folder.iterdir()))
        whole = path.read_bytes()
        at = rng.randrange(min(len(whole), rng.choice([40, 130, len(whole)])))
        path.write_bytes(rng.choice([whole[:at], whole[:at] + rng.randbytes(1) + whole[at + 1 :]]))
        try:
            corpus, _ = opened(folder, tokenizer=name)
            reader = corpus.unit_reader(corpus.reading, {"/": LocalFiles()})
            for unit in plan_units(Session(), [], corpus.token_files, reader, Shapes(), None):
                list(reader.read(unit, Counter()))
        except InputError as error:
            refusals += 1
            assert str(folder) in str(error)
        path.write_bytes(whole)
    assert refusals
