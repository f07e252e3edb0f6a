"""A reviewer's verdicts on copies."""

import pytest

from ravenry import open_result
from tests.contamination.material import BAKER, FERRY, ORCHARD, lines

LICENCE = ORCHARD
TEXTS = [
    {"id": "both", "text": f"{LICENCE} {FERRY}"},
    {"id": "licence", "text": f"Here it is. {LICENCE}"},
    {"id": "own", "text": BAKER},
]


@pytest.fixture
def trace(cli, write, tmp_path):
    """Thirty documents hold the licence, some of them only a part, and two are listed."""
    words = LICENCE.split()
    holders = [{"id": f"l{at}", "kind": "code", "text": " ".join(words[at % 5 :])} for at in range(30)]
    corpus = write("corpus.jsonl", lines([*holders, {"id": "novel", "kind": "book", "text": FERRY}]))

    def run(texts, out, *flags):
        source = () if "--index" in flags else ("--corpus", corpus)
        answers = write("answers.jsonl", lines(texts))
        settings = "--generations", answers, "--max-sources", 2, "--by", "kind", "--out", tmp_path / out
        return " ".join(cli("trace", *source, *settings, *flags).ok().out.split()), open_result(tmp_path / out)

    return run


def rejecting(write, pairs):
    return "--verdicts", write("verdicts.csv", "pair,verdict\n" + "".join(f"{pair},no\n" for pair in pairs))


@pytest.mark.parametrize("flags", [(), ("--no-reworded",)])
def test_a_rejected_passage_counts_for_none_of_its_documents(trace, write, cli, tmp_path, flags):
    pairs = trace(TEXTS, "first", *flags)[1].to_pandas("pairs").drop_duplicates("pair")
    assert sorted(pairs.documents) == [1, 30, 30]
    printed, result = trace(TEXTS, "reviewed", *flags, *rejecting(write, pairs.pair[pairs.documents == 30]))

    figures, novel = result.summary["answers"], result.to_pandas("alignments")
    assert novel.document.tolist() == result.to_pandas("documents").document.tolist() == ["novel"]
    assert result.to_pandas("groups").group.tolist() == ["book"]
    assert result.to_pandas("texts").copied_words.tolist() == [novel.words[0], 0, 0]
    assert (figures["copying_texts"], figures["documents"], figures["alignments"]) == (1, 1, 1)
    assert figures["longest"]["document"] == "novel" and not figures.get("reworded_words") and not result.warnings
    compared = cli("compare", f"a={tmp_path / 'first'}", f"b={tmp_path / 'reviewed'}", "--out", tmp_path / "both").ok()
    for told in (printed, (tmp_path / "reviewed/report.html").read_text(), " ".join(compared.err.split())):
        assert "For answers, a reviewer rejected 2 flags." in told


def test_a_verdict_follows_its_text_and_no_other(trace, write, cli, tmp_path):
    pairs = trace(TEXTS, "first")[1].to_pandas("pairs")
    verdicts = rejecting(write, pairs.pair[pairs.id == "licence"])
    cli("index", "--corpus", tmp_path / "corpus.jsonl", "--out", tmp_path / "index").ok()
    result = trace(TEXTS[::-1], "moved", *verdicts, "--index", tmp_path / "index")[1]
    assert result.to_pandas("texts").documents.tolist() == [0, 0, 31] and not result.warnings

    result = trace([TEXTS[1] | {"prompt": "Tell me a story."}], "asked", *verdicts)[1]
    assert result.summary["answers"]["documents"] == 30 and "did not come upon" in result.warnings[0]
