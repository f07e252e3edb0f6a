"""Real benchmarks, planted in real prose."""

import csv
import gzip
import json
import random

from benchmarks.leaks import DECOY, flagged_shares, write_corpus
from ravenry import ContaminationConfig, run_contamination
from tests.contamination.material import lines


def test_planted_leaks_are_flagged_and_the_rest_is_not(spark, reference, tmp_path):
    truth = write_corpus(reference, tmp_path / "corpus", 2_000_000, 50, seed=1)
    benchmarks = {"gsm8k": reference / "benchmarks/gsm8k_test.jsonl", "bbh": reference / "benchmarks/bbh"}

    def run(corpus, out):
        config = ContaminationConfig(corpus=corpus, benchmark=benchmarks, clean_corpus=True, out=tmp_path / out)
        return run_contamination(config, spark)

    result = run(tmp_path / "corpus", "out")
    flagged = {(row.benchmark, row.item) for row in result.to_pandas("items").itertuples() if row.contaminated}
    shares = flagged_shares(truth, {name: own["items"] for name, own in result.summary.items()}, flagged)
    for kind, most in {DECOY: 0.05, "other bbh items": 0.03, "other gsm8k items": 0.005}.items():
        assert shares.pop(kind) <= most, kind
    assert min(shares.values()) >= 0.95, shares
    assert result.cleaned["removed"] == len(flagged & truth.keys())
    again = run(tmp_path / "out/corpus", "again")
    assert [own["contaminated"] for own in again.summary.values()] == [0, 0]
    assert again.cleaned["documents"] == result.cleaned["kept"]


def test_every_item_of_every_file_is_found(spark, reference, write, tmp_path):
    folder = reference / "benchmarks"

    def first_cells(path):
        with open(path, encoding="utf-8", newline="") as file:
            return [line.split("\t")[0] for line in file] if path.suffix == ".tsv" else [r[0] for r in csv.reader(file)]

    articles = json.loads((folder / "xquad.en.json").read_bytes())["data"]
    questions = {
        "xquad.en.json": [
            own["question"] for a in articles for paragraph in a["paragraphs"] for own in paragraph["qas"]
        ],
        "gsm8k_test.jsonl": [
            json.loads(own)["question"] for own in (folder / "gsm8k_test.jsonl").read_bytes().splitlines()
        ],
        "HumanEval.jsonl.gz": [
            json.loads(own)["prompt"]
            for own in gzip.decompress((folder / "HumanEval.jsonl.gz").read_bytes()).splitlines()
        ],
        **{path: [own["input"] for own in json.loads(path.read_bytes())["examples"]] for path in folder.glob("bbh/*")},
        **{path: first_cells(path) for path in folder.glob("m[mg]*/*")},
    }
    rng, prose = random.Random(0), min((reference / "books/texts").glob("*.txt")).read_text("utf-8").split()

    def running_text():
        return " ".join(prose[(start := rng.randrange(len(prose))) : start + 20])

    planted = ({"text": f"{running_text()} {own} {running_text()}"} for texts in questions.values() for own in texts)
    settings = {"corpus": write("c.jsonl", lines(planted)), "examples": 0, "out": tmp_path / "out"}
    result = run_contamination(ContaminationConfig(benchmark=[folder / own for own in questions], **settings), spark)
    assert len(questions) == 14
    for texts, (name, own) in zip(questions.values(), result.summary.items(), strict=True):
        assert own["items"] == len(texts) and own["contaminated"] >= 0.98 * len(texts), name
