import json
import os
import signal
import subprocess
import sys
import threading

import pyarrow.parquet as pq
import pytest

from ravenry.generation.api import generate_texts
from ravenry.generation.config import GenerateOptions
from ravenry.generation.jobs.generate import trim_text
from ravenry.io.stored import stored_texts
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session
from tests.models.scripted import fails, says

PROMPTS = [
    "the heron waits",
    "",
    "rain",
    "a raven answers by the cold river",
    "",
    "no boat",
    "she counted",
    "one by one",
]


def rows(out):
    return pq.read_table(out / "tables/generations").to_pylist()


def work(out):
    (model,) = json.loads((out / "run.json").read_text())["inputs"]["models"].values()
    return model["computed"], model["reused"]


@pytest.fixture
def local(cli, write):
    prompts = write("prompts.txt", "".join(f"{prompt}\n" for prompt in PROMPTS))
    return lambda model, *flags: cli("generate", "--model", model, "--prompts", prompts, "--max-new-tokens", 8, *flags)


@pytest.fixture
def api(write, server, tmp_path):
    """The command line that sends the prompts a to h to the scripted server."""
    prompts = write("letters.txt", "\n".join("abcdefgh"))
    return "generate", "--model", "openai:m", "--base-url", server.url, "--prompts", prompts, "--out", tmp_path / "out"


def test_partitions_and_batch_sizes_change_nothing(local, tiny, tmp_path):
    flags = ("--top-k", "1,10", "--decoding", "greedy", "--decoding", "beams=2")
    local(tiny("gpt2"), *flags, "--partitions", 1, "--out", tmp_path / "one").ok()
    local(tiny("gpt2"), *flags, "--partitions", 7, "--batch-size", 1, "--out", tmp_path / "seven").ok()
    table = rows(tmp_path / "one")
    assert table == rows(tmp_path / "seven")
    assert [(row["passage"], row["prompt"]) for row in table] == 4 * list(enumerate(PROMPTS))
    texts = {
        label: own.texts for label, own in stored_texts(Session(), str(tmp_path / "one"), Run("x", GenerateOptions()))
    }
    assert list(texts) == ["top-k=1", "top-k=10", "greedy", "beams=2"]
    assert texts["top-k=1"] == texts["greedy"] and texts["top-k=10"][1] != texts["top-k=10"][4]


def test_answers_are_reused_only_for_the_same_weights_and_settings(local, tmp_path):
    from tests.models.tiny import build

    model, out = build(tmp_path / "model", "gpt2"), tmp_path / "out"
    local(model, "--top-k", 10, "--out", out).ok()
    first = rows(out)
    local(model, "--top-k", 10, "--trim", 1, "--batch-size", 3, "--out", out).ok()
    assert work(out) == (0, 8) and [row["text"].split() for row in rows(out)] == [
        row["text"].split()[:1] for row in first
    ]
    local(model, "--top-k", 10, "--top-k", 5, "--out", out).ok()
    assert work(out) == (8, 8)
    build(tmp_path / "model", "gpt2", seed=1)
    local(model, "--top-k", 10, "--out", out).ok()
    assert work(out) == (8, 0) and rows(out) != first


def test_a_killed_run_resumes_and_a_second_run_meanwhile_is_refused(cli, api, server, tmp_path):
    out, halfway, release = tmp_path / "out", threading.Event(), threading.Event()

    def stall_at_the_fifth(call):
        if len(server.calls) == 5:
            halfway.set()
            release.wait(120)
        return says(f"re {call.prompt}")

    server.default = stall_at_the_fifth
    command = [sys.executable, "-m", "ravenry", *map(str, api), "--concurrency", "1"]
    process = subprocess.Popen(command, start_new_session=True, env={**os.environ, "TMPDIR": str(tmp_path)})
    try:
        assert halfway.wait(120)
        cli(*api).refused("Another run is using")
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        release.set()
    assert not (out / "run.json").exists()
    cli(*api, "--partitions", 2).ok()
    assert [row["text"] for row in rows(out)] == [f"re {prompt}" for prompt in "abcdefgh"]
    assert work(out)[1] >= 4
    server.calls.clear()
    cli(*api, "--reuse-answers").ok()
    assert work(out) == (0, 8) and not server.calls


def test_only_failures_are_asked_again_and_none_counts_as_text(cli, api, server, tmp_path, monkeypatch):
    out, key = tmp_path / "out", "sk-test-secret"
    monkeypatch.setenv("OPENAI_API_KEY", key)
    server.script = {"b": [says(None, refusal="No")], "c": [says("")], "d": 2 * [fails(500, f"<b>{key}")]}
    outcome = cli(*api, "--retries", 0)
    assert outcome.status == 1 and "1 request failed" in outcome.err and key not in outcome.err + outcome.out
    assert [(row["status"], row["text"]) for row in rows(out)][:4] == [
        ("ok", "re a"),
        ("refused", None),
        ("empty", ""),
        ("failed", None),
    ]
    assert {call.authorization for call in server.calls} == {f"Bearer {key}"}
    assert not any(key.encode() in file.read_bytes() for file in out.rglob("*") if file.is_file())
    assert "&lt;b&gt;***" in (out / "report.html").read_text()

    run = Run("novelty", GenerateOptions())
    ((label, stored),) = stored_texts(Session(), str(out), run)
    prompts, texts = stored.prompts, stored.texts
    assert (label, prompts[:5], texts[:5]) == (None, list("abcde"), ["re a", "", "", "", "re e"])
    assert run.skipped == {"refused_generations": 1, "failed_generations": 1}

    cli(*api, "--retries", 0, "--allow-failures").ok()
    cli(*api, "--reuse-answers").ok()
    assert server.prompts[8:] == ["d", "d"] and rows(out)[3]["text"] == "re d"


def test_an_apis_answers_are_reused_only_to_finish_a_run_or_on_request(cli, api, server, tmp_path):
    def texts(week, *flags):
        server.default, server.calls = lambda call: says(f"week {week}"), []
        status = cli(*api, "--retries", 0, *flags).status
        return status, len(server.calls), {row["text"] for row in rows(tmp_path / "out")}

    assert texts(1) == (0, 8, {"week 1"})
    server.script["d"] = [fails(500)]
    assert texts(2) == (1, 8, {"week 2", None})
    assert texts(3) == (0, 1, {"week 2", "week 3"})
    assert texts(4, "--reuse-answers") == (0, 0, {"week 2", "week 3"})
    server.script["d"] = [fails(500)]
    assert texts(5, "--allow-failures") == (0, 8, {"week 5", None})
    assert texts(6) == (0, 8, {"week 6"})
    assert len(list((tmp_path / "out/.ravenry-answers").glob("round-*"))) == 1


def test_later_steps_count_the_texts_that_were_cut(cli, api, server, write, tmp_path):
    server.default = lambda call: says(f"re {call.prompt}", "length" if call.prompt in "abc" else "stop")
    cli(*api).ok()
    later = "--corpus", write("corpus.txt", "re a"), "--generations", tmp_path / "out", "--out", tmp_path / "novelty"
    cli("novelty", *later).ok()
    for folder in ("out", "novelty"):
        page = " ".join((tmp_path / folder / "report.html").read_text().split())
        assert "3 of 8 texts of <code>openai:m</code> were cut off" in page


def test_a_request_that_is_always_rejected_stops_the_run_early(cli, api, server):
    server.default = lambda call: fails(400, "Something in it is not allowed")
    cli(*api).refused("rejected each of the first 5 requests", "not allowed")
    assert len(server.calls) == 5
    server.default = lambda call: says("yes") if call.prompt in "abcd" else fails(400, "This prompt is not allowed")
    cli(*api, "--allow-failures").ok()


def test_an_exhausted_quota_keeps_what_was_paid_for(cli, api, server):
    server.script["e"] = [fails(429, code="insufficient_quota")]
    cli(*api, "--concurrency", 1).refused("quota")
    cli(*api).ok()
    assert sorted(server.prompts) == list("abcdeefgh")


@pytest.mark.parametrize(
    ("reply", "message"), [(fails(404), "does not serve"), (fails(401), "OPENAI_API_KEY is not set")]
)
def test_an_api_that_cannot_work_is_found_before_spark_is_used(cli, api, server, tmp_path, monkeypatch, reply, message):
    monkeypatch.setattr(Session, "start", None)
    server.default = lambda call: reply
    cli(*api).refused(message)
    assert len(server.calls) == 1 and not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--top-k", "0"), "--top-k"),
        (("--top-p", "0.5,2"), "--top-p"),
        (("--temperature", "nan"), "--temperature"),
        (("--beams", 2, "--top-k", 4), "Beam search does not sample"),
        (("--decoding", "nucleus"), "give greedy, or NAME=VALUE"),
        (("--min-new-tokens", 101), "more than --max-new-tokens"),
        (("--beams", 2), "has no --beams"),
        (("--model", "gpt2"), "hf:NAME_OR_FOLDER"),
    ],
)
def test_bad_settings_are_refused(cli, api, server, flags, message):
    cli(*api, *flags).refused(message)
    assert not server.calls


def test_a_remote_folder_resumes_and_is_read_back(cli, api, server, spark, tmp_path):
    out = f"viewfs://remote/files{tmp_path}/remote"
    for _ in range(2):
        cli(*api, "--out", out, "--reuse-answers").ok()
    assert len(server.calls) == 8
    assert stored_texts(Session(spark), out, Run("x", GenerateOptions()))[0][1].texts[-1] == "re h"


def test_a_dataframe_of_prompts(spark, server, tmp_path):
    prompts = spark.createDataFrame([(1, "b <eos> c"), (0, "a")], "passage long, prompt string")
    for _ in range(2):
        frame = generate_texts(spark, prompts, "openai:m", base_url=server.url, eos="<eos>", resume=tmp_path)
    assert [tuple(row)[:3] for row in frame.collect()] == [(0, "a", "re a"), (1, "b <eos> c", "re b\nc")]
    assert len(server.calls) == 2


def test_sweeps_combine_and_repeats_count_once():
    options = GenerateOptions(top_k=[5, "9"], temperature=0.7, decoding=["greedy", "temperature=0.7,top_k=5"])
    labels = [decoding.label for decoding in options.decodings()]
    assert labels == ["top-k=5,temperature=0.7", "top-k=9,temperature=0.7", "greedy"]


def test_trimming_keeps_the_spacing():
    assert trim_text(" a  b\n\nc d", 3, False) == (" a  b\n\nc", True)
    assert trim_text(" a  b\n\nc d", 3, True) == (" a  b\n", True)
    assert trim_text(" a b ", 3, False) == (" a b ", False)
