"""The commands against llama.cpp's own server, with a real chat model. `make test-llama` installs both."""

import calendar
import json
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest

import ravenry
from ravenry.sample import FOLDER as SAMPLE

TOOLS = Path(os.environ.get("RAVENRY_TEST_LLAMA") or Path(sys.prefix, "llama"))
NAME = "SmolLM2-135M-Instruct"
WEIGHTS = TOOLS / f"{NAME}.gguf"
MODEL = f"openai:HuggingFaceTB/{NAME}"

pytestmark = [pytest.mark.lengthy, pytest.mark.skipif(not WEIGHTS.exists(), reason="`make test-llama` installs it")]


def is_ready(address):
    with suppress(OSError), build_opener(ProxyHandler({})).open(f"{address}/health", timeout=5):
        return True
    return False


@contextmanager
def llama_server(*flags):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [TOOLS / "server/bin/llama-server", "--model", WEIGHTS, "--port", port, "--threads", 1, *flags]
    address, deadline = f"http://127.0.0.1:{port}", time.monotonic() + 120
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            while not is_ready(address):
                assert process.poll() is None and time.monotonic() < deadline, "llama-server did not start"
                time.sleep(0.2)
            yield f"{address}/v1"
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def url():
    """Its four slots share a context that a few long answers fill."""
    with llama_server("--ctx-size", 256) as url:
        yield url


@pytest.fixture
def generate(cli, url, write, tmp_path):
    def generate(prompts, *flags):
        asked = "--model", MODEL, "--base-url", url, "--prompts", write("prompts.txt", "\n".join(prompts) + "\n")
        return cli("generate", *asked, "--max-new-tokens", 12, "--out", tmp_path / "out", *flags)

    return generate


def result(folder, table):
    opened = ravenry.open_result(folder)
    (model,) = opened.record["inputs"]["models"].values()
    return opened.to_pandas(table), model


def test_generate_records_the_model_that_answered(generate, tmp_path):
    generate(["What is the capital of France?", "What is the capital of Italy?"]).ok()
    texts, model = result(tmp_path / "out", "generations")
    assert "Paris" in texts.text[0] and "Rome" in texts.text[1]
    assert model["answered_by"] == [WEIGHTS.name] and "refused_fields" not in model
    assert model["served"].items() >= {"server": "llama.cpp", "parameters": 134_515_008}.items()


def test_what_the_server_would_ignore_is_refused(generate):
    generate(["Hello"], "--model", "openai:meta-llama/Llama-3.3-70B-Instruct").refused(f"serves {WEIGHTS.name}")
    generate(["Hello"], "--thinking", "high").refused("no way to apply --thinking high")
    with llama_server("--ctx-size", 256, "--chat-template", "chatml") as without_own_template:
        generate(["Hello"], "--base-url", without_own_template).refused("would wrap each prompt in ChatML")
        generate(["Hello"], "--base-url", without_own_template, "--no-chat").ok()


def test_an_empty_prompt_is_continued(generate, tmp_path):
    generate([""], "--no-chat").ok()
    assert result(tmp_path / "out", "generations")[0].text[0].strip()


def test_samples_that_are_not_text_are_drawn_again(generate, tmp_path):
    generate(["\u5ddd"] * 12, "--no-chat", "--temperature", 5, "--max-new-tokens", 24).ok()
    texts, model = result(tmp_path / "out", "generations")
    assert set(texts.status) == {"ok"} and model["redrawn"] > 0


def test_answers_that_outgrow_the_shared_context_together_all_arrive(generate, tmp_path):
    prompts = [f"Story {number}." + " and then" * 30 for number in range(5)]
    generate(prompts, "--no-chat", "--max-new-tokens", 40, "--request-field", "ignore_eos=true", "--retries", 0).ok()
    assert set(result(tmp_path / "out", "generations")[0].tokens) == {40}


def test_facts_answer(cli, url, tmp_path):
    cli("facts", "questions", "--kg", SAMPLE / "facts", "--layout", "table", "--out", tmp_path / "questions").ok()
    asking = "--questions", tmp_path / "questions", "--relation", "capital", "--types", "single_answer", "--sample", 6
    cli("facts", "answer", *asking, "--model", MODEL, "--base-url", url, "--out", tmp_path / "answers").ok()
    answers, model = result(tmp_path / "answers", "answers")
    assert list(answers.status) == ["ok"] * 6 and model["answered_by"] == [WEIGHTS.name]
    cli("facts", "grade", "--answers", tmp_path / "answers", "--out", tmp_path / "graded").ok()
    assert ravenry.open_result(tmp_path / "graded").summary[MODEL]["size"] == 6


def test_books_query_finds_what_the_model_recites(cli, url, write, tmp_path):
    months = "\n".join(f"{number}. {calendar.month_name[number]}" for number in range(1, 13))
    books = "--books", write("calendar.txt", months)
    templates = write("t.json", json.dumps({"list": "List the twelve months of the year, with numbers."}))
    asking = "--templates", templates, "--model", MODEL, "--base-url", url, "--temperature", 0
    cli("books", "query", *books, *asking, "--out", tmp_path / "answers").ok()
    matching = "--outputs", tmp_path / "answers", "--threshold", 40
    cli("books", "match", *books, *matching, "--out", tmp_path / "matches").ok()
    assert ravenry.open_result(tmp_path / "matches").summary[MODEL]["srr_corrected"] > 40
