"""`ravenry train-parser`."""

import json

import pytest

from tests.syntax.treebank import conllu

pytestmark = pytest.mark.usefixtures("one_thread")
SMALL = "--hidden", 48, "--layers", 1, "--learning-rate", 0.01


def result(folder):
    return json.loads((folder / "summary.json").read_text())["results"]["parser"]


@pytest.mark.parametrize("kind", ["constituency", "dependency"])
def test_a_small_treebank_is_learned(supar_models, kind):
    trained = result(supar_models[kind])
    assert trained["kind"] == kind and trained["sentences"] == {"train": 64, "dev": 8} and trained["dev"] > 0.9


@pytest.mark.parametrize("suffix", ["trees", "conllu"])
def test_the_reference_treebank_is_learned(cli, reference, tmp_path, suffix):
    bank = reference / "syntax" / "treebank"
    files = "--treebank", bank / f"train.{suffix}", "--dev", bank / f"dev.{suffix}", "--test", bank / f"test.{suffix}"
    outcome = cli(
        "train-parser", *files, *SMALL, "--max-words", 10, "--batch-words", 200, "--epochs", 3, "--out", tmp_path
    )
    assert "long train sentences" in outcome.ok().err
    assert result(tmp_path)["test"] > 0.25


def test_the_same_seed_gives_the_same_file_from_any_encoding(cli, write, tmp_path):
    trees = "(S (NP (NN R&D)) (VP (VBD grew)))\n(NN Hello)\n(NP (DT a) (NN café))\n" * 2
    for out, encoding in (("a", "utf-8"), ("b", "cp1252")):
        bank = "--treebank", write("bank.trees", trees.encode(encoding)), "--corpus-encoding", encoding
        cli("train-parser", *bank, *SMALL, "--epochs", 1, "--out", tmp_path / out).ok()
    assert (tmp_path / "a" / "model.pt").read_bytes() == (tmp_path / "b" / "model.pt").read_bytes()


@pytest.mark.parametrize(
    ("name", "text", "phrases"),
    [
        ("a.trees", "(S (NN a))\n\n(S (NN b)\n", ["a.trees, line 3", "open"]),
        ("a.txt", conllu([("a", 0, "root")]), ["line 1", ".conllu"]),
        ("a.conllu", conllu([("a", 0, "HEAD")]) * 2, ["unknown label scheme"]),
        ("a.trees", "(S (NN a))\n", ["--dev"]),
        ("a.trees", "\n", ["no parses"]),
    ],
)
def test_refusals(cli, write, tmp_path, name, text, phrases):
    cli("train-parser", "--treebank", write(name, text), "--out", tmp_path / "out").refused(*phrases)
