"""The nightly gate: tonight's checkpoint, the exit status, the kept reports, the history and MLflow."""

import json
from datetime import datetime, timezone
from pathlib import Path
from types import SimpleNamespace

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml

import ravenry.cli
from ravenry import AuditConfig, InputError, plan_audit
from ravenry.audit.history import SCHEMA, append_history
from ravenry.audit.keeping import kept_folder, resolved_models
from ravenry.runtime.frames import as_frame
from ravenry.runtime.session import Session
from tests.brute_force import summary
from tests.models.conftest import server as server
from tests.models.scripted import fails, says
from tests.models.tiny import SENTENCES, build

SECRET = "hunter2hunter2"
LONG = "\n".join(" ".join(f"word{line}x{number}" for number in range(20)) for line in range(4))


def train(folder, steps):
    """Save a small model that has gone through the corpus so many times."""
    import torch
    import transformers

    build(folder, "gpt2")
    network = transformers.AutoModelForCausalLM.from_pretrained(folder)
    ids = transformers.AutoTokenizer.from_pretrained(folder)(SENTENCES[2], return_tensors="pt").input_ids[0]
    ids = ids.unfold(0, 8, 1)
    optimizer = torch.optim.Adam(network.parameters(), 0.01)
    for _ in range(steps):
        optimizer.zero_grad()
        network(ids, labels=ids).loss.backward()
        optimizer.step()
    network.save_pretrained(folder)


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    """A real local store, and MLflow's client for it."""
    folder = tmp_path_factory.mktemp("mlflow")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
        patch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{folder}/mlflow.db")
        patch.chdir(folder)
        from mlflow import MlflowClient

        yield MlflowClient()


def runs_of(store, experiment):
    found = store.search_runs([store.get_experiment_by_name(experiment).experiment_id])
    return {run.info.run_name: run for run in found}


def artifact(store, run, name, folder):
    return Path(store.download_artifacts(run.info.run_id, name, str(folder))).read_text()


@pytest.fixture(scope="module")
def nights(spark, store, tmp_path_factory):
    """The second night's weights, which have learned the corpus by heart, replace the first's at the same path."""
    folder = tmp_path_factory.mktemp("nights")
    (folder / "corpus.txt").write_text(SENTENCES[2])
    config = {
        "corpus": str(folder / "corpus.txt"),
        "models": {"candidate": None},
        "audits": {"memorization": {"samples": 8, "prefix_tokens": 4, "suffix_tokens": 4}},
        "thresholds": {"memorization.extractable": {"max": 0.25}},
        "history": str(folder / "history"),
    }
    (folder / "audit.yaml").write_text(yaml.safe_dump(config))
    statuses = []
    for label, path, steps in (("mon", "latest", 0), ("tue", "latest", 80), ("wed/3", "step-3", 1)):
        train(folder / path, steps)
        flags = "--model", f"candidate=hf:{folder / path}", "--label", label, "--mlflow", "gate"
        statuses.append(ravenry.cli.run(["audit", f"--config={folder}/audit.yaml", *flags, f"--out={folder}/out"]))
    return SimpleNamespace(folder=folder, out=folder / "out", statuses=statuses)


def test_mlflow_has_each_nights_figures_and_the_failed_nights_report(nights, store, tmp_path):
    assert nights.statuses == [0, 3, 0]
    runs = runs_of(store, "gate")
    assert {name: (run.info.status, run.data.metrics["passed"]) for name, run in runs.items()} == {
        "mon": ("FINISHED", 1), "tue": ("FAILED", 0), "wed/3": ("FINISHED", 1)
    }  # fmt: skip
    extractable = {name: run.data.metrics["candidate/memorization.extractable"] for name, run in runs.items()}
    assert extractable["mon"] == 0 and extractable["tue"] > 0.25
    last = summary(nights.out)["results"]["candidate"]["figures"]["memorization.loss"]
    logged = [runs["wed/3"].data.metrics[f"candidate/memorization.loss{end}"] for end in ("", ".low", ".high")]
    assert logged == pytest.approx([last["value"], *last["interval"]])
    assert len({run.data.tags["corpus_digest"] for run in runs.values()}) == 1
    assert len({run.data.params["resolved.candidate.fingerprint"] for run in runs.values()}) == 3

    failed = runs["tue"]
    assert failed.data.tags["verdict"] == "failed" and "above the maximum of 0.25" in failed.data.tags["problems"]
    assert failed.data.params["audits.memorization.samples"] == "8"
    report = artifact(store, failed, "report.html", tmp_path)
    assert "above the maximum of 25%" in report and report == (nights.out / "reports/tue/report.html").read_text()
    assert "<h1>" in artifact(store, failed, "steps/memorization/memorization-candidate/report.html", tmp_path)


def test_the_history_has_each_nights_model_verdict_and_report(nights):
    history = pq.read_table(nights.folder / "history").sort_by("time").to_pylist()
    rows = [row for row in history if row["figure"] == "memorization.extractable"]
    assert [(row["label"], row["source"].rpartition("/")[2], row["passed"], row["verdict"]) for row in rows] == [
        ("mon", "latest", True, "passed"), ("tue", "latest", False, "failed"), ("wed/3", "step-3", True, "passed")
    ]  # fmt: skip
    for row in rows:
        kept = json.loads(Path(row["report"]).with_name("summary.json").read_text())
        assert kept["models"]["candidate"]["fingerprint"] == row["fingerprint"]
        assert kept["results"]["candidate"]["figures"][row["figure"]]["value"] == row["value"]
    assert 'href="reports/tue/report.html"' in (nights.out / "report.html").read_text()
    trend = (nights.out / "figures/trend.csv").read_text().splitlines()[1:]
    assert [line.split(",")[2] for line in trend] == ["mon", "tue", "wed/3"]


@pytest.fixture
def served(server, write):
    """The corpus holds the human continuations, so the baseline copies all of its text."""
    corpus = str(write("corpus.txt", LONG))
    prompts = {"source": corpus, "count": 3, "prompt_length": 4, "continuation_length": 12}
    model = {"model": "openai:old", "base_url": server.url, "retries": 0, "request_field": {"api_key": SECRET}}
    return {
        "corpus": corpus,
        "near_copy_words": 0,
        "models": {"m": model},
        "audits": {"novelty": {"prompts": prompts}},
        "baseline": "human",
        "thresholds": {"novelty.copied": {"max": 0.5, "max_difference": 0}},
    }


def test_human_is_a_baseline_that_thresholds_spare_and_no_secret_is_logged(served, server, store, cli, write, tmp_path):
    server.default = lambda call: says("Nothing of the kind was ever written down by anyone.")
    run = "audit", "--config", write("audit.yaml", yaml.safe_dump(served)), "--out", tmp_path / "out", "--mlflow", "api"
    assert "Passed: 2 threshold checks" in cli(*run, "--model", "m=openai:new", "--label", "good").ok().out
    checks = summary(tmp_path / "out")["thresholds"]
    assert [(check["model"], check["value"], check["baseline"]) for check in checks] == [
        ("m", 0, None), ("m", -1, "human")
    ]  # fmt: skip
    assert {call.body["model"] for call in server.calls} == {"new"}

    server.default = lambda call: fails(500, f"Cannot take {call.body}")
    assert cli(*run, "--label", "down").status == 1
    runs = runs_of(store, "api")
    assert (runs["down"].info.status, runs["down"].data.tags["verdict"]) == ("FAILED", "incomplete")
    assert runs["good"].data.params["models.m.request_field.api_key"] == "***"
    folder = Path(store.tracking_uri.removeprefix("sqlite:///")).parent
    assert [file for file in folder.rglob("*") if file.is_file() and SECRET.encode() in file.read_bytes()] == []


def test_a_run_that_crashes_is_not_left_running(served, store, cli, write, tmp_path, monkeypatch):
    monkeypatch.setattr("ravenry.audit.job.run_steps", lambda *_: 1 / 0)
    config = write("audit.yaml", yaml.safe_dump(served))
    assert cli("audit", "--config", config, "--out", tmp_path / "out", "--mlflow", "crash", "--label", "x").status == 1
    assert runs_of(store, "crash")["x"].info.status == "FAILED"


def test_a_store_that_cannot_be_used_is_refused_before_any_work(served, server, cli, write, tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"unknown://me:{SECRET}@store")
    done = cli("audit", "--config", write("a.yaml", yaml.safe_dump(served)), "--out", tmp_path / "out", "--mlflow", "x")
    done.refused("Cannot log to the MLflow experiment x", "MLFLOW_TRACKING_URI")
    assert not server.calls and not (tmp_path / "out").exists() and SECRET not in done.err


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"model": ["m=gpt2"]}, "--model must be NAME=hf:"),
        ({"model": ["m=openai:a", "m=openai:b"]}, "given twice for 'm'"),
        ({"models": {"m": None}}, "give it with --model m=MODEL"),
        ({"baseline": "humans"}, "Did you mean 'human'"),
        ({"baseline": "m"}, "bounds no model, since it spares the baseline"),
        (
            {"model": ["n=hf:TINY"], "thresholds": {"novelty.copied": {"max": 0.5, "models": "m"}}},
            "No threshold applies to 'n'",
        ),
    ],
)
def test_a_gate_that_would_judge_the_wrong_model_is_refused(served, spark, tmp_path, changes, message):
    if "n=hf:TINY" in changes.get("model", ()):
        changes = changes | {"model": [f"n={build(tmp_path / 'tiny', 'gpt2')}"]}
    with pytest.raises(InputError, match=message):
        plan_audit(AuditConfig(**served | changes, out=tmp_path / "out"), spark)


def test_a_given_model_keeps_the_configs_settings_but_not_its_revision():
    models = {"a": {"model": "hf:org/old", "revision": "v1", "top_k": 5}, "b": {"model": "hf:org/b", "revision": "v1"}}
    given = ["a=hf:org/new", "b=hf:org/b@step9", "hf:org/c"]
    assert AuditConfig(corpus="c", audits=["grammar"], models=models, model=given).models == {
        "a": {"model": "hf:org/new", "revision": None, "top_k": 5},
        "b": {"model": "hf:org/b", "revision": "step9"},
        "c": {"model": "hf:org/c", "revision": None},
    }


def test_a_link_is_resolved_and_labels_keep_to_their_own_folders(tmp_path):
    (tmp_path / "latest").symlink_to(tmp_path / "step-7")
    resolved = resolved_models({"m": {"name": f"hf:{tmp_path}/latest", "fingerprint": "f"}})
    assert resolved == {"m": {"source": f"hf:{tmp_path}/step-7", "fingerprint": "f"}}
    folders = [kept_folder(label) for label in ("a/b", "a-b", "a b", "..", "../..", "夜", "x" * 300)]
    assert len(set(folders)) == 7
    assert all(len(Path(folder).parts) == 2 and ".." not in folder and len(folder) < 120 for folder in folders)


@pytest.mark.parametrize("kind", ["parquet", pytest.param("delta", marks=pytest.mark.lengthy), "catalog"])
def test_a_history_of_the_first_format_takes_each_new_verdict_once(request, spark, tmp_path, kind):
    def row(key, day):
        return {
            "key": key,
            "label": "l",
            "model": "m",
            "figure": "f",
            "time": datetime(2026, 1, day, tzinfo=timezone.utc),
        }

    first = pa.Table.from_pylist([row("old", 1) | {"format": 1, "value": 0.5}], pa.schema(list(SCHEMA)[:13]))
    location = "table:gate_history" if kind == "catalog" else str(tmp_path / "history")
    if kind == "catalog":
        as_frame(spark, first).write.saveAsTable("gate_history")
    else:
        as_frame(request.getfixturevalue("delta_spark") if kind == "delta" else spark, first).write.save(location, kind)
    verdicts = ["passed", "passed", "failed", "passed"] if kind == "parquet" else ["passed", "passed"]
    for day, verdict in enumerate(verdicts, 2):
        table = append_history(Session(spark), location, "parquet", [row(verdict, day) | {"verdict": verdict}])
    stored = [(own["time"].day, own["value"], own["verdict"]) for own in table.sort_by("time").to_pylist()]
    assert stored == [(1, 0.5, None), (2, None, "passed"), (4, None, "failed"), (5, None, "passed")][: len(verdicts)]


def test_another_table_is_no_history(spark):
    spark.range(1).write.saveAsTable("not_a_history")
    with pytest.raises(InputError, match="not a history"):
        append_history(Session(spark), "table:not_a_history", "parquet", [{"key": "a"}])
