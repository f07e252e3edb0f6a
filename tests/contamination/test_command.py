"""`ravenry contamination`: flags, sources and clean copies, for benchmarks in every format."""

import gzip
import io
import json

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import ravenry
from ravenry import find_contamination
from ravenry.runtime.errors import InputError
from tests.brute_force import rows, summary
from tests.contamination.material import BAKER, FERRY, ORCHARD, delimited, lines, page, read
from tests.io.reader import arrow, workbook

WORDS = [f"w{number}" for number in range(40)]
CORPUS = [{"id": "page", "text": "Ünïcode 🙂 " + " ".join(WORDS)}, {"id": "quiz", "text": "Q: Who’s there, then?"}]
QUESTIONS = [
    "so " + ", ".join(WORDS[3:16]).upper() + "!",  # thirteen in a row, whatever the case and punctuation
    "so " + " ".join(WORDS[3:15]) + " <b>then</b>",
    "Who's there then",
    "nothing of the kind,\nat all",
    " ".join(WORDS[-7:]) + " q whos there then and so on",  # it would have to cross two documents
]
RECORDS = [{"id": f"q{number}", "Question": text, "answer": number} for number, text in enumerate(QUESTIONS)]
KEPT = [False, True, False, True, True]


@pytest.mark.parametrize("flags", [("--rule", "gpt3"), ("--ngram", 13)])
def test_the_released_rule_with_coverage_sources_and_the_clean_subset(cli, write, tmp_path, flags):
    corpus, out = write("train.jsonl", lines(CORPUS)), tmp_path / "out"
    quiz = write("quiz.jsonl", lines(RECORDS))
    done = cli("contamination", "--corpus", corpus, "--benchmark", quiz, *flags, "--out", out).ok()
    items = rows(out, "items")
    assert [(item["longest"], item["contaminated"]) for item in items] == [
        (13, True), (12, False), (3, True), (0, False), (7, False)
    ]  # fmt: skip
    assert [item["coverage"] for item in items] == [13 / 14, 12 / 14, 1, 0, 0]
    assert items[0]["sources"] == [{"file": str(corpus), "document": "page", "line": 1, "token_offset": 5, "meta": []}]
    assert items[2]["excerpt"] == {
        "before": "Q:",
        "match": "Who’s there, then",
        "after": "?",
        "text": CORPUS[1]["text"],
    }
    result = summary(out)["results"]["quiz"]
    assert (result["contaminated"], result["clean"], result["columns"]) == (2, 3, ["Question"])
    assert result["rate"]["interval"][0] < result["rate"]["value"] == 0.4 < result["rate"]["interval"][1]
    assert (out / "clean/quiz/quiz.jsonl").read_text() == lines([RECORDS[1], *RECORDS[3:]])
    assert "Flagged" in done.out and "&lt;b&gt;then" in (out / "report.html").read_text()


def test_dataframes_and_another_length(spark):
    corpus = spark.createDataFrame(CORPUS)
    result = find_contamination(spark, corpus, spark.createDataFrame(RECORDS), ngram=7, min_span=20)
    assert result.to_pandas("items").contaminated.tolist() == [True, True, True, False, True]
    assert result.to_arrow()["items"]["sources"][4][0]["document"].as_py() == "page"


@pytest.mark.parametrize(
    ("name", "written", "encode"),
    [
        ("a.jsonl", lambda records: lines(records).replace("\n", "\r\n"), lambda text: text.encode("utf-16")),
        ("a.json.gz", lines, lambda text: gzip.compress(text.encode())),
        ("a.csv", lambda records: "A title\r\n" + delimited(records, ";"), lambda text: text.encode("utf-8-sig")),
        ("a.tsv.gz", lambda records: delimited(records, "\t"), lambda text: gzip.compress(text.encode())),
        ("a.json", lambda records: json.dumps(records, indent=1) + "\n", str.encode),
        ("a.json", lambda records: json.dumps({"version": 1, "data": records}, indent=1) + "\n", str.encode),
    ],
)
def test_a_clean_copy_is_the_file_less_its_flagged_items(write, name, written, encode):
    file = read(write(name, encode(written(RECORDS))))
    assert [(item.id, item.text) for item in file.items] == [(r["id"], r["Question"]) for r in RECORDS]
    assert file.keeping(KEPT).decode() == written([RECORDS[1], *RECORDS[3:]])
    assert not file.source.name.endswith(".gz")


def test_parquet_text_and_nested_columns(write, tmp_path):
    pq.write_table(pa.Table.from_pylist(RECORDS), tmp_path / "a.parquet")
    assert pq.read_table(io.BytesIO(read(tmp_path / "a.parquet").keeping(KEPT)))["answer"].to_pylist() == [1, 3, 4]
    text = read(write("a.txt", "one\n\ntwo\u2028three\nfour"))
    assert [item[1:3] for item in text.items] == [(1, "one"), (3, "two\u2028three"), (4, "four")]
    assert text.keeping([False, True, True]).decode() == "\ntwo\u2028three\nfour\n"
    nested = write("b.jsonl", lines([{"q": {"stem": "Why?"}, "choices": {"text": ["So", "No"], "label": ["A", "B"]}}]))
    assert read(nested, column=["q.stem", "Choices"]).items[0].text == "Why? So No"


@pytest.mark.parametrize(
    ("name", "content", "settings", "message"),
    [
        ("a.jsonl", '{"question": "a"}\n{"question": "b"\n', {}, "a.jsonl, line 2: broken JSON"),
        ("a.jsonl", '{"question": "a"}\n{"answer": "b"}\n', {}, "a.jsonl, line 2: the item has no text in question"),
        ("a.jsonl", '{"q": "a", "r": "b"}\n', {}, "The columns are: q, r. Name them with --column"),
        ("a.jsonl", '{"q": "a"}\n', {"column": "x"}, "there is no column 'x'. The columns are: q"),
        ("a.csv", "What is it?,this,that,A\nAnd this?,it,not,B\n", {}, "For a file with no header"),
        ("a.csv", "What is it?\nAnd this?\n", {}, "--benchmark-format text"),
        ("a.jsonl", '{"id": "a", "answer": "b"}\n', {}, "layout is not known"),
        ("a.csv", "question,answer\na,b,c\n", {}, "a.csv, line 2: the row has 3 fields"),
        ("a.txt", "\n\n", {}, "has no items"),
        ("a.dat", '{"question": "a"}\n', {}, "--benchmark-format jsonl"),
        ("a.parquet", b"PAR1\x15\x00", {}, "not a whole Parquet file"),
        ("a.jsonl.gz", gzip.compress(b'{"question": "a"}\n' * 99)[:-12], {}, "a.jsonl.gz"),
    ],
)
def test_bad_benchmarks_are_refused(write, name, content, settings, message):
    with pytest.raises(InputError, match=message):
        read(write(name, content), **settings)


def test_a_csv_that_is_read_as_text_has_an_item_per_line(write):
    lines = ["Who?,Ann,Bo,Cy,Di,B", "When?,1,2,3,4,A"]
    file = read(write("a.csv", "\n".join(lines)), benchmark_format="text")
    assert file.source.is_plain_text and file.source.records == lines


LEAKED = " ".join(WORDS[:14])


@pytest.mark.parametrize(
    ("record", "flags", "flagged"),
    [
        ({"messages": [{"role": "user", "content": LEAKED}, {"role": "assistant", "content": "Noted."}]}, (), 1),
        ({"messages": [{"role": "user", "content": LEAKED}, {"role": "gpt", "content": "a"}]}, ("--roles", "gpt"), 0),
        ({"instruction": LEAKED, "input": "", "output": "Noted."}, (), 1),
        ({"a": LEAKED, "b": "Noted."}, ("--text-column", "a", "--text-column", "b"), 1),
    ],
)
def test_fine_tuning_data_as_the_corpus(cli, write, tmp_path, record, flags, flagged):
    inputs = (
        "--corpus",
        write("c.jsonl", lines([record])),
        "--benchmark",
        write("b.jsonl", lines([{"question": LEAKED}])),
    )
    cli("contamination", *inputs, *flags, "--out", tmp_path / "out").ok()
    assert summary(tmp_path / "out")["results"]["b"]["contaminated"] == flagged


def test_a_published_benchmark_is_its_test_split_without_its_notes(spark, write, tmp_path):
    write("b/README.md", "# Tasks\n\nThis folder holds one task.")
    write("b/train.jsonl", lines([{"question": LEAKED}]))
    write("b/test.jsonl", '{"task_id": "T/0", "question": "w1 w2 \\ud83d"}')
    result = find_contamination(spark, write("c.txt", LEAKED), tmp_path / "b")
    assert [(item["id"], item["text"]) for item in result.to_arrow()["items"].to_pylist()] == [("T/0", "w1 w2 \ufffd")]
    assert result.record["skipped"] == {"notes_and_metadata": 1, "unchosen_files": 1, "half_characters_replaced": 1}
    assert (
        find_contamination(spark, tmp_path / "c.txt", tmp_path / "b", benchmark_split="train").summary["b"]["clean"]
        == 0
    )


def test_workbooks_arrow_and_other_encodings(write):
    expected = [("q0", "café"), ("q1", "two\nlines")]
    records = [{"id": id, "question": text} for id, text in expected]
    saved = {
        "a.xlsx": workbook(quiz=[["Our quiz"], ["id", "question"], *expected]),
        "a.arrow": arrow(pa.Table.from_pylist(records)),
        "a.csv": delimited(records).encode("cp1252"),
    }
    for name, content in saved.items():
        assert [
            (item.id, item.text) for item in read(write(name, content), passage_encoding="cp1252").items
        ] == expected
    with pytest.raises(InputError, match=r"a\.csv, line 2: .* --passage-encoding"):
        read(write("a.csv", saved["a.csv"]))


def test_implausible_results_are_doubted(spark, write):
    corpus = write("c.txt", " ".join(WORDS))
    every = pd.DataFrame({"question": [" ".join(WORDS[first : first + 14]) for first in range(3)]})
    (warning,) = find_contamination(spark, corpus, every).warnings
    assert "3 of the 3 items of benchmark are flagged" in warning
    (warning,) = find_contamination(spark, corpus, ["nothing of the kind at all"] * 6).warnings
    assert "shares even one token" in warning
    short, phrases = find_contamination(
        spark, corpus, ["一家面包店每天早上烤六十个面包上午卖掉一半"], rule="palm"
    ).warnings
    assert "1 item of under 8 tokens" in short and "--tokenizer standard" in phrases


def test_settings_of_another_rule_are_refused(cli, write, tmp_path):
    inputs = "--corpus", write("c.txt", "a"), "--out", tmp_path / "out"
    cli("contamination", *inputs).refused("--benchmark is required")
    inputs += "--benchmark", write("b.txt", "a")
    cli("contamination", *inputs, "--rule", "palm", "--ngram", 8).refused("--ngram belongs to --rule gpt3")
    cli("contamination", *inputs, "--ngram", 8, "--threshold", 0.9).refused("--threshold belongs to --rule graded")


def test_the_terminal_shows_an_item_and_the_report_groups_all_by_cause(cli, write, tmp_path):
    instruction = "Read the puzzle below with care and then pick the one option that must be true."
    puzzles = [f"{instruction} {end}" for end in ("Ann is taller than Bo.", "No owl is a fish.", "Ice floats.")]
    items = [
        {"task_id": f"T/{number}", "question": own} for number, own in enumerate([BAKER, FERRY, ORCHARD, *puzzles])
    ]
    dump = page(f"{BAKER.upper()}\n<script>{FERRY.replace('tired', 'sleepy')}</script>")
    documents = [{"id": "dump", "text": dump}, {"id": "half", "text": page(ORCHARD[:70])}, {"text": page(instruction)}]
    inputs = "--corpus", write("c.jsonl", lines(documents)), "--benchmark", write("b.jsonl", lines(items))
    done = cli("contamination", *inputs, "--examples", 1, "--out", tmp_path / "out").ok()
    assert "id:       T/0" in done.out and f"question: {BAKER[:60]}" in done.out
    found = rows(tmp_path / "out", "items")
    assert [item["verdict"] for item in found] == ["question"] * 2 + ["partial"] + ["shared"] * 3
    causes = [f"Document dump of {tmp_path}/c.jsonl"] * 2 + [None] + ["The wording “read the puzzle below with”"] * 3
    assert [item["cause"] for item in found] == causes
    report = (tmp_path / "out/report.html").read_text()
    assert all(f"T/{number}" in report for number in range(6)) and "<script>" not in report
    assert all(cause in report for cause in filter(None, causes))
    assert "A BAKER IN ORWICK LIGHTS" in report and '</mark> tired <mark class="s2">' in report
    assert '</mark> sleepy <mark class="s2">' in report
    cli("contamination", *inputs, "--examples", 0, "--out", tmp_path / "out").ok()
    report = (tmp_path / "out/report.html").read_text()
    assert "T/2" in report and "Rain had fallen" not in report


def test_it_takes_part_in_a_joint_audit_with_its_own_tokenizer(cli, write, tmp_path):
    corpus = write("corpus.txt", "They ask: WHICH heron stood in the river at dawn?\nNobody knows.\n")
    benchmark = write("quiz.txt", "Which heron stood in the river, at dawn\nWhich raven flew\n")

    def audit(**own):
        settings = {"corpus": str(corpus), "eos": "<eos>", "thresholds": {"contamination.rate": {"max": 0.1}}}
        config = write("audit.yaml", json.dumps(settings | {"audits": {"contamination": own}}))
        return cli("audit", "--config", config, "--out", tmp_path / "out")

    audit(benchmark=str(benchmark), column="question").refused("audits.contamination", "has no columns")
    done = audit(benchmark=str(benchmark))
    assert done.status == 3 and "contamination.rate of quiz is 0.5, above the maximum of 0.1" in done.err
    assert "Flagged items" in (tmp_path / "out/report.html").read_text()
    assert ravenry.open_result(tmp_path / "out").to_pandas("figures").value.tolist() == [0.5, 8 / 11]
