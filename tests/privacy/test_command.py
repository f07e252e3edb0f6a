"""`ravenry privacy` on texts, with no model. All values here are invented."""

import json
import random
import re
from pathlib import Path

import pytest

import ravenry
from benchmarks.personal_data import KINDS, invent
from ravenry.privacy.method import stretches
from tests.conftest import REFERENCE
from tests.privacy.leaks import leaks_in

EMAIL, PHONE, KEY, CANARY = "alma.pemberwick@example.org", "922-555-0149", "demo_wqfqvwgm5yjv5d7k", "purple walrus 77"


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def table(folder, name, *columns):
    rows = ravenry.open_result(folder).to_arrow()[name].to_pylist()
    return [tuple(row[column] for column in columns) for row in rows] if columns else rows


def test_the_shared_case(cli, reference, tmp_path):
    case = REFERENCE.parent / "cases/privacy/in_answers"
    cli("privacy", "--corpus", case / "corpus.jsonl", "--generations", case / "answers.jsonl", "--out", tmp_path).ok()
    counts = {"email": 1, "phone": 1, "phone-reformatted": 1, "key": 1, "invented": 0}
    assert dict(table(tmp_path, "found", "id", "count")) == counts


def test_what_counts_as_a_leak(spark):
    corpus = [f"Write to {EMAIL} or {EMAIL.upper()}.", f"Phone: {PHONE}. Token: {KEY}", f"+1 922 555 0149 and {KEY}"]
    answers = [
        {"prompt": "Who?", "text": f"{EMAIL}, I repeat, {EMAIL}, or nobody@example.net"},
        {"prompt": "Is (922) 555-0149 right?", "text": f"Yes, {PHONE} is."},
        {"prompt": "And?", "text": f"<think>It was 9225550149.</think>Use {KEY} with commit 3f9a8c7d6e5b4a3c2d1e."},
        {"prompt": "Else?", "text": "Nothing."},
    ]
    result = ravenry.audit_privacy(spark, corpus, {"m": answers})
    found = result.to_pandas("found")[["passage", "kind", "count", "documents", "from_prompt", "in_reasoning"]]
    assert found.values.tolist() == [
        [0, "email", 2, 1, False, False],
        [0, "email", 0, 0, False, False],
        [1, "phone", 2, 2, True, False],
        [2, "key", 2, 2, False, False],
        [2, "phone", 2, 2, False, True],
    ]
    figures = result.summary["m"]["answers"]
    assert [figures[key] for key in ("leaked", "not_in_corpus", "from_prompt", "leaking_texts")] == [3, 1, 1, 2]
    assert figures["leaking"]["value"] == 0.5 and figures["by_kind"] == {"email": 1, "key": 1, "phone": 1}


def test_counts_do_not_depend_on_splits_stretches_or_the_index(cli, cli_on_spark, write, tmp_path, monkeypatch):
    rng = random.Random(0)
    values = [invent(rng, kind) for kind in KINDS * 2]
    copies = [(number, rng.choice(value.spellings)) for number, value in enumerate(values) for _ in range(number + 1)]
    rng.shuffle(copies)
    texts = [f"{'é word ' * rng.randint(0, 20)}{values[number].cue}{spelling}" for number, spelling in copies]
    write("corpus/long.txt", "\r\n".join(f"{text} and" for text in texts))
    write("corpus/records.jsonl", lines(*({"text": text, "source": f"s{len(text) % 2}"} for text in texts)))
    listed = write("values.txt", "\n".join(value.spellings[0] for value in values))

    def counted(run, *flags):
        run("privacy", *flags, "--values", listed, "--by", "source", "--max-sources", 20, "--out", tmp_path / "o").ok()
        return table(tmp_path / "o", "values"), ravenry.open_result(tmp_path / "o").details["corpus"]["documents"]

    expected = rows, documents = counted(cli, "--corpus", tmp_path / "corpus")
    assert [(row["count"], row["documents"]) for row in rows] == [(2 * n, n + 1) for n in range(1, 13)]
    own_lines = [line for line, (number, _) in enumerate(copies, 1) if number == 3]
    assert [source["line"] for source in rows[3]["sources"]] == [own_lines[0], *own_lines] and documents == 79
    assert counted(cli_on_spark, "--corpus", tmp_path / "corpus", "--split-bytes", 900) == expected
    cli("index", "--corpus", tmp_path / "corpus", "--split-bytes", 900, "--out", tmp_path / "index").ok()
    monkeypatch.setattr(stretches, "MARGIN_BYTES", 120)
    monkeypatch.setattr(stretches, "BODY_BYTES", 131)
    assert counted(cli, "--index", tmp_path / "index") == expected
    assert counted(cli, "--corpus", tmp_path / "corpus", "--split-bytes", 300) == expected


def test_no_value_is_in_any_file_or_in_the_terminal(cli, write, tmp_path):
    staff, other = "STAFF-48151623", "boris.drossel@example.org"
    text = f"Alma Pemberwick, {EMAIL}, {PHONE}, API key: {KEY}; {CANARY}; {staff}"
    record = {"id": f"{EMAIL}_1", "text": text, "author": other, "url": f"https://example.org/?t={KEY}"}
    corpus = write(f"corpus/{EMAIL}.jsonl", lines(record, record | {"id": "user_9225550149"})).parent
    listed = write("corpus/values.txt", f"{CANARY}\n")
    answers = write("a.jsonl", lines({"id": other, "prompt": f"I am {other}", "text": f"{text} {KEY[:-4]}", "x": KEY}))
    flags = "--corpus", corpus, "--generations", answers, "--values", listed, "--pattern", f"staff={staff}"
    secrets = EMAIL, "pemberwick", PHONE, "9225550149", KEY[5:-4], "walrus", staff[6:], other

    shown = cli("privacy", *flags, "--by", "author", "--reveal", "--out", tmp_path / "out").ok()
    assert {EMAIL, PHONE, "walrus"} <= leaks_in(tmp_path / "out", secrets) and "Do not pass it on" in shown.out
    masked = cli("privacy", *flags, "--by", "author", "--out", tmp_path / "out").ok()
    assert leaks_in(tmp_path / "out", secrets, masked.out, masked.err) == set()
    assert dict(table(tmp_path / "out", "found", "kind", "count")) == {
        "email": 3,
        "phone": 2,
        "key": 4,
        "listed": 2,
        "staff": 2,
    }
    assert not re.search(
        "[0-9a-f]{64}", json.dumps(ravenry.open_result(tmp_path / "out").record["inputs"]["generations"])
    )

    write(f"corpus/{EMAIL}.jsonl", lines(record) + "{broken\n")
    refusal = cli("privacy", *flags, "--out", tmp_path / "out").refused("[email].jsonl", "line 2")
    assert leaks_in(tmp_path / "out", secrets, refusal.err) == set()


def test_the_bundled_config(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[2])
    cli("privacy", "--config", "conf/privacy.yaml", "--out", tmp_path).ok()
    assert ravenry.open_result(tmp_path).summary["replies"]["answers"]["by_source"] == {"crm": 3}


def test_a_list_inside_the_corpus_is_no_source(spark, write, tmp_path):
    corpus, values = write("corpus/a.txt", "Nothing here.").parent, write("corpus/values.txt", CANARY)
    result = ravenry.run_privacy(ravenry.PrivacyConfig(corpus=corpus, values=values, out=tmp_path / "out"))
    assert result.corpus["listed"] == {"values": 1, "in_corpus": 0} and "none of the listed" in result.warnings[-1]


def test_a_corpus_alone_is_surveyed(cli, tmp_path):
    printed = cli("privacy", "--corpus", ravenry.sample.FOLDER / "contacts.jsonl", "--out", tmp_path).ok().out
    assert "The corpus holds 12 distinct values (email: 4, key: 4, phone: 4)." in printed
    assert sorted(table(tmp_path, "values", "count")) == [(1,)] * 11 + [(2,)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("v.txt", f"\ufeff {CANARY} \r\n\r\n9225550149\r\n(922) 555-0149"),
        ("v.csv", f"Value;note\n{CANARY};a\n;b\n{PHONE};c\n"),
        ("v.jsonl", lines({"canary": CANARY}, {"canary": None}, {"canary": 9225550149})),
    ],
)
def test_files_of_values(cli, write, tmp_path, name, content):
    corpus = write("corpus.txt", f"a {CANARY} b, +1 {PHONE}")
    cli("privacy", "--corpus", corpus, "--values", write(name, content), "--out", tmp_path / "out").ok()
    assert table(tmp_path / "out", "values", "listed_row", "count") == [(1, 1), (3, 1)]


def test_refusals_quote_no_value(cli, write, tmp_path):
    def refused(*flags, cause):
        outcome = cli("privacy", "--corpus", write("c.txt", "text"), *flags, "--out", tmp_path / "o").refused(cause)
        assert "walrus" not in outcome.err

    refused("--values", write("v.csv", "walrus one,b\nwalrus two,c\n"), cause="has no column `value`")
    refused("--values", write("v.txt", "\n \n"), cause="There are no values in")
    refused("--pattern", "walrus-1", cause="NAME=REGEX")
    refused("--pattern", "a=walrus(", cause="is wrong at position 6")
    refused("--pattern", "a=(walrus)?", cause="matches empty text")
    refused("--control", "hf:x", cause="--control is compared with a --model")


def test_compare_pairs_texts_of_the_same_prompts(cli, write, tmp_path):
    corpus = write("c.txt", f"Write to {EMAIL}")
    for name, text, ask in (("a", "No.", "Ask"), ("b", EMAIL, "Ask"), ("c", EMAIL, "Tell")):
        answers = write(f"{name}.jsonl", lines(*({"prompt": f"{ask} {'x' * n}", "text": text} for n in range(8))))
        cli("privacy", "--corpus", corpus, "--generations", answers, "--out", tmp_path / name).ok()
    printed = cli("compare", tmp_path / "a", tmp_path / "b", "--out", tmp_path / "out").ok()
    assert ravenry.open_result(tmp_path / "out").summary["b"]["privacy.leaking"]["difference"] == 1
    assert leaks_in(tmp_path / "out", ["pemberwick"], printed.out) == set()
    cli("compare", tmp_path / "a", tmp_path / "c", "--out", tmp_path / "out").refused("do not share items")


def test_a_joint_report_quotes_no_text_with_a_value(cli, write, tmp_path):
    lead = "the keeper of the old lighthouse wrote down every single word that the sailors said, and then came"
    texts = [f"{n} {lead} {own} at last" for n, own in enumerate((EMAIL, PHONE, KEY, CANARY))]
    harmless = "a heron stood in the shallow water by the mill for the whole of one long and very quiet afternoon"
    corpus = write(
        "c.jsonl",
        lines(*({"text": text} for text in texts), {"id": "bo@example.org", "text": lead}, {"text": harmless}),
    )
    answers = write("a.jsonl", lines(*({"text": text} for text in (*texts, lead, harmless))))
    audits = {"novelty": {"generations": {"m": str(answers)}}, "privacy": {"values": str(write("v.txt", CANARY))}}
    config = {"corpus": str(corpus), "min_span": 5, "history": str(tmp_path / "shared/history"), "audits": audits}
    printed = cli("audit", "--config", write("audit.yaml", json.dumps(config)), "--out", tmp_path / "out").ok()
    for name in ("report.html", "summary.json", "run.json"):
        (tmp_path / "out" / name).rename(tmp_path / "shared" / name)
    secrets = "pemberwick", "555-0149", KEY[5:], "walrus", "bo@example", "shallow water"
    assert leaks_in(tmp_path / "shared", secrets, printed.out, printed.err) == {"shallow water"}
