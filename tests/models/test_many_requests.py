"""Requests in many pieces give what they give in one."""

import json
from itertools import count

import pytest

from ravenry.generation.api import generate_texts
from ravenry.models.config import ModelOptions
from ravenry.models.interface import Request
from ravenry.models.model import Model, open_backend
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session
from tests.brute_force import rows, summary
from tests.models.scripted import fails, says

PROMPTS = [f"prompt {number % 5}" for number in range(7)]


def use_small_pieces(monkeypatch):
    monkeypatch.setattr("ravenry.runtime.spill.PIECE_ROWS", 5)
    monkeypatch.setattr("ravenry.runtime.spill.ITEMS_PER_CHUNK", 3)


def written(folder, table):
    return rows(folder, table), summary(folder), json.loads((folder / "run.json").read_text())["warnings"]


def test_generating_and_scoring(cli, write, server, tiny, tmp_path, monkeypatch):
    server.default = lambda call: fails(400) if call.prompt == "prompt 4" else says(f"<think>Hm.</think> {call.prompt}")
    prompts = write("prompts.txt", "\n".join(PROMPTS))
    asking = "--model", "openai:m", "--base-url", server.url, "--prompts", prompts, "--temperature", "0.5,1"

    def both(out):
        cli("generate", *asking, "--allow-failures", "--out", out / "texts").ok()
        cli("perplexity", "--model", tiny("gpt2"), "--generations", prompts, "--out", out / "scores").ok()
        return written(out / "texts", "generations"), [row["perplexity"] for row in rows(out / "scores", "perplexity")]

    whole, perplexities = both(tmp_path / "whole")
    use_small_pieces(monkeypatch)
    assert both(tmp_path / "pieces") == (whole, pytest.approx(perplexities, rel=1e-4))
    assert [row["trial"] for row in whole[0]] == [0, 0, 0, 0, 0, 1, 1] * 2
    assert [row["text"] for row in whole[0][3:6]] == ["prompt 3", None, "prompt 0"]


def test_questions(cli, write, server, tmp_path, monkeypatch):
    triples = "".join(f"Land {number},capital,Town {number}\n" for number in range(6))
    graph = write("graph.csv", "subject,relation,object\n" + triples)
    cli("facts", "questions", "--kg", graph, "--layout", "table", "--out", tmp_path / "questions").ok()
    asking = "--questions", tmp_path / "questions", "--model", "openai:m", "--base-url", server.url, "--sample", 8
    cli("facts", "answer", *asking, "--out", tmp_path / "whole").ok()
    use_small_pieces(monkeypatch)
    cli("facts", "answer", *asking, "--out", tmp_path / "pieces").ok()
    answers, *_ = whole = written(tmp_path / "whole", "answers")
    assert written(tmp_path / "pieces", "answers") == whole
    assert [row["predicted"] for row in answers] == [f"re {row['prompt']}".strip() for row in answers]
    assert len(answers) == 8


def test_equal_requests_in_different_pieces_are_asked_once_without_a_store(spark, server, monkeypatch):
    use_small_pieces(monkeypatch)
    calls = count()
    server.default = lambda call: says(f"call {next(calls)}")
    options = ModelOptions(base_url=server.url)
    model = Model(open_backend("openai:m", "generate", options), Session(spark), Run("test", options))
    texts = [answer.text for answer in model.generate(map(Request, PROMPTS))]
    assert texts[5:] == texts[:2] and len(set(texts)) == len(server.calls) == 5


def test_a_table_on_disk_becomes_a_dataframe(spark, server, monkeypatch):
    use_small_pieces(monkeypatch)
    frame = generate_texts(spark, PROMPTS, "openai:m", base_url=server.url)
    assert [row.text for row in frame.orderBy("passage").collect()] == [f"re {prompt}" for prompt in PROMPTS]
