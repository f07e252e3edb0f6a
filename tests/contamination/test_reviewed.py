"""A reviewer's verdicts on verbatim leaks."""

import csv
import json

import pytest

from ravenry import open_result
from tests.contamination.material import BAKER, FERRY, ORCHARD, PROSE, delimited, lines, page
from tests.search.rewordings import BAKER_REWORDED

ITEMS = [{"id": id, "question": own, "answer": "none"} for id, own in zip("bfo", (BAKER, FERRY, ORCHARD), strict=True)]
TEXTS = [page(BAKER), page(BAKER_REWORDED), page(FERRY), page(f"{BAKER}\n\n{FERRY}"), PROSE]


@pytest.fixture
def check(cli, write, tmp_path):
    """Run the command, and give what it printed and its result."""
    write("corpus/a.jsonl", lines({"text": text} for text in TEXTS))
    write("corpus/b.txt", f"{PROSE}\n{BAKER}\n{PROSE}\n{FERRY}\n")

    def run(*flags, items=ITEMS, out="out"):
        corpus = () if "--index" in flags else ("--corpus", tmp_path / "corpus")
        inputs = *corpus, "--benchmark", write("quiz.jsonl", lines(items))
        outcome = cli("contamination", *inputs, "--out", tmp_path / out, *flags).ok()
        return " ".join(outcome.out.split()), open_result(tmp_path / out)

    return run


@pytest.fixture
def rejecting(write, tmp_path):
    """The flag for a copy of the last result's pairs.csv, in which the baker is rejected."""

    def flag():
        with open(tmp_path / "out/pairs.csv", newline="", encoding="utf-8-sig") as file:
            rows = [row | {"verdict": "no" if row["id"] == "b" else "yes"} for row in csv.DictReader(file)]
        return "--verdicts", write("reviewed.csv", delimited(rows))

    return flag


@pytest.mark.parametrize("flags", [(), ("--no-reworded",), ("--rule", "gpt3"), ("--rule", "palm")])
def test_a_rejected_item_is_kept_everywhere(check, rejecting, write, tmp_path, flags):
    flags = *flags, "--scores", write("scores.csv", "id,right\nb,1\nf,1\no,0\n")
    assert check(*flags)[1].summary["quiz"]["scores"]["right"]["clean"] == 0
    printed, result = check(*flags, *rejecting(), "--clean-corpus")
    figures = result.summary["quiz"]
    assert result.to_pandas("items").contaminated.tolist() == [False, True, False] and not result.warnings
    assert (figures["contaminated"], figures["clean"], figures["verdicts"]["rejected"]) == (1, 2, 1)
    assert figures["overruled"] == {"rejected": 1, "accepted": 0}
    score = figures["scores"]["right"]
    assert score["clean"] == 0.5
    assert next(point["gain"] for point in score["by_threshold"] if point["threshold"] > 0.5) == score["gain"]
    assert set(result.to_pandas("documents").id) == {"f"}
    assert (tmp_path / "out/clean/quiz/quiz.jsonl").read_text() == lines([ITEMS[0], ITEMS[2]])
    kept = [json.loads(line)["text"] for line in (tmp_path / "out/corpus/a.jsonl").read_text().splitlines()]
    assert kept == [TEXTS[0], TEXTS[1], TEXTS[4]]
    assert (tmp_path / "out/corpus/b.txt").read_text() == f"{PROSE}\n{BAKER}\n{PROSE}\n"
    for told in (printed, (tmp_path / "out/report.html").read_text()):
        assert "For quiz, a reviewer rejected 1 flag." in told


def test_a_verdict_follows_its_item_and_no_other(check, rejecting, cli, tmp_path):
    check()
    verdicts = rejecting()
    cli("index", "--corpus", tmp_path / "corpus", "--out", tmp_path / "index").ok()
    result = check(*verdicts, "--index", tmp_path / "index", items=ITEMS[::-1], out="moved")[1]
    assert result.to_pandas("items").verdict.tolist() == ["clean", "question", "rejected"] and not result.warnings

    result = check(*verdicts, items=[ITEMS[0] | {"answer": "all"}, *ITEMS[1:]], out="edited")[1]
    assert result.summary["quiz"]["contaminated"] == 2
    assert "1 pair that this run did not come upon" in result.warnings[0]


def test_a_verdict_lapses_when_the_answer_leaks_too(check, rejecting, write):
    check()
    write("corpus/c.jsonl", lines([{"text": f"{BAKER}\nAnswer: none"}]))
    result = check(*rejecting())[1]
    assert result.to_pandas("items").verdict[0] == "question_and_answer" and "did not come upon" in result.warnings[0]
