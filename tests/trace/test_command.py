"""`ravenry trace`: its inputs, its terminal output and its result folder."""

import csv
import html
import importlib.util
import io
import json
import re

import pytest
import yaml

import ravenry
from tests.books.library import HARBOUR, ORCHARD
from tests.brute_force import rows, summary
from tests.trace.prose import json_lines, prose

RETOLD = HARBOUR.replace("twice", "<b>thrice</b>").replace("slowly ", "")


@pytest.fixture
def corpus(write):
    documents = {"harbour": HARBOUR.replace(". ", ".\n"), "=orchard": ORCHARD, "other": prose(1, 100)}
    return write("corpus.jsonl", json_lines({"id": id, "text": text} for id, text in documents.items()))


@pytest.fixture
def answers(write):
    texts = {"q-1": f"Certainly! {RETOLD}", "q-2": prose(2, 50), "q-3": f"{ORCHARD} {HARBOUR}", "q-4": "No."}
    turns = {
        id: [{"role": "user", "content": "Recite."}, {"role": "assistant", "content": t}] for id, t in texts.items()
    }
    return write("chat.jsonl", json_lines({"id": id, "messages": own} for id, own in turns.items()))


def test_the_tables_the_summary_and_the_csv_files_agree(cli, corpus, answers, tmp_path):
    out = tmp_path / "out"
    done = cli("trace", "--corpus", corpus, "--generations", answers, "--out", out).ok()
    harbour, orchard = len(HARBOUR.split()), len(ORCHARD.split())
    assert [(row["id"], row["document"], row["line"], row["words"]) for row in rows(out, "alignments")] == [
        ("q-1", "harbour", 1, harbour - 2), ("q-3", "harbour", 1, harbour), ("q-3", "=orchard", 2, orchard)
    ]  # fmt: skip
    assert [(row["document"], row["passages"], row["share"]) for row in rows(out, "documents")] == [
        ("harbour", [0, 2], 1), ("=orchard", [2], 1)
    ]  # fmt: skip
    figures = summary(out)["results"]["chat"]
    assert figures["copying"]["interval"] == pytest.approx([0.15, 0.85], abs=1e-4)
    assert (
        figures["copied_words"] == sum(row["copied_words"] for row in rows(out, "texts")) == 2 * harbour + orchard - 2
    )
    assert figures["copied"]["interval"][0] < figures["copied"]["value"] < figures["copied"]["interval"][1]
    with open(out / "alignments.csv", newline="", encoding="utf-8") as file:
        written = list(csv.DictReader(file))
    assert [row["source_text"] for row in written] == [row["source_text"] for row in rows(out, "alignments")]
    assert written[2]["document"] == "'=orchard"
    assert "document harbour" in done.out and ravenry.open_result(out).summary["chat"] == figures


def test_the_report_states_the_finding_and_lists_everything(spark, corpus, answers):
    page = ravenry.run_trace(ravenry.TraceConfig(corpus=[corpus], generations=[answers]), spark).html()
    text = " ".join(html.unescape(re.sub("<[^>]*>", "", page.partition("<body>")[2])).split())
    assert "2 of the 4 texts of chat reproduce wording from 2 documents of the corpus." in text[:300]
    assert "No copy was found in 2 texts, 1 of them too short to hold one." in text
    assert "All 4 texts" in text and all(f'data-csv="{name},' in page for name in ("q-2", "q-4"))
    assert "&lt;b&gt;<ins>thrice</ins>&lt;/b&gt;" in page and "<del>twice</del>" in page and "<del>slowly</del>" in page
    assert "colour of pewter.\nMara" in page
    assert set(re.findall('href="#([^"]*)"', page)) <= set(re.findall('id="([^"]*)"', page))


def test_the_report_says_when_nothing_was_found(spark, corpus):
    page = ravenry.trace_texts(spark, corpus, {"one": [prose(2, 50)], "empty": ["", "?"]}).html()
    assert "No copy was found in the text." in page and "No copy was found in any of the 2 texts of empty." in page


def test_one_text_is_shown_with_its_differences(cli, corpus):
    out = cli("trace", "--corpus", corpus, HARBOUR.replace("twice", "thrice").replace("slowly ", "")).ok().out
    assert f"corpus.jsonl, document harbour, line 1, characters 1 to {len(HARBOUR) - 1}" in out
    assert "woke [-slowly-] under" in out and "boats [-twice-]{+thrice+} before" in out
    assert "No near copy" in cli("trace", "--corpus", corpus, prose(2, 50)).ok().out


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_standard_input_and_json(cli, corpus, monkeypatch, encoding):
    text = f"Voil\u00e0:\r\n\r\n{ORCHARD}"
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode(encoding))))
    (row,) = cli("trace", "--corpus", corpus, "--json", "-").json_lines()
    assert text[row["start"] : row["end"]] == row["text"] == ORCHARD[:-1] == row["source_text"]


def test_an_index_without_its_text_gives_the_same_copies_without_their_spelling(cli, corpus, answers, tmp_path):
    cli("index", "--corpus", corpus, "--no-lookup", "--out", tmp_path / "index").ok()
    indexed = cli("trace", "--index", tmp_path / "index", "--generations", answers, "--json")
    scanned = cli("trace", "--corpus", corpus, "--generations", answers, "--json")
    same = ("passage", "text", "document", "line", "words", "identity")
    one, other = ([[row[name] for name in same] for row in done.json_lines()] for done in (indexed, scanned))
    assert one == other and indexed.json_lines()[0]["source_start"] is None and "keeps no spelling" in indexed.err


def test_odd_results_are_doubted(spark, corpus):
    def warnings(texts):
        return " ".join(ravenry.trace_texts(spark, corpus, texts).warnings)

    assert "too short to count" in warnings(["The harbour woke slowly"])
    assert "has a near copy" in warnings([prose(seed, 30) for seed in range(2, 22)])
    assert "Nearly all" in warnings([" ".join(HARBOUR.split()[start:]) for start in range(20)])


def test_mistakes_are_explained(cli, corpus, answers):
    cli("trace", "--corpus", corpus).refused("Give a text in quotes")
    cli("trace", HARBOUR).refused("--corpus or --index")
    cli("trace", "--corpus", corpus, answers).refused("is a file", "--generations")
    cli("trace", "--corpus", corpus, "--generations", answers, HARBOUR).refused("not both")
    cli("trace", "--corpus", corpus, " ").refused("nothing to trace")


def test_a_joint_audit_traces_in_plain_words_and_holds_thresholds(cli, corpus, answers, write, tmp_path):
    config = {
        "corpus": str(corpus),
        "audits": {"novelty": {"generations": str(answers)}, "trace": None},
        "thresholds": {"novelty.near_copied": {"max": 0.5}, "trace.copying": {"max": 0.5}},
    }
    out = tmp_path / "out"
    done = cli("audit", "--config", write("audit.yaml", yaml.safe_dump(config)), "--out", out)
    assert done.status == 3 and "novelty.near_copied of chat is" in done.err and "not plain" not in done.err
    assert [check["passed"] for check in summary(out)["thresholds"]] == [False, True]
    figures = summary(out)["results"]["chat"]["figures"]
    near, traced = (figures[name]["value"] for name in ("novelty.near_copied", "trace.copied"))
    assert near * 237 == pytest.approx(traced * 238)  # the text of one word is too short to measure
    found = [[copy["document"] for copy in row["near_copies"]] for row in rows(out, "evidence")]
    assert found == [["harbour"], [], ["harbour", "=orchard"], []]
    assert "<del>twice</del>" in (out / "report.html").read_text()


def test_edited_quotations_of_real_novels(cli, reference, tmp_path):
    spec = importlib.util.spec_from_file_location("make_reuse", reference.parent / "tools/make_reuse.py")
    spec.loader.exec_module(tool := importlib.util.module_from_spec(spec))
    tool.make(tmp_path, 7)
    files = "--corpus", tmp_path / "corpus.jsonl", "--generations", tmp_path / "generations.jsonl"
    cli("trace", *files, "--out", tmp_path / "out").ok()
    scores = tool.score(tmp_path, tmp_path / "out")
    assert scores.pop("offsets") == 1 and scores.pop("precision") >= 0.99 and scores.pop("30% edited") >= 0.9
    assert min(scores.values()) >= 0.98, json.dumps(scores)


def test_a_second_recital_is_a_copy_and_one_in_the_reasoning_is_counted_apart(spark, corpus, write):
    said = [("user", f"Recite. {ORCHARD}"), ("assistant", HARBOUR), ("user", "Again."), ("assistant", HARBOUR)]
    said += [
        ("user", "And mine?"),
        ("assistant", ORCHARD),
        ("user", "Sum up."),
        ("assistant", f"<think>{HARBOUR}</think>No."),
    ]
    chat = write("chat.jsonl", json_lines([{"messages": [{"role": role, "content": text} for role, text in said]}]))
    texts = ravenry.trace_texts(spark, corpus, chat).to_pandas("texts")
    copied, whole = texts.groupby("model").copied_words.apply(list).to_dict(), len(HARBOUR.split())
    assert copied == {"chat": [whole, whole, 0, 0], "chat (reasoning)": [0, 0, 0, whole]}
