"""No secret reaches a result or the terminal, and a key goes only to the server that it is for."""

import json

import pyarrow.parquet as pq
import pytest
import yaml

from ravenry.runtime.redaction import redacted
from tests.models.conftest import server as server
from tests.models.scripted import fails, says
from tests.models.test_api import answers

SECRET = "hunter2hunter2"
FIELDS = {"api_key": f"{SECRET}a", "extra": {"list": [{"auth": f"{SECRET}b"}]}, "chat_template_kwargs": {"x": SECRET}}
CONF = {
    "spark.sql.catalog.store.url": f"jdbc:postgresql://db/store?user=me&password={SECRET}",
    "spark.executorEnv.DSN": SECRET,
    "spark.driver.extraJavaOptions": f"-Dpin={SECRET}",
}


def assert_hidden(outcome, folder):
    assert SECRET not in outcome.out + outcome.err
    for file in filter(lambda path: path.is_file(), folder.rglob("*")):
        content = str(pq.read_table(file).to_pylist()).encode() if file.suffix == ".parquet" else file.read_bytes()
        assert SECRET.encode() not in content, file


@pytest.fixture
def any_spark_setting(spark, monkeypatch):
    """The shared session takes no new settings, so those of a command are recorded and not applied."""
    monkeypatch.setattr("ravenry.runtime.session.Session._attach", lambda session: spark)


@pytest.mark.usefixtures("any_spark_setting")
@pytest.mark.parametrize("command", ["generate", "audit"])
def test_a_result_holds_none(cli, server, write, tmp_path, monkeypatch, command):
    monkeypatch.setenv("OWN_KEY", f"{SECRET}c")
    server.default = lambda call: (
        fails(500, f"Cannot take {call.body} from {call.authorization}") if call.prompt == "b" else says("fine")
    )
    model = {"model": "openai:m", "base-url": server.url, "api-key-env": "OWN_KEY", "request-field": FIELDS}
    model |= {"retries": 0, "allow-failures": True}
    prompts = {"prompts": str(write("prompts.txt", "a\nb\n"))}
    joint = {"corpus": prompts["prompts"], "models": {"m": model}, "audits": {"novelty": prompts}}
    config = (joint if command == "audit" else model | prompts) | {"spark-conf": [f"{k}={v}" for k, v in CONF.items()]}
    outcome = cli(command, "--config", write("c.yaml", yaml.safe_dump(config)), "--out", tmp_path / "out").ok()
    assert server.calls[0].body["api_key"] == FIELDS["api_key"] and "Cannot take" in outcome.err
    assert_hidden(outcome, tmp_path / "out")
    assert "spark.executorEnv.DSN=***" in json.loads((tmp_path / "out/run.json").read_text())["settings"]["spark_conf"]


@pytest.mark.parametrize(
    "flags",
    [
        ("--base-url", f"http://me:{SECRET}@127.0.0.1:1/v1"),
        ("--base-url", f"http://127.0.0.1:1/v1?key={SECRET}"),
        ("--base-url", SECRET),
        ("--api-key-env", SECRET),
        ("--request-field", SECRET),
        ("--request-field", f"api_key={SECRET}", "--request-field", "n=2"),
        ("--spark-conf", f"a.b={SECRET}", "--spark-conf", SECRET),
        ("--prompts", f"ftp://me:{SECRET}@127.0.0.1:1/prompts.txt"),
    ],
)
def test_a_refusal_quotes_none(cli, server, write, tmp_path, flags):
    command = "generate", "--model", "openai:m", "--prompts", write("prompts.txt", "a"), "--out", tmp_path / "out"
    assert_hidden(cli(*command, *flags).refused(), tmp_path / "out")


def test_settings_that_go_unused_are_hidden_too_and_harmless_ones_are_kept():
    unused = {"base_url": f"https://me:{SECRET}@host/v1?key={SECRET}", "api_key_env": SECRET}
    assert redacted(unused) == {"base_url": "https://***@host/v1?***", "api_key_env": "***"}
    harmless = {
        "spark_conf": ["spark.driver.memory=8g", "spark.master=local[*]", "spark.ui.enabled=false"],
        "request_field": ['stop=["\\n"]', "min_p=0.1", "seed=null", 'chat_template_kwargs={"enable_thinking": false}'],
        "api_key_env": "TOGETHER_API_KEY",
        "corpus": ["abfss://container@account.example/corpus"],
    }
    assert redacted(harmless) == harmless


def test_openais_key_and_headers_go_to_no_other_server(server, monkeypatch):
    ambient = {"OPENAI_API_KEY": SECRET, "OPENAI_ORG_ID": SECRET, "OPENAI_CUSTOM_HEADERS": f"X-Gateway: {SECRET}"}
    for name, value in ambient.items():
        monkeypatch.setenv(name, value)
    answers(server, "named in OPENAI_BASE_URL")
    monkeypatch.delenv("OPENAI_BASE_URL")
    answers(server, "another server")
    answers(server, "on request", api_key_env="OPENAI_API_KEY")
    named, other, asked = server.calls
    assert named.authorization == asked.authorization == f"Bearer {SECRET}" and SECRET not in str(other.headers)
    server.default = lambda call: fails(401)
    with pytest.raises(ValueError, match="Name its variable with --api-key-env"):
        answers(server, "p")
