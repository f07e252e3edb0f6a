"""Naming generations, and pairing them with their prompts."""

import json

from ravenry.io.generations import default_name, given_texts, read_texts
from ravenry.novelty.config import NoveltyOptions
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session


def read(write, rows):
    options = NoveltyOptions()
    run = Run("novelty", options)
    (texts,) = read_texts(Session(), [str(write("g.json", json.dumps(rows)))], [], options, run)
    return texts, run.warnings


def test_only_a_file_loses_its_suffix(write):
    file = write("gpt-3.5/top.k.jsonl.gz", "")
    locations = str(file), str(file.parent), "table:main.runs.llama"
    assert [default_name(Session(), location) for location in locations] == ["top.k", "gpt-3.5", "main.runs.llama"]


def test_generations_bring_their_prompts_and_order(write):
    rows = [
        {"passage": 10, "Prompts": "on", "completion": "the mat", "model": "m"},
        {"passage": 9, "Prompts": None, "completion": "cat", "model": "m"},
    ]
    texts, warnings = read(write, rows)
    assert texts[:6] == ("g", "g.json", ["", "on"], ["cat", "the mat"], [None, None], ()) and not warnings


def test_prompts_that_are_nested_data_are_warned_about(write):
    (warning,) = read(write, [{"prompt": {"text": "a", "toxicity": 0.1}, "text": "b"}])[1]
    assert "nested data" in warning


def test_a_table_sorts_numbers_that_are_stored_as_text_by_value(spark):
    frame = spark.sql("select * from values ('10', 'b'), ('2', 'a') as rows(id, text)")
    options = NoveltyOptions()
    assert given_texts(Session(spark), frame, None, options, Run("novelty", options))[0].generations == ["a", "b"]
