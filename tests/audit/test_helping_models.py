"""A judge and a paraphraser do not take the decoding that is meant for the audited model."""

from ravenry import AuditConfig
from ravenry.audit.planning import checked_plan
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session
from ravenry.sample import FOLDER


def test_a_judge_takes_its_decoding_only_from_its_own_step(spark, setting, tmp_path):
    facts = {"kg": str(FOLDER / "facts"), "layout": "table", "max_new_tokens": 4, "temperature": 1}
    facts |= {"judge": "openai:j", "base_url": setting.server.url, "grade": {"top_p": 0.5}}
    models = setting.config["models"]
    config = AuditConfig(corpus=FOLDER / "held-out.txt", models=models, audits={"facts": facts}, out=tmp_path)
    plan = checked_plan(config, Session(spark), str(tmp_path), Run("audit", config))
    *_, answer, grade = (step.config for step in plan.steps if step.name.startswith("facts/"))
    assert (answer.max_new_tokens, answer.temperature, answer.top_p) == (4, 1, None)
    assert (grade.max_new_tokens, grade.temperature, grade.top_p) == (None, None, 0.5)


def test_a_judges_key_does_not_go_to_the_audited_models_server(spark, setting, tmp_path, monkeypatch):
    monkeypatch.setenv("JUDGE_KEY", "for-the-judge")
    judge = {"judge": "openai:j", "base_url": f"{setting.server.url}/judge", "api_key_env": "JUDGE_KEY"}
    audits = {"facts": {"kg": str(FOLDER / "facts"), "layout": "table", **judge}}
    config = AuditConfig(corpus=FOLDER / "held-out.txt", models=setting.config["models"], audits=audits, out=tmp_path)
    plan = checked_plan(config, Session(spark), str(tmp_path), Run("audit", config))
    *_, answer, grade = (step.config for step in plan.steps if step.name.startswith("facts/"))
    assert (answer.base_url, answer.api_key_env, grade.api_key_env) == (setting.server.url, None, "JUDGE_KEY")
