"""With no flag, every command gives from an index what it gives from its corpus."""

import gzip
import html
import random
import re

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml

from ravenry import build_index, open_index
from ravenry.search.lookup import search
from tests.brute_force import rows, summary
from tests.models.tiny import build
from tests.trace.prose import edited, json_lines, words

CHINESE = "港口清晨慢醒玛拉船数两遍才相信少条沿着海堤跑叫叔邻居们"
GAPS = [" "] * 14 + ["\n", "\r\n", ",\n\n", " \u2014 ", "\u2019s ", " <i>", "</i> ", " &amp; ", "-\nly ", ". "]
FORMULAS = [{"question": f"What is 17 {sign} 4 when x = 3?", "answer": "so"} for sign in "+*"]


def typeset(rng, tokens):
    return "".join(rng.choice([word, word, word.title()]) + rng.choice(GAPS) for word in tokens)


def retyped(rng, text):
    plain = html.unescape(re.sub("</?i>", "", text)).replace("-\n", "").replace("\u2019", "'")
    return " ".join(edited(rng, plain.split(), rng.choice([0, 0.1])))


@pytest.fixture(scope="module", params=[0, pytest.param(1, marks=pytest.mark.lengthy), 2])
def world(request, spark, tmp_path_factory):
    """A corpus of each kind of file, its index, and texts and items that copy from it. One seed has many shards."""
    rng, folder = random.Random(request.param), tmp_path_factory.mktemp("world")
    shared = typeset(rng, words(rng, 40))
    texts = [typeset(rng, words(rng, size)) + shared + typeset(rng, words(rng, 60)) for size in [3000, *[90] * 10]]
    texts += ["".join(rng.choices(CHINESE, k=150)), f"<p>{FORMULAS[0]['question']}</p>", "", texts[4]]
    (corpus := folder / "corpus").mkdir()
    (corpus / "long.txt").write_bytes(texts[0].rstrip().encode())
    (corpus / "packed.txt.gz").write_bytes(gzip.compress(texts[1].encode()))
    pq.write_table(pa.table({"text": texts[2:6]}), corpus / "a.parquet", row_group_size=2)
    (corpus / "b.jsonl").write_text(json_lines({"id": f"d{row}", "text": own} for row, own in enumerate(texts[6:])))
    copies = [retyped(rng, text[start : start + 400]) for text in texts[:11] for start in (0, len(text) - 400)]
    copies += [texts[11][10:90], retyped(rng, shared), " ".join(words(rng, 50))]
    (folder / "model.jsonl").write_text(json_lines({"text": text} for text in copies))
    items = [{"question": text[:200], "answer": text[200:220]} for text in copies[::2]]
    (folder / "quiz.jsonl").write_text(json_lines([*items, *FORMULAS]))
    small = {"split_bytes": 900, "shard_tokens": 700} if request.param == 2 else {}
    build_index(spark, corpus, folder / "index", **small)
    return folder


def tables(out):
    found = {table.name: rows(out, table.name) for table in (out / "tables").iterdir()}
    assert any(found.values())
    return found


def from_both(cli, world, tmp_path, *command):
    """The tables and figures, once they are seen to be the same."""
    results = []
    for flag, source in (("--corpus", "corpus"), ("--index", "index")):
        cli(*command, flag, world / source, "--out", out := tmp_path / source).ok()
        results.append((tables(out), list(summary(out)["results"].values())))
    assert results[1] == results[0]
    return results[0][0]


def test_count(cli, world, tmp_path):
    phrases = ["BABA", "baba's", "港口", "17 + 4", "baba bebe zebra", *words(random.Random(0), 20)]
    counts = from_both(cli, world, tmp_path, "count", *phrases)["counts"]
    assert counts[0]["count"] > counts[1]["count"] > 0
    index = open_index(world / "index")  # the explorer's routes are its methods
    for row in counts:
        assert (row["count"], row["documents"]) == tuple(map(index.count(row["query"]).get, ("count", "documents")))


@pytest.mark.parametrize("flags", [(), ("--raven-files",)])
def test_novelty(cli, world, tmp_path, flags):
    from_both(cli, world, tmp_path, "novelty", "--generations", world / "model.jsonl", *flags)


@pytest.mark.parametrize("looks_up", [True, False])
def test_trace(cli, world, tmp_path, monkeypatch, looks_up):
    if not looks_up:
        monkeypatch.setattr(search, "_MOST_READ", 0)
    found = from_both(cli, world, tmp_path, "trace", "--generations", world / "model.jsonl")
    assert [row["copied_words"] > 0 for row in found["texts"]] == [True] * 24 + [False]
    first = [row | {"model": "text", "meta": {}} for row in found["alignments"] if row["passage"] == 0]
    assert open_index(world / "index").trace(found["texts"][0]["text"]) == first


@pytest.mark.parametrize(("rule", "looks_up"), [("graded", True), ("graded", False), ("gpt3", False)])
def test_contamination(cli, world, tmp_path, monkeypatch, rule, looks_up):
    if not looks_up:
        monkeypatch.setattr(search, "_MOST_READ", 0)
    found = from_both(cli, world, tmp_path, "contamination", "--benchmark", world / "quiz.jsonl", "--rule", rule)
    if rule == "graded":
        assert [row["verdict"] for row in found["items"][-2:]] == ["question", "clean"]


def test_memorization(cli, world, tmp_path):
    window = "--prefix-tokens", 6, "--suffix-tokens", 6, "--samples", 60
    from_both(cli, world, tmp_path, "memorization", "--model", build(tmp_path / "model", "llama"), *window)


def test_a_joint_audit(cli, world, write, tmp_path):
    audits = {"novelty": {"generations": str(world / "model.jsonl")}, "trace": None}
    audits["contamination"] = {"benchmark": str(world / "quiz.jsonl")}
    from_both(cli, world, tmp_path, "audit", "--config", write("audit.yaml", yaml.safe_dump({"audits": audits})))


def test_a_file_keeps_its_own_end(world):
    for name in ("long.txt", "packed.txt.gz"):
        data = (world / "corpus" / name).read_bytes()
        assert open_index(world / "index").document(name) == (gzip.decompress(data) if ".gz" in name else data).decode()
