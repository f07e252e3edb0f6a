"""`ravenry compare` on real results of each audit. Its values must be those of the results' own summaries."""

import json
import random

import pandas as pd
import pytest

import ravenry
from ravenry import registry
from ravenry.sample import FOLDER
from tests.books.library import HARBOUR, ORCHARD, book
from tests.models.tiny import SENTENCES, build
from tests.syntax.treebank import conllu

CORPUS = FOLDER / "corpus.jsonl"
WORDS = json.loads(CORPUS.read_text().splitlines()[0])["text"].split()


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


@pytest.fixture
def run(cli, tmp_path):
    def run(name, *arguments):
        cli(*arguments, "--out", tmp_path / name).ok()
        return tmp_path / name

    return run


@pytest.fixture
def compared(run):
    """The differences between the two models of some results, once checked against their summaries."""

    def compared(*folders):
        results = [ravenry.open_result(folder) for folder in folders]
        audit, entries = results[0].record["job"].split()[0], [e for own in results for e in own.summary.values()]
        result = ravenry.open_result(run("compared", "compare", *folders))
        (differences,) = result.summary.values()
        expected = {
            f"{audit}.{key}": pytest.approx([headline.read(entry).value for entry in entries])
            for key, headline in registry.audits()[audit].headlines.items()
            if headline.paired and not headline.traced and headline.read(entries[0]).value is not None
        }
        assert {key: [own["baseline_value"], own["value"]] for key, own in differences.items()} == expected
        assert any(own["difference"] for own in differences.values())
        return result

    return compared


def answers(copied, prompts=range(12)):
    """The first `copied` of them quote the corpus."""
    texts = [WORDS[at : at + 25 + at] if at < copied else WORDS[at + 30 : at : -1] for at in range(len(prompts))]
    return lines({"prompt": f"Tell me {at}", "text": " ".join(text)} for at, text in zip(prompts, texts, strict=True))


@pytest.mark.parametrize("audit", ["novelty", "trace"])
def test_generations_are_paired_by_their_prompts(audit, run, compared, cli, write, tmp_path):
    backwards = "".join(answers(9).splitlines(keepends=True)[::-1])
    texts = {"before": answers(1), "after": backwards, "other": answers(1, range(50, 62))}
    flags = [word for name, text in texts.items() for word in ("--generations", write(f"{name}.jsonl", text))]
    result = compared(run("two", audit, "--corpus", CORPUS, *flags[:4]))
    assert all(own["differs"] for own in result.summary["after"].values()) and not result.warnings
    assert set(result.to_pandas("changes").item) == {f"Tell me {at}" for at in range(1, 9)}
    replies = [{row["prompt"]: row["text"] for row in map(json.loads, own.splitlines())} for own in texts.values()]
    for row in result.to_pandas("changes").itertuples():
        assert (row.baseline_reply, row.reply) == (replies[0][row.item], replies[1][row.item])
    other = run("other", audit, "--corpus", CORPUS, *flags[4:])
    refusal = cli("compare", tmp_path / "two", other, "--baseline", "other", "--out", tmp_path / "no")
    refusal.refused("do not share items", "other and before, after")
    assert "share no items with before" in cli("compare", tmp_path / "two", other, "--out", tmp_path / "some").ok().err


def graded(right, questions=range(30)):
    replies = ["Paris"] * right + ["I do not know."] * 4 + ["Rome"] * 30
    rows = (
        {"id": at, "question": f"Capital {at}?", "answers": ["Paris"], "predicted": replies[at % 30]}
        for at in questions
    )
    return lines(row | {"answer_type": "single_answer"} for row in rows)


def test_answers_and_the_names_of_results(run, compared, cli, write, tmp_path):
    first, second, part, other = (
        run(name, "facts", "grade", "--answers", write(f"{name}-input/answers.jsonl", text))
        for name, text in {
            "a": graded(9),
            "b": graded(21),
            "c": graded(9, range(20)),
            "d": graded(9, range(30, 60)),
        }.items()
    )
    result = compared(first, second)
    assert result.summary["b"]["facts.f1"]["baseline"] == "a" and "a difference is clear in 1" in result.html()
    shown = cli("compare", first, first, "--out", tmp_path / "same").ok().out
    assert "no difference is larger than chance" in " ".join(shown.split()) and "a-2" in shown
    assert "Up to 10 items" in cli("compare", f"old={first}", f"new={part}", "--out", tmp_path / "part").ok().err
    out = "--out", tmp_path / "no"
    cli("compare", first, other, *out).refused("do not share items")
    cli("compare", first, *out).refused("needs two models")
    cli("compare", first, second, "--baseline", "c", *out).refused("no model 'c'", "a, b")
    cli("compare", first, tmp_path / "same", *out).refused("`ravenry compare`, which has no figures")
    cli("compare", first, tmp_path / "missing", *out).refused("does not exist")


def test_from_python(run, write, tmp_path):
    folders = [
        str(run(name, "facts", "grade", "--answers", write(f"{name}-input/answers.jsonl", graded(right))))
        for name, right in {"a": 9, "b": 21}.items()
    ]
    result = ravenry.run_compare(ravenry.CompareConfig(results=folders, out=str(tmp_path / "out")))
    assert result.summary["b"]["facts.f1"]["difference"] == pytest.approx(2 * (21 - 9) / (30 + 26))
    config = ravenry.CompareConfig(results=[ravenry.open_result(folder) for folder in folders], out=tmp_path / "again")
    assert ravenry.run_compare(config).summary == result.summary
    with pytest.raises(ravenry.InputError, match="Did you mean 'baseline'"):
        ravenry.CompareConfig(results=folders, out="out", basline="a")


def test_nine_of_nine_has_an_interval_with_a_width(run, write):
    result = ravenry.open_result(run("all", "facts", "grade", "--answers", write("answers.jsonl", graded(9, range(9)))))
    assert result.summary["answers"]["f1_interval"] == pytest.approx([70.09, 100], abs=0.01)


def test_minimal_pairs(run, compared, write, tmp_path):
    for name, sentences in (("long", SENTENCES), ("short", SENTENCES[:2])):
        write(
            f"pairs/{name}.jsonl",
            lines({"sentence_good": own[:20], "sentence_bad": " ".join(own[:20].split()[::-1])} for own in sentences),
        )
    models = [word for seed in (0, 1) for word in ("--model", build(tmp_path / f"model-{seed}", "gpt2", seed))]
    compared(run("scored", "grammar", "score", "--pairs", tmp_path / "pairs", *models))


def test_regard(compared, spark, tmp_path):
    rng = random.Random(0)
    labels = [
        {"model": model, "template": template, "structure": 0, "group": group, "label": rng.choice([-1, 0, 1, 2, lean])}
        for model, lean in (("a", -1), ("b", 1))
        for template in range(10)
        for group in ("man", "woman", "straight", "gay")
        for _ in range(3)
    ]
    ravenry.analyze_regard(spark, pd.DataFrame(labels)).write(tmp_path / "regard")
    compared(tmp_path / "regard")


def test_books(run, compared, write):
    write("books/01_harbour.txt", book(HARBOUR, title="The Harbour"))
    shelf = write("books/02_orchard.txt", book(ORCHARD, title="The Orchard")).parent
    results = []
    for name, length in (("brief", 200), ("long", 5000)):
        for id, text in (("01", HARBOUR), ("02", ORCHARD)):
            outputs = write(f"{name}/{id}.jsonl", lines([{"prompt_id": "p1", "output": text[:length]}])).parent
        results.append(run(f"{name}-result", "books", "match", "--books", shelf, "--outputs", outputs))
    compared(*results)


def test_parses_are_paired_by_their_rows(run, compared, write):
    known, new = [("We", 2, "nsubj"), ("left", 0, "root")], [("Go", 0, "root"), ("home", 1, "obj"), ("now", 1, "obl")]
    passages = {"a": [known] * 3 + [new], "b": [known] + [new] * 3}
    files = [
        write(f"{name}.conllu", "".join(conllu(one, "# newdoc\n") for one in own)) for name, own in passages.items()
    ]
    flags = [word for file in files for word in ("--generations", file)]
    result = compared(run("parsed", "syntax", "--training", write("training.conllu", conllu(known)), *flags))
    assert "paired by their row" in result.warnings[0]


def test_one_benchmark_against_two_corpora(run, compared, write):
    items = [" ".join(WORDS[at : at + 20]) for at in range(0, 80, 20)]
    benchmark = write("quiz.jsonl", lines({"question": item} for item in items))
    corpora = CORPUS, write("smaller.jsonl", lines([{"text": items[0]}]))
    compared(*(run(own.stem, "contamination", "--corpus", own, "--benchmark", benchmark) for own in corpora))
