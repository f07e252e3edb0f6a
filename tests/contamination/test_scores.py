"""`--scores`: logs and tables are paired with the items, and give each metric on all, clean and flagged items."""

import io
import json

import numpy as np
import pyarrow as pa
import pytest

from ravenry import InputError
from ravenry.contamination.config import ContaminationOptions
from ravenry.contamination.method.gain import Scored, gain_figures
from ravenry.contamination.reading.scores import read_with_scores
from ravenry.io.inspect_logs import zipfile
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session
from tests.brute_force import summary
from tests.contamination.material import BAKER, FERRY, ORCHARD, delimited, lines, page, read
from tests.io.reader import parquet

ITEMS = [
    {"id": f"q{number}", "question": question, "answer": "18"}
    for number, question in enumerate([BAKER, FERRY, ORCHARD, "How many legs have three geese?"])
]
RIGHT = [1.0, 1.0, 0.0, 0.0]
ORDER = (2, 0, 3, 1)


def harness(filters=("strict-match",), order=ORDER):
    return lines(
        {"doc_id": at, "doc": ITEMS[item], "arguments": {"arg_0": FERRY}, "filter": name, "metrics": ["exact_match"]}
        | {"exact_match": RIGHT[item] if name == "strict-match" else 1.0}
        for name in filters
        for at, item in enumerate(order)
    )


def lighteval():
    docs = [
        {"query": f"Question: {ITEMS[item]['question']}\nAnswer:", "choices": ["18"], "gold_index": 0} for item in ORDER
    ]
    table = {"doc": docs, "model_response": [{"text": ["1"]}] * 4, "metric": [{"em": RIGHT[item]} for item in ORDER]}
    return parquet(pa.table(table))


def inspect_samples():
    """Over two epochs, the third item's grades are I and N, and the first one's are C and yes."""
    return [
        {"id": item + 1, "epoch": epoch, "target": "18", "scores": {"match": {"value": grades[item]}}}
        | {"input": [{"role": "user", "content": "attachment://h"}], "attachments": {"h": ITEMS[item]["question"]}}
        for epoch, grades in enumerate((["C", "C", "I", 0], ["yes", 1, "N", False]), 1)
        for item in ORDER
    ]


def inspect_eval(**members):
    members |= {f"samples/{own['id']}_epoch_{own['epoch']}": own for own in inspect_samples()}
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_ZSTANDARD) as archive:
        for name, value in {"header": {"version": 2, "status": "success"}, **members}.items():
            archive.writestr(f"{name}.json", json.dumps(value))
    return data.getvalue()


@pytest.fixture
def paired(write):
    """Each metric's scores in the benchmark's order, and the warnings."""

    def paired(name, content, **settings):
        options = ContaminationOptions(scores=write(name, content), **settings)
        run = Run("contamination", options)
        _, scores = read_with_scores(Session(), {"b": str(write("b.jsonl", lines(ITEMS)))}, options, run)
        return {name: [own[item].total for item in sorted(own)] for name, own in scores["b"].items()}, run.warnings

    return paired


REDUCED = [{"scorer": "match", "reducer": "max", "samples": [{"sample_id": n + 1, "value": RIGHT[n]} for n in ORDER]}]


@pytest.mark.parametrize(
    ("name", "content", "metric"),
    [
        ("samples_t_2026.jsonl", harness(), "exact_match,strict-match"),
        ("details_gsm8k|0_2026.parquet", lighteval(), "em"),
        ("a.eval", inspect_eval(), "match"),
        ("b.eval", inspect_eval(reductions=REDUCED), "match,max"),
        ("a.json", json.dumps({"version": 2, "status": "success", "eval": {}, "samples": inspect_samples()}), "match"),
        ("a.csv", delimited([{"id": f"q{item}", "correct": bool(RIGHT[item])} for item in ORDER], ";"), "correct"),
        ("commas.csv", "id;acc\nq0;1,0\nq1;1\nq2;0,0\nq3;0\nTotal;2,0\n", "acc"),
        ("a.jsonl", lines({"item": item, "f1": RIGHT[item]} for item in ORDER), "f1"),
        ("from-one.csv", delimited([{"Item": item + 1, "acc": RIGHT[item]} for item in ORDER]), "acc"),
        (
            "b.csv",
            delimited([{"Question": ITEMS[item]["question"].upper(), "acc": RIGHT[item]} for item in ORDER]),
            "acc",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_rows_are_paired_with_items_whatever_their_order(paired, name, content, metric):
    assert paired(name, content) == ({metric: RIGHT}, [])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", harness().replace("ferry", "barge"), "1 of its 4 items are not in b"),
        ("a.jsonl", harness() * 2, "line 5: doc_id 0 has a second score"),
        ("a.jsonl", harness(order=(0, 0)), "Item 0 of b has two scores"),
        ("a.eval", inspect_eval()[:-30], "not a whole Inspect log"),
        ("a.eval", inspect_eval(header={"version": 3}), "version 3 of Inspect's format"),
        ("a.csv", "id,acc\nq0,1\nq9,0\n", "such as 'id q9'"),
        ("a.csv", "id,acc\nq0,1\nq1,1\nq2,fair\n", "line 4: 'fair' in the column 'acc' is no score"),
        ("a.csv", "id;acc;f1\nq0;1;1,500\n", "line 2: '1,500' in the column 'f1' is no score"),
        ("a.csv", "item,acc\n1,1\n2,1\n3,0\n4,0\n5,0\n", "such as 'item 5'"),
        ("a.csv", "item,acc\n1,1\n2,1\n3,0\n", "from 0 or from 1"),
        ("results.json", '{"results": {"b": {"acc": 0.5}}, "configs": {}}', "with --log_samples"),
        ("a.csv", "name,acc\nq0,1\n", "no column names the items"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_scores_that_do_not_fit_are_refused(paired, name, content, message):
    with pytest.raises(InputError, match=message):
        paired(name, content)


def test_a_prompt_of_lighteval_gives_its_question_and_choices(write):
    doc = {
        "instruction": "Choose.\n",
        "query": "Choose.\nQuestion: Why?\nA. So\nB. No\nAnswer:",
        "choices": [" A", " B"],
    }
    table = pa.table({"doc": [doc | {"gold_index": 1}], "metric": [{"acc": 1}]})
    (item,) = read(write("details.parquet", parquet(table))).items
    assert (item.question, item.choices, item.answer) == ("Why?", ("So", "No"), "No")


def test_gaps_and_metrics_that_are_no_means_are_told(paired):
    log = harness(order=(0, 2)).replace('["exact_match"]', '["exact_match", "bleu"], "bleu": ["a", "b"]')
    scores, (left_out, gaps) = paired("a.jsonl", log)
    assert scores == {"exact_match,strict-match": [1, 0]}
    assert "bleu,strict-match" in left_out and "Only 2 of the 4 items" in gaps


@pytest.mark.parametrize("has_benchmark", [True, False])
def test_the_gain_with_a_benchmark_or_a_log_alone(cli, write, tmp_path, has_benchmark):
    write("logs/results_2026-01-01T00-00-00.json", "{}")
    write("logs/samples_quiz_2026-01-01T00-00-00.jsonl", harness(("strict-match", "flexible-extract")))
    inputs = ["--corpus", write("c.txt", page(BAKER)), "--scores", f"quiz={tmp_path}/logs"]
    inputs += ["--benchmark", write("quiz.jsonl", lines(ITEMS))] * has_benchmark
    done = cli("contamination", *inputs, "--out", tmp_path / "out").ok()
    result = summary(tmp_path / "out")["results"]["quiz"]
    figures = {
        name: [own[key] for key in ("all", "clean", "flagged", "gain")] for name, own in result["scores"].items()
    }
    assert figures == {
        "exact_match,strict-match": pytest.approx([1 / 2, 1 / 3, 1, 1 / 6]),
        "exact_match,flexible-extract": [1, 1, 1, 0],
    }
    assert result["items"] == 4 and "0.167" in done.out and "0.167" in (tmp_path / "out/report.html").read_text()
    (subset,) = (tmp_path / "out/clean/quiz").iterdir()
    assert len(subset.read_text().splitlines()) == (3 if has_benchmark else 6) and "baker" not in subset.read_text()


def test_the_interval_covers_the_true_gain_and_the_test_keeps_its_level():
    rng, flagged, covered, alarms = np.random.default_rng(0), np.arange(200) < 50, 0, 0
    for _ in range(60):
        leaked, alike = (
            gain_figures(Scored((rng.random(200) < rate) * 1.0, np.ones(200), flagged, flagged * 0.8), 200, 0)
            for rate in (np.where(flagged, 0.9, 0.4), 0.4)
        )
        low, high = leaked["intervals"]["gain"]
        covered, alarms = covered + (low <= 0.125 <= high), alarms + (alike["p_value"] <= 0.05)
        assert leaked["p_value"] < 0.05 and 0 < low < high < 0.25
    assert covered >= 54 and alarms <= 6
    assert [point["gain"] for point in leaked["by_threshold"][-3:]] == [leaked["gain"], 0, 0]


def test_a_figure_of_no_items_is_none():
    every, none = (
        gain_figures(Scored(np.ones(3), np.ones(3), np.full(3, own), np.ones(3)), 10, 0) for own in (True, False)
    )
    assert (every["clean"], every["gain"], every["p_value"], none["flagged"], none["gain"]) == (
        None,
        None,
        None,
        None,
        0,
    )
