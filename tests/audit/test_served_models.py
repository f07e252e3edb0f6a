"""A served model takes part in an audit that scores only if it is named, and only if its server can score."""

import pytest

from ravenry import AuditConfig, plan_audit
from ravenry.runtime.errors import InputError
from ravenry.sample import FOLDER
from tests.models.echoing import echoes
from tests.models.scripted import Server, says
from tests.models.tiny import build


@pytest.fixture
def server():
    server = Server()
    yield server
    server.close()


def test_grammar_scores_a_served_model_that_is_named(spark, server, tmp_path):
    local = build(tmp_path / "model", "llama")
    models = {"local": local, "served": {"model": f"openai:{local[3:]}", "base_url": server.url, "retries": 0}}

    def scored(**section):
        audits = {"grammar": {"pairs": 2, **section}}
        config = AuditConfig(corpus=FOLDER / "held-out.txt", models=models, audits=audits, out=tmp_path / "out")
        return [step["step"] for step in plan_audit(config, spark)["steps"] if step["command"] == "grammar score"]

    server.default = echoes(local)
    assert scored() == ["grammar/score-local"]
    assert scored(models=["served"]) == ["grammar/score-served"]
    server.default = lambda call: says("no scores here")
    with pytest.raises(InputError, match="cannot score"):
        scored(models=["served"])
