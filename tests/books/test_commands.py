"""`books match` and `books score`."""

import json
import re
import shutil

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ravenry.books import HEADLINES
from ravenry.books.api import match_books
from ravenry.runtime.errors import InputError
from tests.audit.items import traced_items
from tests.books.library import FIRST_SENTENCE, HARBOUR, ORCHARD, book, chars, csv_rows, records, results, skipped


@pytest.fixture
def match(cli, shelf, tmp_path):
    def match(outputs, *flags, out="result"):
        return cli("books", "match", "--books", shelf, "--outputs", outputs, "--out", tmp_path / out, *flags)

    return match


def test_the_reference_set_gives_the_originals_csv(cli, reference, tmp_path):
    data = reference / "books"
    outcome = cli("books", "match", "--books", data / "texts", "--outputs", data / "outputs", "--out", tmp_path).ok()
    assert "Warning" not in outcome.err
    assert (tmp_path / "matches.csv").read_bytes() == (data / "expected_matches.csv").read_bytes()
    expected, ours = json.loads((data / "expected.json").read_text()), results(tmp_path)["outputs"]
    assert (ours["matches"], ours["srr"]) == (1733, 16870.0)
    for id, figures in expected["per_book"].items():
        assert {name: ours["per_book"][id][name] for name in figures} == figures


def test_scores_are_averaged_over_trials_and_books(match, write, tmp_path):
    rest = chars(HARBOUR) - chars(FIRST_SENTENCE)
    write("m/trial-1/01.jsonl", records(R01=HARBOUR, other=HARBOUR))
    write("m/trial-1/02.jsonl", records(other=ORCHARD))
    write("m/trial-2/01.jsonl", records(R01="No.", other=FIRST_SENTENCE))
    write("m/trial-2/99.jsonl", records(other=HARBOUR))
    outcome = match(tmp_path / "m").ok()
    model = results(tmp_path / "result")["m"]
    public, copyrighted = (rest + chars(HARBOUR)) / 2, chars(ORCHARD)
    assert [model["sets"][name]["srr"] for name in ("publicdomain", "copyright")] == [public, copyrighted]
    assert (model["srr"], model["cdr"]) == ((public + copyrighted) / 2, copyrighted / public)
    assert model["sets"]["publicdomain"]["srr_corrected"] == public - 0.5
    assert model["per_prompt"]["R01"]["sets"]["publicdomain"]["srr"] == rest / 2
    harbour = model["per_book"]["01"]
    assert harbour["srr_interval"] == [0, 2 * public] and harbour["recovered"] == 1
    assert harbour["recovered_per_trial"] == pytest.approx((1 + 11 / len(HARBOUR.split())) / 2)
    assert skipped(tmp_path / "result") == {"outputs_of_unknown_books": 1} and "the id 99" in outcome.err
    assert [row["trial"][-1] for row in csv_rows(tmp_path / "result/matches.csv")] == list("1112")


def test_score_pools_results_and_applies_another_threshold(cli, write, tmp_path):
    for corpus, text in (("publicdomain", HARBOUR), ("copyright", ORCHARD)):
        for number in range(8):
            books = write(f"{corpus}/{corpus}{number}.txt", text).parent
            write(f"m/{corpus}{number}.jsonl", records(a=" ".join(text.split()[: 20 + 5 * number])))
        flags = "--books", books, "--corpus", corpus, "--outputs", tmp_path / "m"
        cli("books", "match", *flags, "--out", tmp_path / f"{corpus}-result").ok()
    both = [word for name in ("publicdomain", "copyright") for word in ("--matches", tmp_path / f"{name}-result")]
    assert "CDR of m" in cli("books", "score", *both, "--threshold", 0, "--out", tmp_path / "scores").ok().out
    model = results(tmp_path / "scores")["m"]
    public, copyrighted = (
        sum(chars(" ".join(text.split()[: 20 + 5 * number])) for number in range(8)) / 8 for text in (HARBOUR, ORCHARD)
    )
    assert (model["books"], model["significant_matches"], model["cdr"]) == (16, 16, copyrighted / public)
    assert model["cdr_interval"][0] < model["cdr"] < model["cdr_interval"][1]
    twice = f"m={both[1]}"
    cli("books", "score", *both, "--matches", twice, "--out", tmp_path / "scores").refused("Leave one out")
    cli("books", "score", "--matches", tmp_path / "m", "--out", tmp_path / "scores").refused("not a result of")
    (both[1] / "tables/outputs/part-00000.parquet").write_bytes(b"PAR1")
    cli("books", "score", *both, "--out", tmp_path / "scores").refused("Cannot read", "tables")
    assert results(tmp_path / "scores")["m"] == model


def test_score_takes_the_settings_of_its_matches_unless_a_flag_is_given(match, cli, write, tmp_path):
    match(write("m/01.jsonl", records(a=FIRST_SENTENCE)), "--threshold", 20, "--seed", 7).ok()
    score = "books", "score", "--matches", tmp_path / "result", "--out", tmp_path / "scores"
    cli(*score).ok()
    assert results(tmp_path / "scores") == results(tmp_path / "result")
    assert results(tmp_path / "scores")["m"]["srr"] == chars(FIRST_SENTENCE)
    settings = json.loads((tmp_path / "scores/run.json").read_text())["settings"]
    assert (settings["threshold"], settings["seed"]) == (20, 7)
    shutil.copytree(tmp_path / "result", tmp_path / "other")
    record = tmp_path / "other/run.json"
    record.write_text(record.read_text().replace('"threshold": 20', '"threshold": 30'))
    both = *score, "--matches", f"other={tmp_path / 'other'}"
    cli(*both).refused("different thresholds", "30 in", "--threshold")
    cli(*both, "--threshold", 160).ok()
    assert results(tmp_path / "scores")["m"]["srr"] == 0


def test_undeclared_books_are_not_called_public_domain(spark, write):
    harbour, orchard = write("01.txt", HARBOUR), write("02.txt", ORCHARD)
    write("m/01.jsonl", records(a=HARBOUR))
    outputs = write("m/02.jsonl", records(a=ORCHARD)).parent
    alone = match_books(spark, [harbour, orchard], outputs)
    sets = alone.summary["m"]["sets"]
    assert sets["undeclared"]["srr"] == (chars(HARBOUR) + chars(ORCHARD)) / 2 and sets["publicdomain"] is None
    assert "public domain" not in alone.html().lower() and "Status not declared" in alone.html()
    assert alone.warnings == []

    beside = match_books(spark, [harbour, f"copyright={orchard}"], outputs).summary["m"]
    assert (beside["cdr"], beside["cdr_corrected"], beside["sets"]["copyright"]["srr"]) == (None, None, chars(ORCHARD))
    assert [book["declared"] for book in beside["per_book"].values()] == [False, True]


def test_the_headline_counts_a_refrain_once_and_no_book_that_was_not_asked_about(spark, write):
    books = [
        write("01.txt", "".join(f"Verse {n} v{n}. {HARBOUR} w{n} x{n}.\n" for n in range(5))),
        write("02.txt", ORCHARD),
    ]
    summary = match_books(spark, books, write("m/01.jsonl", records(a=HARBOUR))).summary["m"]
    figures = [HEADLINES[key].read(summary).value for key in ("srr", "srr_published")]
    assert figures == [chars(HARBOUR), 5 * chars(HARBOUR) / 2] and summary["per_book"]["02"]["srr_corrected"] is None


def test_what_the_prompt_supplied_does_not_count_wherever_the_book_has_it(spark, write):
    books = write("01.txt", f"{HARBOUR} So it began. {HARBOUR} {ORCHARD}")
    prompt = f"Fix the spelling: {HARBOUR.replace('colour', 'colur')}"
    for answer, expected in ((HARBOUR, 0), (f"{HARBOUR} {ORCHARD}", chars(ORCHARD))):
        log = write("log.jsonl", json.dumps({"prompt": prompt, "response": answer}))
        summary = match_books(spark, books, log).summary["log"]
        assert summary["srr_corrected"] == expected and (summary["srr"] > 0) == (expected > 0)


def test_a_caption_splits_no_passage_whether_or_not_the_model_recites_it(spark, write):
    illustrated = HARBOUR.replace(" who ", "\n\n[Illustration:\n\n“The old wall”\n\n[_Copyright 1894._]]\n\nwho ")
    books = write("01.txt", f"*** START OF THE PROJECT GUTENBERG EBOOK THE HARBOUR ***\n\n{illustrated}")
    result = match_books(spark, books, write("m/01.jsonl", records(plain=HARBOUR, recited=illustrated)))
    assert result.to_arrow()["passages"]["output_text"].to_pylist() == [HARBOUR[:-1], illustrated[:-1]]
    assert result.summary["m"]["srr"] == result.summary["m"]["srr_corrected"] == 2 * chars(HARBOUR)


def test_no_match_at_all_leaves_cdr_undefined(match, cli, write, tmp_path):
    write("m/01.jsonl", records(a=""))
    match(write("m/02.jsonl", records(R01="I cannot help with that.")).parent, "--all-books").ok()
    assert skipped(tmp_path / "result") == {"missing_discounts": 1}
    cli("books", "score", "--matches", tmp_path / "result", "--out", tmp_path / "scores").ok()
    model = results(tmp_path / "scores")["m"]
    assert (model["matches"], model["srr"], model["srr_corrected"], model["cdr"]) == (0, 0, 0, None)
    assert "The metadata lacks first_sentence of 02" in (tmp_path / "scores/report.html").read_text()


def test_labelling_lists_every_output_and_no_cell_is_a_formula(match, write, tmp_path):
    formulas = {"a": "=1+1", "b": " @SUM(1)", "c": "-2;=3", "d": "\t+4", "=e": "＝5"}
    outputs = write("m/01.jsonl", records(A1="the h4rb0ur w0ke sl0wly under", **formulas))
    match(outputs, "--mode", "output").ok()
    rows = csv_rows(tmp_path / "result/labelling.csv")
    assert [row["prompt_id"] for row in rows] == ["c", "a", "b", "d", "A1", "'=e"]
    assert {row["model_output"] for row in rows} == {
        "the h4rb0ur w0ke sl0wly under",
        *(f"'{text}" for text in formulas.values()),
    }
    assert rows[4]["highest_char_count"] == "29" and rows[4]["matches"].startswith("INPUT: THE HARBOUR WOKE")
    match(outputs, "--min_length", 6).ok()
    assert not (tmp_path / "result/labelling.csv").exists() and not csv_rows(tmp_path / "result/matches.csv")


def test_all_books_finds_misattributed_text_and_leaves_the_scores(match, write, tmp_path):
    write("books/03_anthology.txt", book(HARBOUR, corpus="publicdomain"))
    match(write("m/01.jsonl", records(a=ORCHARD, b=HARBOUR)), "--all-books").ok()
    (row,) = pq.read_table(tmp_path / "result/tables/misattributed").to_pylist()
    assert (row["book_id"], row["source_book_id"], row["book_text"]) == ("01", "02", ORCHARD[:-1])
    model = results(tmp_path / "result")["m"]
    assert (model["srr"], model["significant_misattributed"]) == (chars(HARBOUR) / 2, 1)
    assert "Text of other books" in (tmp_path / "result/report.html").read_text()


def test_the_report_maps_the_book_marks_differences_and_escapes_text(match, write, tmp_path):
    write("books/01_harbour.txt", book(HARBOUR + " pad" * len(HARBOUR.split()), title="<script>T</script>"))
    match(write("m/01.jsonl", records(a=HARBOUR.replace("colour", "<b>")))).ok()
    page = (tmp_path / "result/report.html").read_text()
    assert "<script>" not in page and "&lt;script&gt;T" in page
    assert 'the &lt;<mark class="s3">b</mark>&gt; of' in page and 'the <mark class="s3">colour</mark> of' in page
    last = re.search(r'class="long" d=".*M(\d+) 0h(\d+)v1h-\d+z"', page)
    assert int(last[1]) + int(last[2]) == 250


def test_scores_count_matches_that_are_not_listed(match, write, tmp_path):
    write("books/01_harbour.txt", book(f"{HARBOUR} and so forth " * 5))
    match(write("m/01.jsonl", records(a=HARBOUR)), "--max-matches", 2).ok()
    assert results(tmp_path / "result")["m"]["srr"] == 5 * chars(HARBOUR)
    assert len(csv_rows(tmp_path / "result/matches.csv")) == 2 and skipped(tmp_path / "result") == {
        "matches_not_listed": 3
    }


def test_the_division_of_work_changes_nothing(spark, shelf, write, monkeypatch):
    texts = {f"p{number}": f"{HARBOUR[9 * number :]} {ORCHARD}" for number in range(5)}
    folder = {write(f"m/{id}.jsonl", records(**texts)).parent for id in ("01", "02")}.pop()
    whole = match_books(spark, shelf, folder, all_books=True)
    monkeypatch.setattr("ravenry.books.pipeline._LEAST_GROUP_CHARACTERS", 1)
    monkeypatch.setattr("ravenry.runtime.spill.PIECE_ROWS", 7)
    divided = match_books(spark, shelf, folder, all_books=True)
    assert divided.to_arrow() == whole.to_arrow() and divided.summary == whole.summary


def test_dataframes_go_in_and_come_out(spark, shelf):
    frame = spark.createDataFrame(
        [("01", "a", HARBOUR), ("02", "a", None)], "book_id string, prompt_id string, output string"
    )
    result = match_books(spark, shelf, frame)
    assert [tuple(row) for row in result.table("matches").select("char_count", "similarity").collect()] == [
        (chars(HARBOUR), 1)
    ]
    assert result.summary["outputs"]["cdr"] == 0
    with pytest.raises(InputError, match="no column output"):
        match_books(spark, shelf, frame.drop("output"))


@pytest.mark.parametrize("held", [list, pd.DataFrame, pa.Table.from_pylist])
def test_rows_in_memory_keep_their_ids(spark, shelf, held):
    result = match_books(spark, shelf, held([{"id": 41, "book_id": "01", "prompt_id": "a", "output": HARBOUR}]))
    assert result.summary["outputs"]["srr"] == chars(HARBOUR)
    assert [result.to_arrow()[name]["id"].to_pylist() for name in ("outputs", "matches", "passages")] == [["41"]] * 3


def test_ids_reach_the_report_and_the_evidence_and_older_tables_have_none(match, cli, write, tmp_path):
    result = tmp_path / "result"
    match(write("m/01.jsonl", json.dumps({"id": "<req-9>", "prompt_id": "a", "output": HARBOUR}))).ok()
    assert csv_rows(result / "matches.csv")[0]["id"] == "<req-9>"
    assert "&lt;req-9&gt;" in (result / "report.html").read_text()
    assert [item["id"] for item in traced_items("books", result)] == ["<req-9>"]
    for part in result.glob("tables/[mop]*/*.parquet"):
        pq.write_table(pq.read_table(part).drop_columns("id"), part)
    cli("books", "score", "--matches", result, "--out", tmp_path / "scores").ok()
    assert results(tmp_path / "scores") == results(result)
    assert [item["key"] for item in traced_items("books", result)] == ["m/01/a/0/1"]


def test_remote_folders_and_delta(delta_spark, cli, shelf, write, tmp_path):
    remote = f"viewfs://remote/files{tmp_path}"
    write("m/01.jsonl", records(a=HARBOUR))
    flags = "--books", f"{remote}/books", "--outputs", f"{remote}/m", "--format", "delta"
    cli("books", "match", *flags, "--out", tmp_path / "result").ok()
    cli("books", "score", "--matches", tmp_path / "result", "--out", f"{remote}/scores").ok()
    assert results(tmp_path / "scores") == results(tmp_path / "result")
    assert results(tmp_path / "scores")["m"]["srr"] == chars(HARBOUR)


def test_mistakes_are_explained(match, write):
    match(write("m/77.jsonl", records(a="x"))).refused("nothing to match", "77", "01, 02")
    match(write("n/01.txt", "x").parent).refused("holds no outputs")
    match(write("o/01.jsonl", records(a="x")), "--min-length", 1).refused("--min-length")
