"""Opt-in: against a real OpenAI-compatible server.

pip install "transformers[serving]"
transformers serve HuggingFaceTB/SmolLM2-135M-Instruct --port 8000 &
RAVENRY_TEST_SERVER=http://127.0.0.1:8000/v1 pytest tests/models/test_real_server.py
"""

import os

import pyarrow.parquet as pq
import pytest

URL = os.environ.get("RAVENRY_TEST_SERVER")
MODEL = os.environ.get("RAVENRY_TEST_MODEL", "HuggingFaceTB/SmolLM2-135M-Instruct")


@pytest.mark.skipif(not URL, reason="RAVENRY_TEST_SERVER names no server")
@pytest.mark.parametrize("route", ["--chat", "--no-chat"])
def test_a_real_server_answers(cli, write, tmp_path, route):
    prompts = write("prompts.txt", "The capital of France is\nThe capital city of Italy is\n")
    command = ("generate", "--model", f"openai:{MODEL}", "--base-url", URL, "--prompts", prompts, route)
    cli(*command, "--max-new-tokens", 16, "--out", tmp_path / "out").ok()
    france, italy = pq.read_table(tmp_path / "out/tables/generations")["text"].to_pylist()
    assert "Paris" in france and italy.strip() and italy != france
