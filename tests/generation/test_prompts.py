import json

import pyarrow.parquet as pq
import pytest

from ravenry.generation.api import draw_prompts

LINES = [" ".join(f"w{line}.{word}" for word in range(line % 4)) for line in range(40)]
TOKENS = [token for line in LINES for token in (*line.split(), "<eos>")]


@pytest.fixture
def draw(cli, write, tmp_path):
    def draw(*flags, source=None, ok=True):
        source = source or write("held-out.txt", "\r\n".join(LINES))
        outcome = cli("prompts", "--source", source, *flags, "--out", tmp_path / "out")
        return outcome.ok() and pq.read_table(tmp_path / "out/tables/prompts").to_pylist() if ok else outcome

    return draw


@pytest.mark.parametrize("length", [0, 1, 5])
def test_every_starting_point_just_after_the_token_can_be_drawn(draw, tmp_path, length):
    starts = [at for at in range(1, len(TOKENS) - length - 5) if TOKENS[at - 1] == "<eos>" != TOKENS[at]]
    flags = ("--prompt_length", length, "--continuation_length", 6, "--newline_token", "<eos>")
    rows = draw(*flags, "--token_before_prompt", "<eos>", "--nprompts_per_file", len(starts))
    assert sorted(row["token_offset"] for row in rows) == starts
    prompts, texts = (
        (tmp_path / "out" / name).read_text().splitlines() for name in ("prompts.txt", "continuations.txt")
    )
    for row, prompt, text in zip(rows, prompts, texts, strict=True):
        join = row["token_offset"] + length
        assert prompt == row["prompt"] == (" ".join(TOKENS[join - length : join]) or "<eos>")
        assert text == row["text"].strip() == " ".join(TOKENS[join : join + 6])
    draw(*flags, "--count", len(starts) + 1, ok=False).refused(f"has {len(starts)} places")


def test_the_seed_decides_and_a_larger_draw_extends_a_smaller_one(draw):
    flags = ("--prompt-length", 2, "--continuation-length", 3)
    five = draw(*flags, "--count", 5)
    assert five == draw(*flags, "--count", 9)[:5] != draw(*flags, "--count", 5, "--seed", 1)
    assert all(row["prompt"] + row["text"] in "\n".join(LINES) for row in five)


def test_a_files_first_line_is_a_starting_point(draw, write):
    flags, source = ("--count", 1, "--prompt-length", 1, "--continuation-length", 2), write("one-line.txt", "a b c")
    assert [(row["prompt"], row["text"]) for row in draw(*flags, source=source)] == [("a", " b c")]
    draw(*flags, "--after", "<eos>", source=source, ok=False).refused("give it as --eos")


def test_no_passage_crosses_records(draw, write, spark):
    documents = ["a b c d", "e f", "g . h i j"]
    source = write("held-out.jsonl", "".join(json.dumps({"text": text}) + "\n" for text in documents))
    flags = ("--prompt-length", 1, "--continuation-length", 2)
    assert {(row["prompt"], row["text"]) for row in draw(*flags, "--count", 2, source=source)} == {
        ("a", " b c"),
        ("g", " . h"),
    }
    frame = spark.createDataFrame([(text,) for text in documents], "text string")
    (row,) = draw_prompts(spark, frame, prompt_length=1, continuation_length=2, count=1, after=".").collect()
    assert (row.prompt, row.text, row.document) == ("h", " i j", "2")


def test_a_prompt_of_subwords_ends_on_a_whole_word(draw, write):
    source = write("held-out.txt", "The cat sat down here\nThe antidisestablishment man sat\nThe 😀 sat down here\n")
    flags = (
        "--tokenizer",
        "hf:distilbert/distilgpt2",
        "--line-documents",
        "--prompt-length",
        2,
        "--continuation-length",
        2,
    )
    assert [(row["prompt"], row["text"]) for row in draw(*flags, "--count", 1, source=source)] == [
        ("The cat", " sat down")
    ]
    draw(*flags, "--count", 2, source=source, ok=False).refused("has 1 places")


def test_detokenized_prompts_join_their_continuations(draw, write):
    source = write("wiki.tokens", "\n a well @-@ known fact , he said . \n Yes \n")
    flags = ("--count", 1, "--prompt-length", 5, "--continuation-length", 6, "--eos", "<eos>", "--detokenize")
    (row,) = draw(*flags, source=source)
    assert (row["prompt"], row["text"]) == ("a well-known fact", ", he said.\nYes")


def test_a_source_with_no_text_is_refused(draw, write, tmp_path):
    draw(source=write("empty.txt", ""), ok=False).refused("has 0 places")
    draw(source=tmp_path / "missing.txt", ok=False).refused("missing.txt")
    assert not (tmp_path / "out").exists()
