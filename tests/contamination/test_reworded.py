"""Reworded and translated items: their verdict, the clean corpus, and the models and reviewer who decide them."""

import csv
import json

import pytest

from benchmarks.rephrased import BENCHMARKS, tied_shares, write_corpus
from ravenry import ContaminationConfig, InputError, find_contamination, open_result, run_contamination
from ravenry.contract.rewordings import read_verdicts
from ravenry.runtime.session import Session
from tests.contamination.material import BAKER, FERRY, ORCHARD, PROSE, delimited, lines, page
from tests.models.conftest import server  # noqa: F401
from tests.models.scripted import says
from tests.search.rewordings import BAKER_GERMAN, BAKER_REWORDED, DICTIONARY, FERRY_LOOSELY, FERRY_REWORDED

ITEMS = [{"question": own, "answer": "none"} for own in (BAKER, FERRY, ORCHARD)]


@pytest.fixture
def check(cli, write, tmp_path):
    """Run the command on the folder `corpus`, and give what it printed and its result."""
    inputs = "--corpus", tmp_path / "corpus", "--benchmark", write("quiz.jsonl", lines(ITEMS))

    def run(*flags):
        outcome = cli("contamination", *inputs, "--out", tmp_path / "out", *flags).ok()
        return outcome.out, open_result(tmp_path / "out")

    return run


def rows(result, table, *columns):
    return result.to_pandas(table)[list(columns)].values.tolist()


def test_a_rewording_reaches_the_clean_score_and_the_clean_corpus(check, write, tmp_path):
    texts = [page(BAKER_REWORDED), page(ORCHARD), PROSE, page(FERRY), page(FERRY_REWORDED)]
    write("corpus/a.jsonl", lines({"text": text} for text in texts[:3]))
    write("corpus/b.txt", f"{PROSE}\n{BAKER_REWORDED}\n{PROSE}\n")
    scores = write("scores.csv", "item,right\n0,1\n1,0\n2,1\n")
    printed, result = check("--clean-corpus", "--scores", scores)
    assert rows(result, "items", "verdict", "contaminated") == [
        ["reworded", True],
        ["clean", False],
        ["question", True],
    ]
    assert rows(result, "documents", "item", "document", "verdict") == [
        *([0, "0", "reworded"], [0, "b.txt", "reworded"], [2, "1", "question"])
    ]
    figures = result.summary["quiz"]
    assert figures["scores"]["right"]["clean"] == 0
    assert figures["verbatim_rate"]["value"] == figures["reworded_rate"]["value"] == 1 / 3
    assert (tmp_path / "out/corpus/a.jsonl").read_text() == lines([{"text": PROSE}])
    assert (tmp_path / "out/corpus/b.txt").read_text() == f"{PROSE}\n{PROSE}\n"
    assert "quiz 3 2 1 1 0 0" in " ".join(printed.split()) and "Not sought: translations" in printed
    assert "Flagged as reworded: 1 item" in result.html() and '<mark class="s2">Orwick</mark>' in result.html()

    write("corpus/a.jsonl", lines({"text": text} for text in texts))
    assert rows(check()[1], "documents", "item", "verdict")[2:4] == [[1, "question"], [1, "reworded"]]
    printed, result = check("--no-reworded")
    assert rows(result, "items", "contaminated") == [[False], [True], [True]]
    assert "Not sought: reworded and translated copies (--no-reworded)" in printed


def test_a_judge_decides_the_doubtful_and_a_reviewer_has_the_last_word(check, write, tmp_path, server):  # noqa: F811
    texts = [page(BAKER_REWORDED), page(FERRY_LOOSELY), f"{FERRY_LOOSELY} {PROSE}"]
    write("corpus/a.jsonl", lines({"text": text} for text in texts))
    printed, result = check()
    assert rows(result, "pairs", "item", "decision") == [[0, "reworded"], [1, "doubtful"]]
    assert "doubtful rewording" in printed and result.summary["quiz"]["contaminated"] == 1

    server.default, judge = lambda call: says("Yes."), ("--judge", "openai:j", "--reuse-answers")
    assert rows(check(*judge)[1], "documents", "item", "document") == [[0, "0"], [1, "1"], [1, "2"]]
    (prompt,) = server.prompts
    assert FERRY in prompt and FERRY_LOOSELY in prompt

    with open(tmp_path / "out/pairs.csv", newline="") as file:
        first, second = csv.DictReader(file)
    reviewed = write("reviewed.csv", delimited([first | {"verdict": "No"}, second, {"pair": "p0", "verdict": "yes"}]))
    result = check(*judge, "--verdicts", reviewed)[1]
    assert rows(result, "items", "contaminated") == [[False], [True], [False]] and len(server.prompts) == 1
    assert rows(result, "pairs", "decided_by", "decision") == [["judge", "reworded"], ["reviewer", "rejected"]]
    assert result.summary["quiz"]["overruled"] == {"rejected": 1, "accepted": 0}
    assert "1 pair that this run did not come upon: p0" in result.warnings[0]


def test_a_reviewer_can_reject_more_wordings_than_are_listed_at_once(check, write, tmp_path):
    verbs = "lights", "heats", "stokes", "kindles"
    write("corpus/a.jsonl", lines({"text": BAKER_REWORDED.replace("fires up", verb)} for verb in verbs))
    flags, flagged = [], []
    for _ in range(3):
        result = check(*flags)[1]
        flagged.append(len(rows(result, "documents", "document")))
        rejected = [{"pair": pair, "verdict": "no"} for (pair,) in rows(result, "pairs", "pair")]
        flags = ["--verdicts", write("reviewed.csv", delimited(rejected))]
    assert flagged == [4, 1, 0] and not result.warnings


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("pair,verdict\npa,maybe\n", "line 2.*'maybe'"),
        ("pair,verdict\npa,yes\npa,no\n", "both yes and no"),
        ("pair,verdict\npa,\n", "no verdicts"),
        ("pair,decision\npa,yes\n", "no 'verdict'"),
    ],
)
def test_unclear_verdicts_are_refused(write, text, cause):
    with pytest.raises(InputError, match=cause):
        read_verdicts(Session(), str(write("verdicts.csv", text)))


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"embed_all": True}, "needs an --embedder"),
        ({"embedder": "openai:e"}, "must be hf:"),
        ({"judge": "openai:j", "reworded": False}, "--judge is for reworded"),
        ({"judge": "openai:j", "rule": "gpt3"}, "seeks no rewordings"),
    ],
)
def test_flags_that_would_do_nothing_are_refused(settings, cause):
    with pytest.raises(InputError, match=cause):
        find_contamination(None, [PROSE], [BAKER], **settings)


def test_an_embedder_finds_a_translation_and_resumes(check, write, tmp_path):
    from tests.models.tiny import build_embedder

    other_numbers = BAKER_GERMAN.replace("60", "85").replace("12", "31")
    texts = [page(BAKER_GERMAN), page(other_numbers), page(FERRY_LOOSELY)]
    write("corpus/a.jsonl", lines({"text": text} for text in texts))
    write("corpus/b.txt", f"{PROSE}\n{BAKER_GERMAN}\n")
    flags = "--embedder", build_embedder(tmp_path, DICTIONARY), "--partitions", 1, "--split-bytes", 100
    printed, first = check(*flags)
    found = rows(first, "documents", "item", "document", "line", "verdict")
    assert found == [[0, "0", 1, "reworded"], [0, "b.txt", 2, "reworded"], [1, "2", 3, "reworded"]]
    assert first.details["rewordings"]["embedded"]["tokens"] == 3 * len(BAKER_GERMAN.split())
    assert f"The embedder saw {3 * len(BAKER_GERMAN.split())} tokens" in printed
    again = check(*flags)[1]
    (model,) = again.record["inputs"]["models"].values()
    assert model["computed"] == 0 < model["reused"]
    assert rows(again, "documents", "item", "document", "line", "verdict") == found


@pytest.mark.parametrize(
    ("embedder", "least"),
    [
        (None, {"GSM8K": 0.85, "algebra": 0.8, "Python": 0.5, "JavaScript": 0.5}),
        pytest.param(
            "hf:sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
            {"GSM8K": 0.93, "GSM8K in Chinese": 0.8, "GSM8K in Thai": 0.8, "history in Chinese": 0.6},
            marks=pytest.mark.lengthy,
        ),
    ],
)
def test_published_rephrasings_are_tied_to_their_documents(spark, reference, tmp_path, embedder, least):
    truth = write_corpus(reference, tmp_path / "corpus", seed=3, pages=300, negatives=1500)
    benchmarks = {name: reference / path for name, path in BENCHMARKS.items()}
    config = ContaminationConfig(
        corpus=tmp_path / "corpus", benchmark=benchmarks, embedder=embedder, examples=0, out=tmp_path / "out"
    )
    run_contamination(config, spark)
    shares = tied_shares(truth, tmp_path / "out")
    assert all(shares[kind] >= share for kind, share in least.items()), json.dumps(shares)
    assert max(share for kind, share in shares.items() if kind.startswith("other")) <= 0.035, json.dumps(shares)
