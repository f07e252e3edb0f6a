"""What users really have: their ids, frames and logs, and results that should not be believed."""

import json
import random

import pandas as pd
import pyarrow as pa
import pytest
from tokenizers import Tokenizer

from ravenry import InputError, audit_novelty
from tests.brute_force import rows, summary
from tests.corpus import token_writers
from tests.io.reader import jsonl, parquet, workbook

MILL = "The mill at Orwick was rebuilt in stone after the flood carried off its wooden wheel and most of the store."


def chat(id, asked, answered):
    return {"id": id, "messages": [{"role": "user", "content": asked}, {"role": "assistant", "content": answered}]}


def test_a_chat_log_keeps_its_ids(cli, write, tmp_path):
    log = write("log.jsonl", jsonl(chat("conv-1", "And the mill?", MILL), chat("<2>", f"Explain: {MILL}", "A repair.")))
    cli("novelty", "--corpus", write("c.txt", MILL), "--generations", log, "--out", tmp_path / "out").ok()
    assert [(row["id"], row["prompt_length"]) for row in rows(tmp_path / "out", "passages")] == [
        ("conv-1", 3),
        ("<2>", 22),
    ]
    assert [(row["id"], row["from_prompt"]) for row in rows(tmp_path / "out", "spans")] == [("conv-1", False)]
    page = (tmp_path / "out/report.html").read_text()
    assert "(id conv-1)" in page and "(id &lt;2&gt;)" in page


def test_a_workbook_and_another_encoding(cli, write, tmp_path):
    corpus = write("c.csv", "text\nthe café by the mill\n".encode("cp1252"))
    sheets = {"--generations": write("g.xlsx", workbook(one=[["Key", "Response"], ["a-7", "café by the"]]))}
    sheets["--prompts"] = write("p.txt", "naïve".encode("cp1252"))
    flags = ["--corpus", corpus, *(part for pair in sheets.items() for part in pair), "--out", tmp_path / "out"]
    cli("novelty", *flags).refused("p.txt, line 1", "--passage-encoding")
    flags += "--passage-encoding", "windows-1252", "--passage-id-column", "key"
    cli("novelty", *flags).refused("c.csv, line 2", "--corpus-encoding")
    cli("novelty", *flags, "--corpus-encoding", "ansi?").refused("--corpus-encoding: must be a text encoding")
    cli("novelty", *flags, "--corpus-encoding", "cp1252").ok()
    (row,) = rows(tmp_path / "out", "passages")
    assert (row["id"], row["tokens"][0], row["training"]) == ("a-7", "naïve", [1, 2, 3, 4])


def test_frames_and_lists(spark):
    documents = ["the cat sat", "on the mat"]
    frame = pd.DataFrame({"model": ["b", "a"], "prompt": ["the", None], "text": ["cat sat on", "the mat"]}, ["x", "y"])
    corpora = documents, pd.Series(documents), pd.DataFrame({"body": documents}), [{"text": text} for text in documents]
    for corpus, generations in zip(corpora, (frame, frame.reset_index(names="id").to_dict("records")) * 2, strict=True):
        found = audit_novelty(spark, corpus, generations).to_arrow()["passages"].select(["model", "id", "training"])
        assert [tuple(row.values()) for row in found.to_pylist()] == [("a", "y", [2, 3]), ("b", "x", [2, 3, 4, 2])]
    for mistyped in (["no such file.txt"], ["missing"], "no such folder"):
        with pytest.raises(InputError, match="does not exist"):
            audit_novelty(spark, mistyped, ["a"])
    with pytest.raises(InputError, match="row 2: the text is null"):
        audit_novelty(spark, documents, pd.DataFrame({"text": ["a", float("nan")]}))


def test_prompts_in_another_order_pair_by_id(spark):
    prompts = [{"id": 2, "prompt": "b"}, {"id": 1, "prompt": "a a"}]
    result = audit_novelty(spark, ["a b"], [{"id": 1, "text": "c"}, {"id": 2, "text": "d"}], prompts)
    assert result.to_arrow()["passages"]["prompt_length"].to_pylist() == [2, 1]


def test_a_copy_of_the_prompt_is_marked_and_keeps_its_scores(spark):
    prompt = MILL[: MILL.index(" carried")]
    result = audit_novelty(spark, [MILL], [f"of that year. {prompt}", f"Again: {MILL}"], [prompt] * 2)
    tables = result.to_arrow()
    assert tables["spans"].select(["length", "from_prompt"]).to_pydict() == {
        "length": [11, 21],
        "from_prompt": [True, False],
    }
    assert tables["passages"]["training"][0].as_py()[-1] == 12
    assert any("only repeat their prompt: 1 of 2." in text for text in result.warnings)
    assert "only repeats the prompt" in result.html()


WORDS = MILL.split()


@pytest.mark.parametrize(
    ("generations", "prompts", "phrase"),
    [
        ([" ".join(f"w{n}" for n in range(20))], None, "Next to nothing of generations matches"),
        ([MILL, MILL[4:], MILL[9:]], None, "Nearly all of generations is in the corpus"),
        (["the mill"] * 6, None, "are the same text"),
        (["[{'role': 'assistant', 'content': 'the mill'}]"], None, "lists of turns"),
        ([""] * 5 + ["the mill"], None, "are empty"),
        ([" ".join(random.Random(seed).sample(WORDS, 15)) for seed in range(9)], None, None),
    ],
)
def test_implausible_results_are_doubted(spark, write, generations, prompts, phrase):
    result = audit_novelty(spark, write("c.txt", MILL), generations, prompts)
    assert [phrase in warning for warning in result.warnings] == [True] * bool(phrase)
    assert phrase is None or phrase in result.html()


def test_real_prose_scores_alike_in_every_shape(cli, reference, write, tmp_path):
    text = min((reference / "books/texts").iterdir(), key=lambda path: abs(path.stat().st_size - 150_000)).read_text()
    paragraphs = [paragraph for paragraph in text.split("\n\n") if paragraph.strip()]
    documents = ["\n\n".join(paragraphs[first : first + 6]) for first in range(0, len(paragraphs), 6)]
    training, held_out = documents[::2], documents[1::2]
    halves = [document.partition("\n\n") for document in training]
    write("plain/c.jsonl", jsonl(*({"text": document} for document in training)))
    write("chat/c.jsonl", jsonl(*(chat(row, first, rest) for row, (first, _, rest) in enumerate(halves))))
    write("hub/README.md", held_out[3])
    for split, own in (("train", training), ("test", held_out)):
        write(f"hub/data/{split}-00000-of-00001.parquet", parquet(pa.table({"text": own})))
    gpt2 = Tokenizer.from_pretrained("openai-community/gpt2")
    token_writers.megatron(tmp_path / "megatron", [own.ids for own in gpt2.encode_batch(training)], 50256)
    log = write("log.jsonl", jsonl(*(chat(f"c{n}", "Go on.", own) for n, own in enumerate(documents[2:10]))))

    def scores(shape):
        out = tmp_path / f"out-{shape}"
        flags = "--generations", log, "--tokenizer", "hf:openai-community/gpt2", "--out", out
        cli("novelty", "--corpus", tmp_path / shape, *flags).ok()
        return rows(out, "passages"), json.dumps(summary(out)["results"])

    expected = scores("plain")
    assert [row["training"][-1] > len(row["training"]) - 9 for row in expected[0]] == [True, False] * 4
    assert scores("hub") == scores("chat") == scores("megatron") == expected
