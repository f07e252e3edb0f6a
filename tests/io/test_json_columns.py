"""Arrow's quick way through JSON Lines gives what reading line by line gives, or leaves the block to that."""

from collections import Counter
from unittest.mock import patch

from hypothesis import given, settings
from hypothesis import strategies as st

from ravenry.io import json_records
from ravenry.io.columns import Wanted
from tests.io.reader import read

PLAIN = '{"id": "a", "text": "caf\\u00e9\\n2020-01-01 \\ud83d\\ude42", "meta": {"tags": ["w", "x"]}}'
ODD = [
    *("", "null", '"a string"', "{}", '{"text": "a"}', '{"id": "a", "text": null}', '{"id": "a", "text": 5}'),
    *('{"id": 7, "text": "a"}', '{"id": 1.0, "text": "a"}', '{"id": 99999999999999999999, "text": "a"}'),
    *('{"id": "a", "text": "\\ud83d"}', '{"id": "a", "text": "\\ude42"}', '{"id": "a", "text": "\\u0000"}'),
    *('{"id": "a", "text": "a", "text": "b"}', '{"id": "a", "text": "a", "score": NaN}', '{"id": "a", "TEXT": "a"}'),
    *('{"id": "a", "text": "a", "title": "b"}', '{"id": "a", "text": "a", "meta": {"tags": ["b c d e f g h i"]}}'),
    *('{"id": "a", "text": "a", "note": "b c d"}', '{"id": "a", "text": "a", "note": "b c"}', '{"answer": 4}'),
    *('{"id": "a b c d e f g h", "text": "a"}', '{"id": "a", "text": "a", "note": "\\u4e00\\u4e8c\\u4e09\\u56db"}'),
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
    blocks = read("c.jsonl", data, skipped, Wanted(chat="document", all_text=True))
    found = [(b.texts.to_pylist(), b.ids.to_pylist(), b.rows.tolist(), b.lines.tolist(), b.row_count) for b in blocks]
    return found, [block.meta(range(len(block.rows))) for block in blocks], skipped


def test_plain_lines_go_the_quick_way():
    with patch.object(json_records, "json_line_rows", None):
        found, meta, _ = records(f"{PLAIN}\n" * 2)
    assert found[0][:2] == (["café\n2020-01-01 🙂"] * 2, ["a", "a"]) and meta == [[{"tags": "w, x"}] * 2]


@settings(max_examples=300, derandomize=True)
@given(st.lists(st.sampled_from(ODD), max_size=2))
def test_both_ways_agree(odd):
    data = "\n".join([PLAIN, *odd, PLAIN, PLAIN]) + "\n"
    with patch.object(json_records, "parsed_columns", lambda *_: None):
        expected = records(data)
    assert records(data) == expected
