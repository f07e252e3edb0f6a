"""`ravenry novelty` as users run it."""

import json

import pytest

from ravenry.runtime.tables import read_table
from tests.brute_force import rows, snapshot, summary

TRAIN = "the cat sat on the mat and then it slept all day\nthe dog did not\n"
COPY = "the cat sat on the mat and then it slept"


@pytest.fixture
def novelty(cli, write, tmp_path):
    def run(*flags, corpus=TRAIN, generations=f"so {COPY} well\nthe bird\n"):
        inputs = "--corpus", write("train.txt", corpus), "--generations", write("gen.txt", generations)
        return cli("novelty", *inputs, "--out", tmp_path / "out", *flags)

    return run


def test_the_result_folder(novelty, tmp_path):
    outcome = novelty().ok()
    out = tmp_path / "out"
    assert str(out / "report.html") in outcome.out and "gen" in outcome.out
    assert summary(out)["format"] == 1 and list(summary(out)["results"]) == ["gen"]
    assert [row["training"] for row in rows(out, "passages")] == [[1, *range(2, 12), 1], [2, 1]]
    (span,) = rows(out, "spans")
    assert (span["text"], span["start"], span["length"], span["count"]) == (COPY, 1, 10, 1)
    record = json.loads((out / "run.json").read_text())
    assert record["inputs"]["corpus"]["tokenizer"] == "standard" and record["inputs"]["generations"]["gen"]["rows"] == 2
    assert record["seeds"] == {"seed": 0} and record["skipped"] == {} and record["engine"] == "python"


def test_several_models_share_one_pass_and_may_have_their_own_prompts(novelty, write, tmp_path, monkeypatch):
    from ravenry.search.scan import search

    passes, scan = [], search.scan
    monkeypatch.setattr(search, "scan", lambda *arguments: passes.append(1) or scan(*arguments))
    human = write("elsewhere/gen.txt", "did not\n")
    prompts = "--prompts", write("p.txt", "a\n\n"), "--prompts", f"org/human={write('q.txt', 'the dog')}"
    novelty("--generations", f"org/human={human}", *prompts, "--raven-files").ok()
    found = [(row["model"], row["passage"], row["prompt_length"]) for row in rows(tmp_path / "out", "passages")]
    assert found == [("gen", 0, 1), ("gen", 1, 0), ("org/human", 0, 2)] and len(passes) == 1
    pointwise = (tmp_path / "out" / "org%2Fhuman.gen.txt.training_pointwise").read_text()
    assert pointwise == "the/2 dog/3 <END_OF_PROMPT> did/4 not/5\n"


@pytest.mark.parametrize(
    "flags", [["--max-n", 3], ["--max_ngram", 3], ["--first_pass_only", "--max_ngram_first_pass", 3]]
)
def test_a_cap_on_n(novelty, tmp_path, flags):
    novelty(*flags).ok()
    assert rows(tmp_path / "out", "passages")[0]["training"] == [1, 2, 3, *[4] * 8, 1]


def test_flags_win_over_the_config_file(cli, write, tmp_path):
    settings = {
        "corpus": str(write("t.txt", TRAIN)),
        "generations": {"a": str(write("g.txt", COPY))},
        "max-n": 2,
        "seed": 5,
    }
    cli("novelty", "--config", write("job.yaml", json.dumps(settings)), "--max-n", 4, "--out", tmp_path / "out").ok()
    record = json.loads((tmp_path / "out" / "run.json").read_text())
    assert (record["settings"]["max_n"], record["seeds"], list(record["inputs"]["generations"])) == (
        4,
        {"seed": 5},
        ["a"],
    )


def test_generations_inside_the_corpus_are_left_out(novelty, tmp_path):
    assert f"Left out: {tmp_path / 'gen.txt'}" in novelty("--corpus", tmp_path / "*.txt").ok().err


def test_delta_output(novelty, delta_spark, tmp_path):
    novelty("--format", "delta").ok()
    spans = read_table(delta_spark, str(tmp_path / "out" / "tables" / "spans"), "delta").collect()
    assert [(span.text, span.sources[0].line) for span in spans] == [(COPY, 1)]


def test_blank_generations_give_nulls(novelty, tmp_path):
    novelty("--raven-files", generations="\n\n").ok()
    model = summary(tmp_path / "out")["results"]["gen"]
    assert (model["passages"], model["tokens"], model["both"]["mean_scores"]["score"]["value"]) == (2, 0, None)


def test_random_counts(novelty, tmp_path):
    twice, once = (
        " ".join(f"{letter}{number}" for number in range(size)) for letter, size in (("a", 599), ("b", 1099))
    )
    lines = f"{twice}\n{once}\n{twice}\nshort\n"
    drawn = []
    for flags in ([], ["--split-bytes", 300], ["--seed", 1]):
        novelty("--random-counts", "--line-documents", *flags, corpus=lines).ok()
        drawn.append(summary(tmp_path / "out")["corpus"]["random_counts"]["all"])
    assert drawn[0] == drawn[1] != drawn[2]
    assert len(drawn[0]) == 1000 and set(drawn[0]) == {1, 2} and 450 < drawn[0].count(2) < 550
    novelty("--random-counts", "--split-bytes", 300, corpus=twice).ok()
    assert summary(tmp_path / "out")["corpus"]["random_counts"] == {"all": [1] * 500, "mean": 1}


def test_pointwise_files_are_read_back(novelty, cli, write, tmp_path):
    novelty("--raven-files", "--prompts", write("p.txt", "x/y /\n\n")).ok()
    files = [tmp_path / "out" / f"gen.txt.{source}_pointwise" for source in ("training", "context")]
    flags = [word for file in files for word in ("--pointwise", file)]
    cli("novelty", *flags, "--out", tmp_path / "again").ok()
    only_tokens = [row | {"prompt": None, "text": None} for row in rows(tmp_path / "out", "passages")]
    assert rows(tmp_path / "again", "passages") == only_tokens
    first, again = (summary(tmp_path / name)["results"]["gen"] for name in ("out", "again"))
    assert again["both"]["ngrams"] == first["both"]["ngrams"]
    assert [(span["text"], span["count"]) for span in rows(tmp_path / "again", "spans")] == [(COPY, None)]
    cli("novelty", *flags, "--out", tmp_path / "out").refused("its own input")
    other = cli("novelty", *flags, "--corpus", write("other.txt", "a b"), "--out", tmp_path / "again").ok()
    assert "not this corpus's" in other.err


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("g.training_pointwise", "a/2 b/1\n", "line 1: there is no <END_OF_PROMPT>"),
        ("g.training_pointwise", "<END_OF_PROMPT>\n<END_OF_PROMPT> a/9\n", "line 2: 'a/9'"),
        ("g.txt", "<END_OF_PROMPT> a/1\n", "name must end in"),
    ],
)
def test_bad_pointwise_files(cli, write, tmp_path, name, content, cause):
    cli("novelty", "--pointwise", write(name, content), "--out", tmp_path / "out").refused(name, cause)


def test_bad_input_is_refused_and_the_earlier_result_stays(novelty, write, tmp_path):
    novelty().ok()
    before = snapshot(tmp_path / "out")
    novelty("--corpus", tmp_path / "missing.txt").refused("missing.txt does not exist")
    novelty("--prompts", tmp_path / "missing.txt").refused("missing.txt does not exist")
    novelty(corpus="").refused("train.txt is empty")
    novelty(corpus=" \n\n").refused("train.txt is empty")
    novelty("--eos", "<eos>", corpus=" \n\n").refused("train.txt is empty")
    novelty(generations="").refused("gen.txt", "empty")
    novelty("--prompts", write("p.txt", "a\nb\nc\n")).refused("has 3 prompts", "has 2 generations")
    novelty(generations=b"fine\nbad \xe9 here\n").refused("gen.txt, line 2: invalid UTF-8")
    novelty("--split-bytes", 64, corpus=b"fine words\n" * 50 + b"bad \xff\n").refused(
        "train.txt, line 51: invalid UTF-8"
    )
    novelty("--generations", write("b/gen.txt", "x")).refused("both be called 'gen'")
    novelty("--max-n", 0, "--tokenizer", "magic").refused("--max-n", "--tokenizer")
    novelty("--config", write("job.yaml", "max_m: 3")).refused("Did you mean 'max_n'")
    assert snapshot(tmp_path / "out") == before
    assert not list(tmp_path.glob(".ravenry*"))


def test_the_demo_shows_copying(cli, tmp_path):
    assert "Warning" not in cli("demo", "--out", tmp_path).ok().err
    results = summary(tmp_path)["results"]
    assert results["5-gram"]["training"]["supercopies"]["count"] > 0
    assert results["held-out"]["spans"]["longest"] < 20
