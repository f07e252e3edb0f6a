"""Reading generations and their prompts. None of this needs Spark."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ravenry.runtime.errors import InputError
from ravenry.runtime.record import FORMAT, Run
from ravenry.runtime.session import Session
from ravenry.syntax.config import ParseOptions
from ravenry.syntax.reading.texts import read_generations


def read(**flags):
    options = ParseOptions(out="unused", **flags)
    return read_generations(Session(), options, Run("parse", options))


def test_a_result_of_generate_brings_its_prompts_settings_and_newline_token(write, tmp_path):
    record = {"settings": {"eos": "<eos>", "format": "parquet"}, "inputs": {"decodings": ["a", "b"]}}
    write("gpt/run.json", json.dumps({"tool": "ravenry", "format": FORMAT, "job": "generate", **record}))
    rows = {
        "passage": [1, 0, 0, 1],
        "setting": list("aabb"),
        "prompt": list("QPPQ"),
        "text": ["x", "y <eos> z", "v", None],
        "status": ["ok", "ok", "ok", "refused"],
    }
    pq.write_to_dataset(pa.table(rows), tmp_path / "gpt" / "tables" / "generations")
    assert read(generations=tmp_path / "gpt") == {
        "gpt (a)": (["P", "Q"], ["y\nz", "x"], [None, None]),
        "gpt (b)": (["P", "Q"], ["v", ""], [None, None]),
    }


def test_each_model_may_have_its_own_prompts(write):
    files = {"a": write("a.txt", "x\n\n"), "b": write("b.jsonl", '{"prompt": "P", "text": "y"}\n')}
    assert read(generations=files, prompts={"a": write("p.txt", "1\n2\n")}) == {
        "a": (["1", "2"], ["x", ""], [None, None]),
        "b": (["P"], ["y"], [None]),
    }


def test_split_sentences_in_another_encoding(write):
    path = write("a.sentences", "Café.\t0\t0\t0\n".encode("cp1252"))
    with pytest.raises(InputError, match="--passage-encoding"):
        read(generations=path)
    assert read(generations=path, passage_encoding="cp1252")["a"].sentences[0].text == "Café."


def test_mostly_empty_generations_are_doubted(write):
    options = ParseOptions(out="unused", generations=write("gpt.txt", "We left.\n" + "\n" * 19))
    read_generations(Session(), options, run := Run("parse", options))
    assert run.warnings[0].startswith("19 of the 20 answers of gpt are empty")


def test_refusals(write):
    text = write("a.txt", "x\n")
    for flags, cause in (
        ({"generations": [text, text]}, "both be called"),
        ({"generations": text, "prompts": {"b": text}}, "names no model"),
        ({"generations": write("a.sentences", "Hi.\t0\t0\t0\nNo place.\n")}, "a.sentences, line 2"),
    ):
        with pytest.raises(InputError, match=cause):
            read(**flags)
