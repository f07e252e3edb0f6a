"""Every field of a record counts, in every format. All values here are invented."""

import json

import pandas as pd
import pytest

import ravenry
from tests.privacy.leaks import leaks_in

EMAIL, PHONE, CARD, KEY = "aq77@example.org", 9225550149, 4111111111111111, "bbf188311f3cc0fc281bbab2f03e8391"
CUSTOMERS = [
    {"id": "bo@example.org", "name": "Alma Quill", "email": EMAIL, "phone": PHONE, "card": CARD, "api_key": KEY},
    {"id": "c2", "name": "Cy Drossel", "email": EMAIL, "phone": None, "card": 1, "api_key": None},
]
NOTES = f"She asked us to write to {EMAIL} after the holidays.", None
ANSWER = f"Try {EMAIL}, bo@example.org, (922) 555-0149, 4111 1111 1111 1111 or {KEY}."
WRITERS = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "parquet": lambda frame, path: frame.to_parquet(path),
}


def counts(result):
    return result.to_pandas("found")[["kind", "count"]].values.tolist()


def expected(emails):
    return [["email", emails], ["email", 1], ["phone", 1], ["card", 1], ["key", 1]]


@pytest.fixture
def audit(cli, write, tmp_path):
    def run(*flags):
        cli("privacy", *flags, "--generations", write("answers.txt", ANSWER), "--out", tmp_path / "out").ok()
        return ravenry.open_result(tmp_path / "out")

    return run


@pytest.mark.parametrize("format", WRITERS)
@pytest.mark.parametrize("column", ["note", "text", None])
def test_every_column_counts(audit, tmp_path, format, column):
    frame, path = pd.DataFrame(CUSTOMERS).assign(**{column: NOTES} if column else {}), tmp_path / f"c.{format}"
    WRITERS[format](frame, path)
    assert counts(audit("--corpus", path)) == expected(3 if column else 2)


def test_a_data_frame_of_short_fields(spark):
    assert counts(
        ravenry.audit_privacy(
            spark, pd.DataFrame(CUSTOMERS).drop(columns="phone").assign(phone=[[PHONE], []]), [ANSWER]
        )
    ) == expected(2)


def test_nested_fields_count_and_a_repeated_turn_does_not(audit, write):
    turns = [{"role": "user", "content": NOTES[0], "name": "bo@example.org"}, {"role": "assistant", "content": "Yes."}]
    meta = {
        "phones": [{"home": PHONE}],
        "people": {EMAIL: {"cards": [CARD], "age": 41}},
        "url": f"https://x.test/{KEY}",
    }
    row = {"prompt": NOTES[0], "messages": turns, "meta": meta, "token": KEY}
    assert counts(audit("--corpus", write("c.jsonl", json.dumps(row)))) == [*expected(2)[:-1], ["key", 2]]


def test_a_named_column_is_read_alone(audit, write):
    corpus = write("c.jsonl", json.dumps(CUSTOMERS[0] | {"note": NOTES[0]}))
    assert counts(audit("--corpus", corpus, "--text-column", "note")) == [
        ["email", 1],
        ["email", 0],
        ["phone", 0],
        ["card", 0],
    ]


def test_an_index_gives_the_same_or_refuses(audit, cli, write, tmp_path):
    corpus = write("c.jsonl", json.dumps(CUSTOMERS[0] | {"text": NOTES[0]}))
    cli("index", "--corpus", corpus, "--out", tmp_path / "index").ok()
    digest = audit("--corpus", corpus).details["corpus"]["digest"]
    result = audit("--index", tmp_path / "index")
    assert counts(result) == expected(2) and result.details["corpus"]["digest"] == digest
    assert leaks_in(tmp_path / "out", [EMAIL, "bo@", str(PHONE), KEY]) == set()
    corpus.unlink()
    cli("privacy", "--index", tmp_path / "index", "--out", tmp_path / "o").refused("keeps no short fields", "--corpus")
