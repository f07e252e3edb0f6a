"""From raw text to a report, with real spaCy and real supar parsers."""

import json

import pyarrow.parquet as pq
import pytest

from ravenry.runtime.errors import InputError
from ravenry.syntax.api import audit_syntax, parse_text
from ravenry.syntax.pipeline.parsing import store
from tests.syntax.treebank import conllu

CORPUS = "The dog chased a cat. The baker gave the pilot a cake.\nThe dog chased a cat.\n\nZoë (from R&D) liked 東京.\n"
PROMPTS = "The cat\nA pilot\n"
GENERATIONS = (
    " slept. The baker gave a cake to the pilot. The dog chased a cat. And\n left. The cat slept near a café. So\n"
)


def rows(folder, table):
    found = pq.read_table(folder / "tables" / table).to_pylist()
    return sorted(found, key=lambda row: (row["sentence"], row.get("passage")))


def summary(folder):
    return json.loads((folder / "summary.json").read_text())


@pytest.fixture
def texts(write):
    files = write("train.txt", CORPUS), write("gpt.txt", GENERATIONS), write("prompts.txt", PROMPTS)
    return [word for pair in zip(("--corpus", "--generations", "--prompts"), files, strict=True) for word in pair]


def test_the_mark_between_a_records_fields_is_no_sentence(cli, write, tmp_path):
    record = {"text": "The dog chased a cat.", "summary": "The baker gave the pilot a cake after the long flight home."}
    cli("parse", "--corpus", write("train.jsonl", json.dumps(record)), "--out", tmp_path / "out").ok()
    assert [row["sentence"] for row in rows(tmp_path / "out", "training")] == sorted(record.values())


def test_spacy_alone_and_then_with_supar(cli, audit, texts, supar_models, tmp_path, write):
    plain, full = tmp_path / "plain", tmp_path / "full"
    cli("parse", *texts, "--raven-files", "--out", plain).ok()
    training = rows(plain, "training")
    assert [row["count"] for row in training] == [1, 2, 1] and "en_core_web_sm" in training[0]["parser"]
    assert {"Zoë", "(", "R&D", "東京"} <= set(training[2]["words"])
    assert all(row["labels"].count("root") == 1 for row in training)
    assert summary(plain)["parsing"]["parsed"] == 7  # one generated sentence is also in the corpus
    assert summary(plain)["results"]["gpt"]["last_sentences_dropped"] == 2
    result = audit(plain, plain)["gpt"]
    assert result["examples"]["do_to_po"] == 1
    assert [result["measures"][name]["total"] for name in ("pos_sequences", "cfg_rules")] == [3, None]
    assert audit(plain / "training.parsed", plain / "gpt.parsed")["gpt"] == result

    parsers = [word for kind, folder in supar_models.items() for word in (f"--{kind}", folder)]
    cli("parse", *texts, *parsers, "--out", full).ok()
    parses = {row["sentence"]: row for row in rows(full, "training") + rows(full, "generations")}
    assert parses["The dog chased a cat."]["tree"] == (
        "(S (NP (DT The) (NN dog) ) (VP (VBD chased) (NP (DT a) (NN cat) ) ) (. .) )"
    )
    assert parses["The cat slept near a café."]["labels"] == ["det", "nsubj", "root", "prep", "det", "pobj", "punct"]
    assert all(leaf in parses["Zoë (from R&D) liked 東京."]["tree"] for leaf in ("-LRB-)", "R-AMPERSAND-D", "東京"))
    structures = audit(full, full)["gpt"]["measures"]["constituency_structures"]
    assert (structures["novel"], structures["total"]) == (2, 3)
    assert "café" in (tmp_path / "result" / "report.html").read_text()

    out = "--out", tmp_path / "mixed"
    for tables in ((plain, full), (plain / "tables" / "training", full / "tables" / "generations")):
        cli("syntax", "--training", tables[0], "--generations", tables[1], *out).refused("different parsers", "supar")
    copied = write("copied.parsed", (plain / "gpt.parsed").read_text())
    cli("syntax", "--training", plain, "--generations", copied, *out).refused("--assume-same-parser")
    assert audit(plain, copied, flags=["--assume-same-parser"])["copied"] == result


def test_a_stopped_run_resumes_and_equals_a_clean_one(cli, write, tmp_path, monkeypatch):
    corpus = write("train.txt", "".join(f"We saw {number} dogs.\n" for number in range(40)))
    out, clean = tmp_path / "out", tmp_path / "clean"
    monkeypatch.setattr(store, "CHUNK_SENTENCES", 10)
    cli("parse", "--corpus", corpus, "--out", clean).ok()
    add = store.WorkStore.add

    def add_and_stop(self, parses):
        add(self, parses)
        raise OSError("stopped")

    with monkeypatch.context() as stopping:
        stopping.setattr(store, "FIRST_WAVE_ROUNDS", 1)
        stopping.setattr(store.WorkStore, "add", add_and_stop)
        assert cli("parse", "--corpus", corpus, "--out", out).status == 1
    assert not (out / "summary.json").exists()
    cli("parse", "--corpus", corpus, "--split-bytes", 300, "--out", out).ok()
    counts = summary(out)["parsing"]
    assert 0 < counts["reused"] < 40 == counts["reused"] + counts["parsed"]
    assert rows(out, "training") == rows(clean, "training")
    monkeypatch.delattr(store.ParseStore, "fill")
    assert "0 parsed, 40 reused" in cli("parse", "--corpus", corpus, "--out", out).ok().out


def test_a_sentence_that_breaks_the_parser_is_counted_and_listed(cli, write, tmp_path):
    beyond_spacy = "é" * 1_000_001
    corpus = write(
        "train.jsonl", "".join(json.dumps({"text": text}) + "\n" for text in ("We left.", beyond_spacy)) + "{\n"
    )
    limits = "--max_char_count", 10**7, "--max-words", 10**7
    outcome = cli("parse", "--corpus", corpus, *limits, "--skip-bad-records", "--out", tmp_path / "out").ok()
    assert "1 parsed, 0 reused, 1 failed" in outcome.out
    (failure,) = rows(tmp_path / "out", "failures")
    assert failure["sentence"] == beyond_spacy and "E088" in failure["error"]
    assert "E088" in (tmp_path / "out" / "report.html").read_text()
    assert sorted(json.loads((tmp_path / "out" / "run.json").read_text())["skipped"].values()) == [1, 1]
    generations = "--generations", write("g.conllu", conllu([("Go", 0, "root")])), "--assume-same-parser"
    audited = cli("syntax", "--training", tmp_path / "out", *generations, "--out", tmp_path / "result").ok()
    assert "Damaged corpus records were skipped" in audited.err


def test_a_sample_estimates_the_time_and_writes_no_parses(cli, write, tmp_path):
    corpus, out = (
        write("train.txt", "".join(f"We saw {number % 200} dogs.\n" for number in range(400))),
        tmp_path / "out",
    )
    assert "200 distinct sentences" in cli("parse", "--corpus", corpus, "--sample", 20, "--out", out).ok().out
    estimate = summary(out)["parsing"]["estimate"]
    assert 5 < estimate["sampled"] < 50 and not (out / "tables").exists()
    assert estimate["seconds"] == pytest.approx(200 / estimate["sentences_per_second_per_slot"])
    cli("syntax", "--training", out, "--generations", out, "--out", tmp_path / "result").refused("--sample")


def test_the_functions_on_dataframes_delta_and_remote_folders(delta_spark, write, tmp_path):
    corpus = delta_spark.createDataFrame([("We left. They stayed.",)], "text string")
    generations = {
        "a": write("a.sentences", "Go on.\t0\t1\t0\nWe left.\t0\t1\t1\n"),
        "b": write("b.txt", "Hi. I ran. So"),
    }
    out = f"viewfs://remote/files{tmp_path}/out"
    parsed = parse_text(delta_spark, corpus, out, generations=generations, format="delta")
    assert (tmp_path / "out" / "tables" / "training" / "_delta_log").is_dir()
    assert set(parsed.to_pandas("generations")["model"]) == {"a", "b"} and "en_core_web_sm" in parsed._repr_html_()
    result = audit_syntax(delta_spark, out, parsed.generations)
    assert [model["measures"]["dependency_arcs_labeled"]["novel"] for model in result.summary.values()] == [0, 3]
    training, rows = parsed.to_pandas("training"), parsed.to_arrow()["generations"]
    assert audit_syntax(delta_spark, training, rows.drop_columns("id")).summary == result.summary
    named = audit_syntax(delta_spark, training, [row | {"id": 7} for row in rows.to_pylist()])
    assert named.summary == result.summary and set(named.to_pandas("passages")["id"]) == {"7"}
    with pytest.raises(InputError, match="not a table of parses"):
        audit_syntax(delta_spark, parsed.training, corpus)


def test_refusals(cli, write, supar_models, tmp_path):
    text, out = write("a.txt", "One.\nTwo.\n"), ("--out", tmp_path / "out")
    cli("parse", *out).refused("--corpus or --generations")
    cli("parse", "--generations", text, "--prompt_filename", write("p.txt", "x\n"), *out).refused("1 prompts", "2 gen")
    for flags, phrase in {
        ("--spacy-model", "xx_absent"): "spacy download xx_absent",
        ("--constituency", "absent.pt"): "crf-con-en",
        ("--constituency", text): "not a supar model",
        ("--constituency", supar_models["dependency"]): "needs a constituency parser",
    }.items():
        cli("parse", "--corpus", text, *flags, *out).refused(phrase)
    assert not (tmp_path / "out").exists()
