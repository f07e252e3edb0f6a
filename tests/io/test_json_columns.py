"""Arrow's quick way through JSON Lines gives what reading line by line gives, or leaves the block to that."""

from collections import Counter
from unittest.mock import patch

import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st

from ravenry.io import json_records
from ravenry.io.columns import Columns
from ravenry.io.json_columns import plain_columns
from tests.io.reader import read

PLAIN = '{"id": "a", "text": "caf\\u00e9\\n2020-01-01 \\ud83d\\ude42", "meta": {"tags": [1, "x"]}}'
ODD = [
    *("", "null", '"a string"', "{}", '{"text": "a"}', '{"id": "a", "text": null}', '{"id": "a", "text": 5}'),
    *('{"id": 7, "text": "a"}', '{"id": 1.0, "text": "a"}', '{"id": 99999999999999999999, "text": "a"}'),
    *('{"id": "a", "text": "\\ud83d"}', '{"id": "a", "text": "\\ude42"}', '{"id": "a", "text": "\\u0000"}'),
    *('{"id": "a", "text": "a", "text": "b"}', '{"id": "a", "text": "a", "score": NaN}', '{"id": "a", "TEXT": "a"}'),
    *(
        PLAIN + PLAIN,
        f"{PLAIN}\r",
        f"{PLAIN}\r{PLAIN}",
        '{"id": "a", "text": "a", "meta": {}',
        '{"id": "a", "text": "\t"}',
    ),
]


def records(data):
    skipped = Counter()
    blocks = read("c.jsonl", data, skipped)
    found = [(b.texts.to_pylist(), b.ids.to_pylist(), b.rows.tolist(), b.lines.tolist(), b.row_count) for b in blocks]
    return found, skipped


def test_plain_lines_go_the_quick_way():
    texts, ids = plain_columns(f"{PLAIN}\n".encode() * 2, 2, Columns("text", "id"), pa.string())
    assert (texts.to_pylist(), ids.to_pylist()) == (["café\n2020-01-01 🙂"] * 2, ["a", "a"])


@settings(max_examples=200)
@given(st.lists(st.sampled_from(ODD), max_size=2))
def test_both_ways_agree(odd):
    data = "\n".join([PLAIN, *odd, PLAIN]) + "\n"
    with patch.object(json_records, "plain_columns", lambda *_: None):
        expected = records(data)
    assert records(data) == expected
