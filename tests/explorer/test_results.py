"""Result folders: figures, rows, items and export."""

import csv
import io
import json
import random
from contextlib import ExitStack, closing
from urllib.parse import parse_qsl, urlencode

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import write_deltalake

import ravenry
from ravenry.explorer.results import listing
from ravenry.explorer.results.catalog import Catalog
from ravenry.explorer.results.item import describe_item
from ravenry.explorer.results.keys import find_key
from ravenry.explorer.results.listing import csv_of, page_of
from ravenry.explorer.results.overview import describe_result
from ravenry.explorer.results.selection import Selection
from tests.brute_force import rows, summary
from tests.explorer.served import ANSWERS, EDITED, EXACT, NOTICE, ORIGINAL, prose, write_result

_rng = random.Random(0)
AWKWARD = 'x"; --'
THINGS = [
    {
        "number": number,
        "model": _rng.choice(["a", "b", None]),
        "text": _rng.choice(["Élan vital", "100% sure", "it's_here", "", None]),
        "Text": _rng.choice(["other", "ÉLAN"]),
        "score": _rng.choice([_rng.random(), 0.5, None, float("nan")]),
        AWKWARD: _rng.random() < 0.5,
        "nested": [{"at": number}],
    }
    for number in range(1000)
]


@pytest.fixture
def catalog_of():
    with ExitStack() as stack:
        yield lambda *folders: stack.enter_context(closing(Catalog(list(map(str, folders)))))


def pairs_of(parameters):
    return parse_qsl(urlencode(parameters, doseq=True), keep_blank_values=True)


def scored(row):
    return row["score"] is not None and row["score"] == row["score"]


@pytest.mark.parametrize(
    "parameters, wanted, order",
    [
        ({}, lambda row: True, None),
        ({"q": "élan"}, lambda row: row["text"] == "Élan vital" or row["Text"] == "ÉLAN", None),
        ({"q": "%"}, lambda row: row["text"] == "100% sure", None),
        ({"q": "'s_", "is.model": ""}, lambda row: row["text"] == "it's_here" and row["model"] is None, None),
        ({f"is.{AWKWARD}": "true", "sort": "-number"}, lambda row: row[AWKWARD], lambda row: -row["number"]),
        ({"q": "VITAL  other"}, lambda row: row["text"] == "Élan vital" and row["Text"] == "other", None),
        ({"is.model": ["a", ""]}, lambda row: row["model"] != "b", None),
        ({"min.number": ["900", "5"]}, lambda row: row["number"] >= 900, None),
        ({"min.score": "0.5"}, lambda row: scored(row) and row["score"] >= 0.5, None),
        (
            {"max.score": "0.5", "max.number": "500"},
            lambda r: scored(r) and r["score"] <= 0.5 and r["number"] <= 500,
            None,
        ),
        ({"sort": "-score"}, lambda row: True, lambda row: -row["score"] if scored(row) else 1),
    ],
)
def test_the_pages_and_the_export_of_a_selection_hold_its_rows_in_order(
    parameters, wanted, order, tmp_path, catalog_of, monkeypatch
):
    out = write_result(tmp_path / "[a*]", "unknown", things=THINGS[:301])
    pq.write_table(pa.Table.from_pylist(THINGS[301:]), out / "tables/things/part-00001.parquet", row_group_size=200)
    monkeypatch.setattr(listing, "_READ_BYTES", 5000)
    table, selection = catalog_of(out).table("[a*]", "things"), Selection.of_request(pairs_of(parameters), None)
    expected = [row["number"] for row in sorted(filter(wanted, THINGS), key=order or (lambda row: 0))]
    pages = [page_of(table, selection, skip, 300) for skip in range(0, 1500, 300)]
    listed = [row for page in pages for row in page["rows"]]
    assert [row["row"] for row in listed] == [int(row["cells"][0]) for row in listed] == expected != []
    assert {page["total"] for page in pages} == {len(expected)}
    exported = list(csv.DictReader(io.StringIO("".join(csv_of(table, selection)))))
    assert [json.loads(row["nested"]) for row in exported] == [[{"at": number}] for number in expected]


@pytest.mark.parametrize(
    "search, found",
    [
        ("don't", [0, 1, 2]),
        ("DON\u2019T go", [0, 1, 2]),
        ('"don\'t  go"', [0, 1, 2]),
        ('"go don\'t"', []),
        ("\u201cwell-known caf\u00e9\u201d", [4, 5]),
        ("f(x)[1] a|b \\d", [6]),
        ('5"', [6]),
    ],
)
def test_a_search_finds_words_however_they_were_typed(search, found, tmp_path, catalog_of):
    texts = ["Don't go", "don\u2019t\n\u00a0go", "don t go", "Don told us to go", "well\u2013known cafe\u0301"]
    texts += ["well known caf\u00e9", 'f(x)[1] a|b \\d 5"']
    out = write_result(tmp_path / "r", "unknown", things=[{"text": text} for text in texts])
    assert catalog_of(out).table("r", "things").select(Selection(search), 0, 9).numbers == found


def test_a_key_finds_its_row_in_any_order_and_never_another(tmp_path, catalog_of):
    things = [*THINGS[:40], THINGS[40] | {"text": "\x00 \x1f 🦉"}]
    catalog = catalog_of(write_result(tmp_path / "r", "unknown", things=things))
    keys = [row["key"] for row in page_of(catalog.table("r", "things"), Selection(), 0, 41)["rows"]]
    write_result(tmp_path / "r", "unknown", things=things[:0:-1])
    table = catalog.table("r", "things")
    assert [find_key(table, key) for key in keys[1:]] == [(number, False) for number in range(39, -1, -1)]
    for key in (keys[0], keys[1][:-1], "x" + keys[1][1:]):
        with pytest.raises(ravenry.InputError):
            find_key(table, key)


@pytest.mark.parametrize(
    "prompts, ids, partners",
    [("xyz", [None] * 3, "cba"), (["", "", ""], "123", "cba"), ("xxx", "123", "cba"), ("xxy", [None] * 3, "bca")],
)
def test_texts_stand_beside_those_of_the_same_prompt_or_id(prompts, ids, partners, tmp_path, catalog_of):
    def texts(model, order):
        rows = [{"prompt": prompts[at], "id": ids[at], "text": text} for at, text in zip(order, "abc", strict=True)]
        return [row | {"model": model, "passage": passage} for passage, row in enumerate(rows)]

    out = write_result(tmp_path / "r", "generate", generations=texts("one", (0, 1, 2)) + texts("two", (2, 1, 0)))
    catalog = catalog_of(out)
    sides = [describe_item(catalog, None, "r", "generations", row)["side_by_side"] for row in range(3)]
    assert [other["cells"][-1] for _, other in sides] == list(partners)


def test_a_long_cell_shows_what_was_searched_for(tmp_path, catalog_of):
    out = write_result(tmp_path / "r", "unknown", things=[{"text": f"{prose(1, 200)} Needle {prose(2, 200)}"}])
    (cell,) = page_of(catalog_of(out).table("r", "things"), Selection("needle"), 0, 1)["rows"][0]["cells"]
    assert cell.startswith("…") and " Needle " in cell and cell.endswith("…") and len(cell) <= 202


def test_the_figures_are_those_of_the_summary(served, material):
    result = served.get("result", result="traced").json()
    (copying,) = (figure for figure in result["figures"] if figure["key"] == "copying")
    stored = [entry["copying"]["interval"] for entry in summary(material / "traced")["results"].values()]
    assert result["models"] == ["parrot", "poet"] and [own["interval"] for own in copying["values"]] == stored
    assert [own["text"] for own in copying["values"]] == ["66.7%", "33.3%"]
    assert {own["name"]: own["rows"] for own in result["tables"]} == {
        name: len(rows(material / "traced", name)) for name in ("texts", "alignments", "documents", "pairs")
    }


def test_an_item_stands_beside_the_other_models_and_leads_to_its_sources(served):
    item = served.get("item", result="traced", table="texts", row=0).json()
    text = [column["name"] for column in item["columns"]].index("text")
    assert {side["model"]: side["cells"][text] for side in item["side_by_side"]} == {
        model: answers[0] for model, answers in ANSWERS.items()
    }
    assert [(own["document"], own["found"]["match"]) for own in item["sources"]] == [
        ("edited", ORIGINAL),
        ("<b>bold</b>", EXACT),
    ]
    assert [copy["text"] for copy in item["side_by_side"][0]["copies"]] == [EDITED, EXACT]


def test_an_item_is_found_in_other_results_and_its_sources_are_checked(material, tmp_path, catalog_of):
    def result(model, document):
        source = {"file": str(material / "corpus.jsonl"), "document": document, "line": None, "token_offset": 0}
        passages = [{"model": model, "passage": 0, "prompt": "p", "text": NOTICE}]
        spans = [{"model": model, "passage": 0, "text": NOTICE, "sources": [source]}]
        return write_result(tmp_path / model / "out", "novelty", passages=passages, spans=spans)

    catalog = catalog_of(result("a", "notice-03"), result("b", "edited"), result("c", "gone"))
    index = ravenry.open_index(material / "index")
    items = [describe_item(catalog, index, name, "passages", 0) for name in ("out", "out-2", "out-3")]
    assert [side["model"] for side in items[1]["side_by_side"]] == ["b", "a", "c"]
    found = [
        (own["in_index"], own["found"] and own["found"]["token_offset"]) for item in items for own in item["sources"]
    ]
    assert found == [(True, 9), (True, None), (False, None)]


def test_a_delta_table_shows_its_latest_version(tmp_path, catalog_of):
    out = write_result(tmp_path / "a b", "unknown", other=[{"n": 0}])
    for values in ([1, 2, 3], [4, 5]):
        write_deltalake(out / "tables/things", pa.table({"n": values}), mode="overwrite")
    page = page_of(catalog_of(out).table("a b", "things"), Selection(), 0, 9)
    assert [row["cells"] for row in page["rows"]] == [["4"], ["5"]]


def test_a_result_that_is_replaced_is_read_again(tmp_path, catalog_of):
    catalog = catalog_of(write_result(tmp_path / "r", "unknown", {"m": {"rate": 1}}, things=[{"n": 1}]))
    first_copy = catalog.table("r", "things").rows.path
    write_result(tmp_path / "r", "unknown", {"m": {"rate": 2}}, things=[{"n": 2}])
    assert describe_result(catalog.folder("r"))["figures"][0]["values"][0]["value"] == 2
    assert catalog.table("r", "things").whole_rows([0]) == [{"n": 2}] and not first_copy.exists()


def test_a_damaged_table_and_a_link_out_of_the_folder_are_refused(tmp_path, catalog_of):
    private = write_result(tmp_path / "private", "unknown", things=[{"secret": 1}])
    out = write_result(tmp_path / "r", "unknown", cut=[{"n": 1}], file=[{"n": 1}], whole=[{"n": 1}])
    (out / "tables/cut/part-00000.parquet").write_bytes(b"PAR1")
    (out / "tables/file/more.parquet").symlink_to(private / "tables/things/part-00000.parquet")
    (out / "tables/folder").symlink_to(private / "tables/things")
    (out / "linked.json").symlink_to(private / "run.json")
    catalog = catalog_of(out)
    assert [own["rows"] for own in describe_result(catalog.folder("r"))["tables"]] == [None, None, None, 1]
    for name, cause in {"cut": "Cannot read", "file": "leads out of", "folder": "leads out of"}.items():
        with pytest.raises(ravenry.InputError, match=cause):
            catalog.table("r", name)
    with pytest.raises(ravenry.InputError, match="no such report"):
        catalog.report_file("r/linked.json")


def test_bad_selections_are_refused_before_any_row(served):
    where = {"result": "traced", "table": "texts"}
    for route in ("rows", "rows.csv"):
        served.get(route, **where, model="poet").refused(400, "Unknown parameter 'model'")
        served.get(route, **where, sort="wrods").refused(400, "no column 'wrods'")
        served.get(route, **where, **{"min.words": "many"}).refused(400, "must be a number")
        served.get(route, **where, **{"min.text": "1"}).refused(400, "holds no numbers")
    served.get("item", **where, row=6).refused(404, "6 rows")
    served.get("rows", result="traced", table="../../odd/tables/things").refused(404, "has no table")
