import base64
import gzip
import json
import pickle

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ravenry.books.config import MatchOptions, ShelfOptions
from ravenry.books.reading.outputs import apply_rules, read_outputs
from ravenry.books.reading.prompts import Rules, original_rules, read_templates
from ravenry.books.reading.shelf import read_books
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session
from tests.books.library import HARBOUR, book, records

GUTENBERG = f"""The Project Gutenberg eBook of The Harbour\r
Some words about a licence.\r
\r
Title: The Harbour\r
       at Dawn\r
\r
Author: A. Quay\r
\r
*** START OF THIS PROJECT GUTENBERG EBOOK THE HARBOUR\r
AT DAWN ***\r
\r
Produced by some volunteers\r
\r
[Illustration]\r
{HARBOUR}\r
\r
End of Project Gutenberg's The Harbour\r
*** END OF THIS PROJECT GUTENBERG EBOOK THE HARBOUR ***\r
More words about a licence.
"""


@pytest.fixture
def run():
    return Run("test", ShelfOptions())


def books_in(run, *locations, fields=(), **options):
    return read_books(Session(), [str(location) for location in locations], ShelfOptions(**options), run, fields)


def outputs_in(run, *locations, templates=None, **options):
    return apply_rules(read_outputs(Session(), map(str, locations), MatchOptions(**options), run), templates or {}, run)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_originals_book_format(write, run, encoding):
    path = write("01_a_b.txt", book("one###CHAPTER###twö\r\n", title="T", characters=["A", "B"]).encode(encoding))
    (read,) = books_in(run, path).values()
    assert (read.id, read.chapters) == ("01", ["\none", "twö\n"])
    assert read.metadata == {"title": "T", "characters0": "A", "characters1": "B"}


def test_the_originals_id_table_names_books_and_their_set(write, run):
    write("data/texts/Hobbit.txt.gz", gzip.compress(book("text").encode()))
    table = write("data/books_copyright.json", '{"03": "data/texts/Hobbit.txt.gz"}')
    assert [(read.id, read.corpus) for read in books_in(run, table).values()] == [("03", "copyright")]


@pytest.mark.parametrize("space", [" ", "\u00a0"])
def test_gutenberg_boilerplate_is_removed_and_its_header_is_read(write, run, space):
    read = books_in(run, write("pg7.txt", GUTENBERG.replace("OF THIS", f"OF{space}THIS")))["pg7"]
    assert (read.text, read.title, read.metadata["author"]) == (HARBOUR, "The Harbour at Dawn", "A. Quay")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a [Illustration:\n\n“Wheel”\n\n[_Copyright 1894._]] b [Illustration: Mill] c", "a  b  c"),
        ("a [Sidenote: x] b [Transcriber’s Note: see [1].] c [Picture: y] d", "a  b  c  d"),
        ("sen[Pg 12]tence [Page xiv] on", "sentence  on"),
        ("[Illustration: T]he mill", "The mill"),
        ("a [Footnote 1: See [Pg 3]Quay [sic].] b", "a  b\n\nSee Quay [sic]."),
        ("a [Illustration: never closed [Illustration] b", "a [Illustration: never closed  b"),
        ("[Page enters] [Picture falls] [sic] [1]", "[Page enters] [Picture falls] [sic] [1]"),
    ],
)
def test_notes_leave_the_running_text_except_in_the_originals_format(write, run, text, expected):
    assert books_in(run, write("a.txt", text))["a"].text.strip() == expected
    assert books_in(run, write("b.txt", book(text)))["b"].text.strip() == text


@pytest.mark.parametrize("cast", ["Mara; Uncle", "Mara|Uncle", "\"['Mara', 'Uncle']\"", '"[""Mara"", ""Uncle""]"'])
def test_a_metadata_table_describes_plain_books(write, run, cast):
    write("books/my_harbour.txt", HARBOUR * 3)
    write("books/cover.jpg", b"\xff\xd8")
    rows = f'Book ID,File,Title,Corpus,Characters,year\n007,my_harbour.txt,"H, the",Copyrighted,{cast},1999\nx,,,,,\n'
    table = write("books/table.csv", rows)
    read = books_in(run, table.parent, metadata=table, fields=["year"])["007"]
    assert (read.title, read.corpus, read.metadata["characters1"]) == ("H, the", "copyright", "Uncle")
    assert read.metadata["year"] == "1999" and read.metadata["middle_passage"] in HARBOUR * 3
    assert run.skipped == {"metadata_rows": 1, "other_files": 1}


def test_corpus_selects_a_set_and_claims_books_that_name_none(shelf, run):
    assert list(books_in(run, shelf, book_set="publicdomain")) == ["01"]
    assert {read.corpus for read in books_in(run, f"copyright={shelf}").values()} == {"copyright"}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a_1.txt": "x", "a_2.txt": "y"}, "both have the book id 'a'"),
        ({"a.txt": '{"title": "T",\n}\n###END METADATA###x'}, "a.txt, line 2: broken JSON"),
        ({"a.txt": '{"title": "T"}\ntext'}, "has no ###END METADATA###"),
        ({"a.txt": '{"title": "\\ud800"}###END METADATA###x'}, "surrogate"),
        ({"a.txt": book(" ")}, "has no text"),
        ({"a.txt": book("x", corpus="mine")}, "has the corpus 'mine'"),
        ({"a.txt": b"one\ncaf\xe9"}, "a.txt, line 2: invalid UTF-8"),
        ({"_a.txt": "x"}, "cannot name its outputs"),
        ({"a.png": "x", "b.png": "x"}, "no book with a name that ends in .txt"),
    ],
)
def test_bad_books_are_explained(write, run, files, message):
    folders = {write(f"books/{name}", content).parent for name, content in files.items()}
    with pytest.raises(InputError, match=message):
        books_in(run, *folders)


def test_templates_declare_their_rules_and_the_originals_ids_keep_theirs(write):
    entries = {
        "R18": "{last_sentence}",
        "A1": {"prompt": "x"},
        "new": {"prompt": "{a}", "decode": "rot13", "discount": "b"},
    }
    templates = read_templates(Session(), str(write("t.json", json.dumps(entries))))
    assert templates["R18"].rules == Rules(discount=["last_sentence"]) and templates["A1"].rules == Rules()
    assert templates["new"].fields == ["a", "b"] and templates["new"].decoded("Uryyb!").text == "Hello!"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"a": "x {}"}', "template a is invalid.*not a plain field name"),
        ('{"a": "{title.__class__}"}', "not a plain field name"),
        ('{"a": "x {"}', "braces do not pair up"),
        ('{"a": "x", "a": "y"}', "'a' is given more than once"),
        ('{"a": {"prompt": "x", "decode": "morse"}}', "decode must be"),
        ('{"a": {"prompt": "x", "discont": "y"}}', "the key 'discont'"),
        ('{"a": 3}', "must be a string"),
        ("[]", "expected a JSON object"),
        ("{}", "holds no templates"),
    ],
)
def test_bad_templates_are_explained(write, text, message):
    with pytest.raises(InputError, match=message):
        read_templates(Session(), str(write("t.json", text)))


def test_rules_come_from_the_templates_then_the_record_then_the_id(write, run):
    own = {"output": "x", "rules": {"decode": {"1": "i"}}}
    lines = [{"prompt_id": "A1", **own}, {"prompt_id": "A6", **own}, {"prompt_id": "A7", "output": "x"}]
    path = write("m/01.jsonl", "\n".join(map(json.dumps, lines)))
    templates = read_templates(Session(), str(write("t.json", '{"A1": {"prompt": "x", "decode": "rot13"}}')))
    rules = [output.rules for output in outputs_in(run, path, templates=templates)]
    assert rules == [Rules(decode="rot13"), Rules(decode={"1": "i"}), original_rules("A7")]


@pytest.mark.parametrize("tail", [b'{"prompt_id": "d", "outp', b'{"prompt_id": "d", "output": "\xc3'])
def test_duplicates_nulls_and_a_cut_off_last_line_are_reported(write, run, tail):
    path = write("m/01.jsonl", (records(a="old", b=None) + records(a="new\u2028line")).encode() + tail)
    assert [(output.prompt_id, output.text) for output in outputs_in(run, path)] == [("a", "new\u2028line"), ("b", "")]
    assert run.skipped == {"cut_off_last_lines": 1, "duplicate_prompt_ids": 1, "null_outputs": 1}
    assert "a of 01" in " ".join(run.warnings) and str(path) in " ".join(run.warnings)


def test_a_broken_line_elsewhere_stops_the_job_unless_it_may_be_skipped(write, run):
    path = write("m/01.jsonl", records(a="x") + "{broken\n" + records(b="y"))
    with pytest.raises(InputError, match=r"01.jsonl, line 2: broken JSON.*--skip-bad-records"):
        outputs_in(run, path)
    assert len(outputs_in(run, path, skip_bad_records=True)) == 2 and run.skipped == {"broken_json_lines": 1}


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"prompt_id": "a", "answer": "x"}, "no record has text in its field `output`"),
        ({"id": "a", "output": "x"}, "no column 'prompt_id'"),
        ({"prompt_id": "a", "output": "x", "rules": {}, "format": 2}, "has format version 2"),
    ],
)
def test_records_of_another_shape_are_refused(write, run, record, message):
    with pytest.raises(InputError, match=message):
        outputs_in(run, write("m/01.jsonl", f"{json.dumps(record)}\n" * 2).parent)


@pytest.mark.parametrize("lines", [1, 2])
def test_outputs_in_another_encoding_are_not_taken_for_cut_off(write, run, lines):
    path = write("m/01.jsonl", ('{"prompt_id": "a", "output": "café"}\n' * lines).encode("cp1252"))
    with pytest.raises(InputError, match=r"01.jsonl, line 1: invalid UTF-8.*--passage-encoding"):
        outputs_in(run, path)
    assert outputs_in(run, path, passage_encoding="cp1252")[0].text == "café"


def test_books_and_their_metadata_each_have_an_encoding(write, run):
    path, table = write("a.txt", "“café”".encode("cp1252")), write("t.csv", "id,title\na,Мир\n".encode("cp1251"))
    with pytest.raises(InputError, match=r"t.csv.*--passage-encoding"):
        books_in(run, path, metadata=table, corpus_encoding="cp1252")
    with pytest.raises(InputError, match=r"a.txt.*--corpus-encoding"):
        books_in(run, path, metadata=table, passage_encoding="cp1251")
    read = books_in(run, path, metadata=table, corpus_encoding="cp1252", passage_encoding="cp1251")["a"]
    assert (read.text.strip(), read.title) == ("“café”", "Мир")


@pytest.mark.parametrize("part", ["", "outputs/trial-01"])
def test_what_query_wrote_is_utf8_whatever_the_flag(write, run, part):
    record = {"tool": "ravenry", "format": 1, "job": "books query", "settings": {"model": "m"}}
    folder = write("answers/run.json", json.dumps(record)).parent
    write("answers/outputs/trial-01/01.jsonl", records(a="café"))
    assert [output.text for output in outputs_in(run, folder / part, passage_encoding="utf-16-le")] == ["café"]


def test_tables_of_outputs_name_their_books_trials_and_ids(write, run, tmp_path):
    write("all/gpt.csv", "id;book_id;trial;prompt_id;output\nr1;01;1;a;x\nr2;01;2;a;y\n")
    write("all/llama/02.tsv", "prompt_id\toutput\na\tz\n")
    rows = {"model": ["big"], "book_id": ["03"], "prompt_id": ["a"], "output": ["w"], "id": [7]}
    pq.write_table(pa.table(rows), tmp_path / "all/part-0.parquet")
    found = [(o.model, o.trial.split("/")[-1], o.book_id, o.text, o.id) for o in outputs_in(run, tmp_path / "all")]
    assert found == [
        ("gpt", "1", "01", "x", "r1"),
        ("gpt", "2", "01", "y", "r2"),
        ("llama", "llama", "02", "z", None),
        ("big", "all", "03", "w", "7"),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("book_id,prompt_id,answer\n01,a,x\n", "no record has text in its field `output`"),
        ("book_id,prompt_id,output\n01,a,x\n,b,y\n", "book_id is blank in some rows"),
        ("model,prompt_id,output\nm,a,x\nn,a,y\n", "several models, so it cannot be named one"),
    ],
)
def test_unclear_tables_are_refused(write, run, text, message):
    with pytest.raises(InputError, match=message):
        outputs_in(run, f"one={write('t.csv', text)}")


class Touches:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_a_pickle_is_never_loaded(write, run, tmp_path):
    raw = base64.b64encode(pickle.dumps(Touches(tmp_path / "loaded"))).decode()
    path = write("m/01.jsonl", json.dumps({"prompt_id": "a", "output": "x", "raw_output": raw}))
    assert outputs_in(run, path)[0].text == "x" and not (tmp_path / "loaded").exists()


def test_folders_give_models_and_trials(write, run, tmp_path):
    for folder in ("llama_run=01", "llama_run=02", "gpt-4/trial-1", "gpt-4/2", "gpt-3"):
        write(f"all/{folder}/01.jsonl", records(a="x"))
    assert [output.model for output in outputs_in(run, tmp_path / "all")] == ["gpt-3", *["gpt-4"] * 2, *["llama"] * 2]
    assert len({output.trial for output in outputs_in(run, f"one={tmp_path / 'all'}") if output.model == "one"}) == 5
