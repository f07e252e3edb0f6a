"""Small local input needs no JVM, and gives the same result as on Spark."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import ravenry
from ravenry.runtime import session
from ravenry.sample import FOLDER
from tests.brute_force import summary

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"
CORPUS = "--corpus", FOLDER / "corpus.jsonl", "--corpus", FOLDER / "held-out.txt", "--split-bytes", 40_000
TEXTS = "--prompts", FOLDER / "prompts.txt", "--generations", FOLDER / "5-gram.txt"
LEAKS = "--corpus", EXAMPLES / "forum.jsonl", "--benchmark", EXAMPLES / "quiz.jsonl"
COMMANDS = {
    "count": [*CORPUS, "a pickle jar", "of the"],
    "trace": [*CORPUS, *TEXTS],
    "novelty": [*CORPUS, *TEXTS],
    "contamination": [*LEAKS, "--clean-corpus"],
    "index": [*CORPUS, "--shard-tokens", 25_000],
}


def engine(folder):
    return json.loads((folder / "run.json").read_text())["engine"]


def contents(folder):
    stored = ravenry.open_result(folder).to_arrow()
    tables = {name: sorted(map(repr, table.to_pylist())) for name, table in stored.items()}
    return tables, {path.name: path.read_bytes() for path in folder.glob("corpus/*")}


@pytest.mark.parametrize("command", COMMANDS)
def test_the_result_is_the_same_on_spark(command, cli, cli_on_spark, tmp_path):
    direct, on_spark = tmp_path / "direct" / "out", tmp_path / "spark" / "out"
    cli(command, *COMMANDS[command], "--out", direct).ok()
    cli_on_spark(command, *COMMANDS[command], "--out", on_spark).ok()
    assert (engine(direct), engine(on_spark)) == ("python", "spark")
    assert json.loads((on_spark / "run.json").read_text())["versions"]["spark"].startswith("4.")
    assert summary(direct) == summary(on_spark)
    tables, clean_corpus = contents(direct)
    assert any(tables.values()) and bool(clean_corpus) == (command == "contamination")
    assert (tables, clean_corpus) == contents(on_spark)


def test_no_java_is_needed(tmp_path):
    config = tmp_path / "audit.yaml"
    texts = {"generations": [str(FOLDER / "5-gram.txt")]}
    config.write_text(json.dumps({"corpus": str(FOLDER / "corpus.jsonl"), "audits": {"novelty": texts}}))
    commands = {**COMMANDS, "audit": ["--config", config, "--history", tmp_path / "history"]}
    lines = [[name, *map(str, flags), "--out", str(tmp_path / name)] for name, flags in commands.items()]
    script = f"import sys, ravenry.cli; print([ravenry.cli.run(line) for line in {lines}], 'pyspark' in sys.modules)"
    environment = {name: value for name, value in os.environ.items() if "SPARK" not in name}
    environment |= {"PATH": "", "JAVA_HOME": str(tmp_path / "none")}
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
    assert done.stdout.splitlines()[-1:] == [f"{[0] * len(commands)} False"], done.stderr
    assert {engine(tmp_path / name) for name in commands} == {"python"}


def test_spark_runs_what_is_large_or_asks_for_it(cli, tmp_path, monkeypatch):
    def engine_of(command, *flags):
        cli(command, "--corpus", FOLDER / "corpus.jsonl", *flags, "--out", tmp_path / command).ok()
        return engine(tmp_path / command)

    assert engine_of("count", "jar", "--spark-conf", "spark.sql.ansi.enabled=true") == "spark"
    monkeypatch.setattr(session, "QUICKER_THAN_SPARK", 2 * (FOLDER / "corpus.jsonl").stat().st_size)
    assert engine_of("count", "jar") == "python"
    assert engine_of("trace", *TEXTS) == "spark"
