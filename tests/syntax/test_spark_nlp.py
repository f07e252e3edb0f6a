"""The Spark NLP splitter. Its jar must be there when the JVM starts, so that run has a process of its own."""

import os
import subprocess
import sys

import pyarrow.parquet as pq
import pytest


def test_the_real_jar_splits_the_corpus_and_the_generations(write, tmp_path):
    corpus = write("train.txt", "Dr. Li left the café. He was late!\nHe was late!\n")
    generations = write("gpt.txt", "We left. They came back. And\n\n")
    command = (
        "parse",
        "--splitter",
        "spark-nlp",
        "--corpus",
        corpus,
        "--generations",
        generations,
        "--out",
        tmp_path / "out",
    )
    alone = {name: value for name, value in os.environ.items() if not name.startswith("PYSPARK_GATEWAY")}
    done = subprocess.run([sys.executable, "-m", "ravenry", *command], capture_output=True, text=True, env=alone)
    if "from Maven" in done.stderr:
        pytest.skip("Spark NLP's jar could not be fetched from Maven")
    assert done.returncode == 0, done.stderr
    training, generated = (
        pq.read_table(tmp_path / "out" / "tables" / name).to_pylist() for name in ("training", "generations")
    )
    assert {row["sentence"]: row["count"] for row in training} == {"Dr. Li left the café.": 1, "He was late!": 2}
    assert {row["sentence"]: row["sentence_index"] for row in generated} == {"We left.": 0, "They came back.": 1}


def test_a_session_without_the_jar_is_refused_with_the_remedy(cli, write, tmp_path):
    outcome = cli("parse", "--splitter", "spark-nlp", "--corpus", write("a.txt", "Hi."), "--out", tmp_path / "out")
    outcome.refused("--packages com.johnsnowlabs.nlp:spark-nlp_2.13:")
