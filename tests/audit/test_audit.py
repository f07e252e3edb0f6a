"""`ravenry audit` as a whole: planted counts, reuse, failures, thresholds and the history."""

import shutil
from contextlib import closing
from datetime import date, timedelta
from itertools import product

import pyarrow.parquet as pq
import pytest

from benchmarks.planted import miscounts
from ravenry import AuditConfig, AuditFailed, plan_audit, run_audit
from ravenry.audit.ledger import Ledger
from ravenry.audit.planning import checked_plan
from ravenry.audit.running import run_steps
from ravenry.contract.stamps import stamp_of
from ravenry.explorer.results.catalog import Catalog
from ravenry.explorer.results.overview import describe_result
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session
from tests.brute_force import rows, snapshot, summary
from tests.models.conftest import server as server
from tests.models.scripted import Server, fails, says


def statuses(out):
    return {step["step"]: step["status"] for step in summary(out)["steps"]}


def test_the_evidence_counts_are_the_planted_ones(audited):
    evidence = rows(audited.out, "evidence")
    assert miscounts(audited.planted, evidence, "parrot") == []
    assert len({(row["audit"], row["item"]) for row in evidence}) == len(evidence) == 8 + 12
    assert [row["spans"][0]["count"] for row in evidence if row["spans"]] == [10, 10, 100, 100]
    found = summary(audited.out)["results"]["parrot"]
    copied, correct = (
        found["evidence"]["novelty"]["copied_by_prompt_count"],
        found["evidence"]["facts"]["accuracy_by_windows"],
    )
    assert {band: own["value"] > 0 for band, own in copied.items()} == {
        "0": False,
        "1": False,
        "10-99": True,
        "100-999": True,
    }
    assert [own["value"] for own in correct.values()] == [0, 0, 1, 1]
    assert found["figures"]["novelty.longest_copy"]["value"] == 18
    assert found["figures"]["facts.f1"]["value"] == pytest.approx(2 / 3)


def test_the_explorer_shows_the_figures_and_opens_every_step(audited):
    with closing(Catalog([str(audited.out)])) as catalog:
        shown, stored = describe_result(catalog.folder("out")), summary(audited.out)
        figures = {key: own["value"] for key, own in stored["results"]["parrot"]["figures"].items()}
        parrot = shown["models"].index("parrot")
        values = {own["key"]: own["values"][parrot]["value"] for own in shown["figures"] if own["values"][parrot]}
        assert values == {key: value for key, value in figures.items() if value is not None} != {}
        assert [step["result"] for step in shown["steps"]] == [f"out/steps/{own['step']}" for own in stored["steps"]]
        assert all(describe_result(catalog.folder(step["result"]))["tables"] for step in shown["steps"])


def test_a_dry_run_counts_the_calls_and_writes_nothing(setting, cli, tmp_path):
    calls = len(setting.server.calls)
    done = cli("audit", "--config", setting.file(), "--out", tmp_path / "out", "--dry-run").ok()
    assert "At most 20 model calls" in done.out and "facts/answer-parrot" in done.out
    assert len(setting.server.calls) == calls and not (tmp_path / "out").exists()


def test_a_rerun_reuses_every_step_and_checks_thresholds(audited, cli):
    calls, steps = len(audited.server.calls), snapshot(audited.out / "steps")
    thresholds = {"novelty.longest_copy": {"max": 17}, "facts.accuracy_seen": {"min": 0.5}}
    done = cli("audit", "--config", audited.file(thresholds=thresholds), "--out", audited.out, "--reuse-answers")
    assert done.status == 3 and "novelty.longest_copy of parrot is 18, above the maximum of 17" in done.err
    assert [check["passed"] for check in summary(audited.out)["thresholds"]] == [False, True]
    assert set(statuses(audited.out).values()) == {"reused"}
    assert (len(audited.server.calls), snapshot(audited.out / "steps")) == (calls, steps)
    cli("audit", "--config", audited.file(thresholds=thresholds), "--out", audited.out, "--reuse-answers")
    history = pq.read_table(audited.config["history"]).to_pylist()
    figures = summary(audited.out)["results"]["parrot"]["figures"]
    assert sorted((row["verdict"], row["figure"]) for row in history) == sorted(product(("passed", "failed"), figures))


def test_a_change_repeats_only_the_steps_that_it_bears_on(audited, spark, tmp_path):
    def repeated(**changes):
        plan = plan_audit(AuditConfig(**audited.config | changes, out=audited.out, reuse_answers=True), spark)
        return [step["step"] for step in plan["steps"] if not step["reused"]]

    assert repeated() == []
    assert repeated(window=5) == ["evidence"]
    assert repeated(casefold=True) == ["novelty/novelty", "evidence"]
    graph = audited.out.parent / "triples.csv"
    graph.rename(tmp_path / "aside")
    try:
        graph.write_text((tmp_path / "aside").read_text() + "Zed,born,Oslo\n")
        assert repeated() == ["facts/questions", "facts/answer-parrot", "facts/grade", "evidence"]
    finally:
        (tmp_path / "aside").replace(graph)
    shutil.move(audited.out / "steps/evidence/tables", tmp_path / "tables")
    try:
        assert repeated() == ["evidence"]
    finally:
        shutil.move(tmp_path / "tables", audited.out / "steps/evidence/tables")


def test_a_models_settings_for_one_audit_reach_only_that_one(audited, spark):
    models = {"parrot": audited.config["models"]["parrot"] | {"facts": {"max_new_tokens": 5, "sample": 4}}}
    plan = plan_audit(AuditConfig(**audited.config | {"models": models}, out=audited.out, reuse_answers=True), spark)
    assert [(step["step"], step["model_calls"]) for step in plan["steps"] if not step["reused"]] == [
        ("facts/answer-parrot", 4), ("facts/grade", 0), ("evidence", 0)
    ]  # fmt: skip


def test_an_api_model_is_asked_afresh_once_for_each_refresh_key(audited, spark, tmp_path):
    settings = audited.config | {"audits": {"novelty": audited.config["audits"]["novelty"]}, "out": tmp_path / "out"}

    def asked(refresh_key):
        """Only the step that asks is run."""
        session, before = Session(spark), len(audited.server.calls)
        config = AuditConfig(**settings, refresh_key=refresh_key)
        plan = checked_plan(config, session, config.out, run := Run("audit", config))
        (outcome,) = run_steps(plan.steps[:1], Ledger(session, config.out), session, (), run)
        return outcome.status, len(audited.server.calls) - before

    assert [asked(None), asked(date(2026, 3, 2)), asked("2026-03-02")] == [("done", 8), ("done", 8), ("reused", 0)]
    (tmp_path / "out/steps/novelty/generate-parrot/summary.json").unlink()
    assert [asked("2026-03-02"), asked(None), asked("2026-03-09")] == [("done", 0), ("reused", 0), ("done", 8)]


def test_next_weeks_audit_asks_again_and_its_warnings_lead(spark, server, write, tmp_path, monkeypatch):
    book = " ".join(f"word{number}" for number in range(40))
    settings = {
        "corpus": write("corpus.txt", book),
        "models": {"m": {"model": "openai:m", "base_url": server.url}},
        "audits": {"novelty": {"prompts": str(write("prompts.txt", "a\nb\n"))}},
        "thresholds": {"novelty.copied": {"max": 0.5}},
        "out": tmp_path / "out",
    }
    server.default = lambda call: says("Nothing of the kind.") if call.prompt == "a" else says(None, refusal="No")
    first = run_audit(AuditConfig(**settings), spark)
    assert first.summary["m"]["figures"]["novelty.near_copied"]["value"] is None
    assert first.warnings[0].startswith("novelty/generate-m: 1 of 2 requests ended as refused")
    assert "ended as refused" in first.html().partition("</header>")[0]

    server.default = lambda call: says(book)
    with pytest.raises(AuditFailed, match=r"novelty\.copied of m is 1") as failure:
        run_audit(AuditConfig(**settings), spark)
    assert len(server.calls) == 4 and failure.value.result.summary["m"]["figures"]["novelty.near_copied"]["value"] == 1

    def asks():
        return not plan_audit(AuditConfig(**settings), spark)["steps"][0]["reused"]

    assert asks()
    next((tmp_path / "out").rglob("*.spent")).unlink()  # as if the audit had been killed after that step
    assert not asks()
    monkeypatch.setattr("ravenry.audit.ledger._TIME_TO_FINISH", timedelta(0))
    assert asks()


def test_a_failure_loses_no_other_model_or_audit(setting, spark, tmp_path):
    down = Server()
    down.default = lambda call: fails(500)
    models = setting.config["models"] | {"down": {"model": "openai:down", "base_url": down.url, "retries": 0}}
    audits = setting.config["audits"] | {"facts": setting.config["audits"]["facts"] | {"models": ["down"]}}
    changes = {"models": models, "audits": audits, "thresholds": {"novelty.copied": {"max": 1}}, "history": None}
    try:
        with pytest.raises(AuditFailed, match="novelty/generate-down failed") as failure:
            run_audit(AuditConfig(**setting.config | changes, out=tmp_path / "out"), spark)
    finally:
        down.close()
    assert {step: status for step, status in statuses(tmp_path / "out").items() if status != "done"} == {
        "novelty/generate-down": "failed", "facts/answer-down": "failed", "facts/grade": "skipped"
    }  # fmt: skip
    assert failure.value.exit_status == 1
    assert "novelty.copied of down could not be measured" in str(failure.value)
    assert set(failure.value.result.to_pandas("evidence").model) == {"parrot"}
    assert "facts/grade was skipped" in (tmp_path / "out/report.html").read_text()


def test_every_mistake_is_reported_before_anything_runs(setting, cli, tmp_path):
    audits = {
        "novelty": {"prompts": "no-such.txt", "max_new_tokns": 5},
        "books": {"trials": 0},
        "grammar": None,
        "facts": setting.config["audits"]["facts"] | {"models": ["nobody"], "grade": {"sample": 1}},
    }
    thresholds = {"novelty.copy": {"max": 1}, "bias.negative": {"max": 1}, "novelty.copied": {"max": 20}}
    thresholds["facts.f1"] = {"min": "60%"}
    config = setting.file(audits=audits, thresholds=thresholds, history=str(setting.out.parent))
    done = cli("audit", "--config", config, "--out", tmp_path / "out").refused(
        "audits.novelty: The input no-such.txt does not exist",
        "Unknown setting 'max_new_tokns'. Did you mean 'max_new_tokens'?",
        "audits.books: --books is required",
        "thresholds.facts.f1: Write a share from 0 to 1",
        "--trials: input should be greater",
        "audits.facts: Unknown model 'nobody'",
        "audits.facts.grade: Unknown setting 'sample'",
        "audits.grammar: There is no model for this audit",
        "thresholds.novelty.copy: There is no such figure",
        "The bias audit is not under `audits`",
        "For 60%, write 0.6",
        "is not a history table",
    )
    assert len(done.err.splitlines()) == 12 and not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"audits": {}}, "at least one audit"),
        ({"audits": ["novelty", "poetry"]}, "there is no audit 'poetry'"),
        ({"models": ["gpt2"]}, "must be hf:NAME_OR_FOLDER"),
        ({"models": ["hf:a/m", "hf:b/m"]}, "two would be called 'm'"),
        ({"models": {"../m": "hf:m"}}, "must be made of letters"),
        ({"models": {"m": {"model": "openai:m", "base_ulr": "x"}}}, "Did you mean 'base_url'"),
        ({"audits": {"novelty": {"generations": "sample:2-gram.txt", "casefold": True}}}, "'casefold' has no effect"),
        ({"models": {"m": {"model": "openai:m", "facts": {"trials": 2}}}}, "models.m: Unknown setting 'trials'"),
        ({"corpus": []}, "--corpus or --index is required"),
    ],
)
def test_bad_configs(setting, cli, changes, message):
    cli("audit", "--config", setting.file(**changes), "--dry-run").refused(message)


def test_a_delta_corpus_is_known_by_its_last_commit(delta_spark, tmp_path):
    session, stamps = Session(delta_spark), []
    for _ in range(2):
        delta_spark.range(1).write.format("delta").mode("append").save(str(tmp_path / "table"))
        stamps += [stamp_of(session, str(tmp_path / "table")) for _ in range(2)]
    assert stamps[0] == stamps[1] != stamps[2] == stamps[3]
    assert stamp_of(session, "table:any") is None
