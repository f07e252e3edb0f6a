"""Reading pairs and existing scores, and the figures made of them. No model is needed."""

import gzip
import json
from collections import Counter

import pytest

from ravenry.grammar.config import GrammarScoreConfig
from ravenry.grammar.jobs.score import count_grammar_requests
from ravenry.grammar.method.accuracy import Estimator, series_of
from ravenry.grammar.reading.pairs import read_pairs, sample_pairs
from ravenry.models.naming import named_models
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session
from tests.grammar.counts import vocabulary_csv

LINES = "cats sleeps .\ncats sleep .\nnull go .\nnull goes .\n"
PAIRS = [("cats sleep .", "cats sleeps ."), ("null goes .", "null go .")]


def read(*paths, order="bad-first", **options):
    config = GrammarScoreConfig(scores="x", out="x", **options)
    return read_pairs(Session(), list(map(str, paths)), order, config, Run("test", config))


def scored(*outcomes, prefix=""):
    """A score file with a pair for each outcome: w(on), t(ied) or l(ost)."""
    return "".join(
        f"{prefix}bad {n} . 2.0\n{prefix}good {n} . {'wtl'.index(one) + 1}.0\n" for n, one in enumerate(outcomes)
    )


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("p.txt", LINES),
        ("p.txt", LINES.rstrip()),
        ("p.txt", LINES.replace("\n", " \r\n").encode("utf-16")),
        ("p.txt", "\ufeff" + LINES.replace("sleep .\n", "sleep .\n\n") + "\n\n"),
        ("p.txt.gz", gzip.compress(LINES.encode())),
        ("p.csv", "sentence_good;sentence_bad\n" + "".join(f"{good};{bad}\n" for good, bad in PAIRS)),
        ("p", "".join(json.dumps({"sentence_good": good, "sentence_bad": bad}) + "\n" for good, bad in PAIRS)),
    ],
)
def test_the_same_pairs_in_every_form(write, name, content):
    assert [(one.paradigm, one.pair, one.sentences) for one in read(write(name, content))] == [
        ("p", number, pair) for number, pair in enumerate(PAIRS)
    ]


def test_unmasked_order_blimp_fields_and_hyphenated_phenomena(write):
    path = write("d/filler-gap-wh_object.txt", LINES)
    write("d/README.md", "notes\n")
    first = read(path.parent, order="good-first")[0]
    assert (first.phenomenon, first.sentence_good) == ("filler-gap", "cats sleeps .")
    record = {"sentence_good": "A b.", "sentence_bad": "B a.", "UID": "u", "linguistics_term": "t", "pairID": "7"}
    assert read(write("x.jsonl", json.dumps(record)))[0][:5] == ("u", "t", 7, "A b.", "B a.")


def test_templates_and_features_come_back_from_a_suite(suite, refuses):
    path = suite / "binding-principle_a.txt"
    pairs = read(path)
    assert (pairs[1].template, pairs[1].features) == ("thing", {"gender": "feminine", "tense": "present"})
    stored = [pair[:-2] for pair in read(suite / "tables/pairs") if pair.paradigm == path.stem]
    assert stored == [pair[:-2] for pair in pairs]
    refuses("score", "--pairs", path, "--model", "hf:unused", "--order", "unmasked", saying=["line 1", "--order"])
    small, large = (sample_pairs(pairs, size, 0) for size in (5, 50))
    assert len(small) == 5 and all(pair in large for pair in small) and small != sample_pairs(pairs, 5, 1)
    config = GrammarScoreConfig(pairs=path, model=["hf:a", "hf:b"], sample=5, out="x")
    assert count_grammar_requests(Session(), Run("test", config), config) == 20


@pytest.mark.parametrize(
    ("name", "content", "phrases"),
    [
        ("p.txt", LINES + "one more .\n", ["p.txt, line 5", "odd number of lines (5)"]),
        ("p.txt", "a\n\nb\nc\n", ["p.txt, line 2", "blank"]),
        ("p.txt", "\n", ["p.txt holds no pairs"]),
        ("p.txt", "a b . 0.2665\nb a . 0.0060\n", ["--scores"]),
        (
            "p.jsonl",
            '{"sentence_good": "a", "sentence_bad": "b"}\n{"sentence_good": "a"}\n',
            ["line 2", "sentence_bad"],
        ),
        ("p.jsonl", '{"sentence_good": "a", "sentence_bad": "b", "pairID": 1}\n' * 2, ["line 2", "also at", "line 1"]),
        ("p.jsonl", '{"good": "a"}\n', ["sentence_good", "good", "--good-column and --bad-column"]),
    ],
)
def test_faulty_pairs_are_refused_before_the_model_is_looked_for(refuses, write, name, content, phrases):
    refuses("score", "--pairs", write(name, content), "--model", "hf:unused", saying=phrases)


def test_faulty_scores_and_settings_are_refused(refuses, write):
    pairs = ("--pairs", write("p.txt", LINES))
    refuses("score", *pairs, "--scores", write("s.txt", scored("w")), saying=["p.txt, line 1", "no score for"])
    refuses("score", "--scores", write("s.txt", "a 1\nb nan\n"), saying=["s.txt, line 2", "'nan' is not a score"])
    refuses("score", "--scores", write("s.txt", "a -1\nb -2\n"), saying=["--scores-are log-probability"])
    refuses("score", "--scores", write("s.txt", "a 1\nb 2\na 3\nc 1\n"), saying=["line 3", "own --scores"])
    refuses("score", *pairs, saying=["--model is required"])
    refuses("score", *pairs, "--model", "x", saying=["hf:NAME_OR_FOLDER"])
    refuses("score", *pairs, "--model", "a=hf:x", "--model", "a=hf:y", saying=["a is taken twice"])


def test_macro_and_micro_are_both_given_and_labelled(grammar, write):
    write("s/a-one.txt", scored("w", prefix="<b>"))
    result = grammar("score", "--scores", write("s/a-three.txt", scored(*"lll", prefix="<i>")).parent)
    assert [result.only[key] for key in ("overall", "macro", "micro")] == [50, 50, 25]
    assert result.only["paradigms"] == {"a-one": 100, "a-three": 0}
    assert all(text in result.html for text in ("Macro", "Micro", "50.0%", "25.0%", "&lt;i&gt;bad"))
    overall = {row["name"]: row["accuracy"] for row in result.rows("accuracy") if row["level"] == "overall"}
    assert overall == {"macro": 50, "micro": 25}


def test_ties_baseline_breakdowns_and_curves(grammar, write):
    write("p/x-b.txt", "bad 0 .\ngood 0 .\n")
    write("p/y-c.txt", "bad 3 .\ngood 3 .\n")
    pairs = write("p/x-a.txt", "".join(f"bad {n} .\ngood {n} .\n" for n in range(4))).parent
    side = [{"sentence_good": f"good {n} .", "template": "tu"[n // 2], "features": {"odd": n % 2}} for n in range(4)]
    write("p/x-a.features.jsonl", "\n".join(map(json.dumps, side)))
    early, late = write("early.txt", scored(*"llll")), write("late.txt", scored(*"wwtl"))
    vocab = write("v.csv", vocabulary_csv([("good", "JJ", (2, 2), True), ("bad", "JJ", (1, 3))]))
    flags = ("--pairs", pairs, "--scores", f"run@200={late}", "--scores", f"run@30={early}", "--vocab", vocab)
    result = grammar("score", *flags, "--ties", "half")
    own = result.results["run@200"]
    assert own["paradigms"] == {"x-a": 62.5, "x-b": 100, "y-c": 0} and own["ties"] == 1
    assert own["phenomena"] == {"x": 81.25, "y": 0} and own["mean_of_phenomena"] == 40.625
    assert {id: one["accuracy"] for id, one in own["by_paradigm"]["x-a"]["templates"].items()} == {"t": 100, "u": 25}
    assert {value: one["accuracy"] for value, one in own["by_feature"]["odd"].items()} == {"0": 75, "1": 50}
    assert (own["series"], own["step"]) == ("run", 200) and "Training step" in result.html
    assert (result.summary["baseline"]["overall"], result.summary["baseline"]["ties"]) == (50, 6)
    rows = [row for row in result.rows("pairs") if (row["model"], row["paradigm"]) == ("run@200", "x-a")]
    assert [(row["won"], row["tied"]) for row in rows] == [(True, False), (True, False), (False, True), (False, False)]


def test_intervals_match_the_binomial():
    figures = Estimator(resamples=20_000).figures({"a": Counter(won=1600, tied=100, lost=300)})
    assert figures["accuracy"] == 80 and figures["interval"] == pytest.approx([78.25, 81.75], abs=0.11)


def test_checkpoints_form_series(tmp_path):
    for step in (1000, 200):
        (tmp_path / f"checkpoint-{step}").mkdir()
    models = named_models([f"mine=hf:{tmp_path}/checkpoint-*", "hf:org/m@step8", "hf:org/m@step64", "hf:org/gpt2"])
    assert models[2] == ("hf:org/m@step8", "org/m", "step8")
    assert series_of(model.name for model in models) == {
        "mine": {200: "mine@200", 1000: "mine@1000"},
        "hf:org/m": {8: "hf:org/m@step8", 64: "hf:org/m@step64"},
    }


def test_the_published_scores_and_the_baseline(grammar, reference):
    folder = reference / "grammar"
    expected = json.loads((folder / "expected.json").read_text())
    flags = ("--scores", folder / "roberta_base_holistic", "--vocab", folder / "words/vocab_words/babyberta.csv")
    result = grammar("score", "--pairs", folder / "zorro", *flags, "--resamples", 10)
    for ours, key in ((result.only, "published_cross_entropies"), (result.summary["baseline"], "frequency_baseline")):
        assert round(ours["overall"], 3) == expected[key]["overall"]
        assert ours["paradigms"] == pytest.approx(expected[key]["accuracy"])
        assert {name: own["ties"] for name, own in ours["by_paradigm"].items()} == expected[key]["ties"]
    assert len(result.only["phenomena"]) == 13 and not result.run["warnings"]
