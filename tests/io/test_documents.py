"""Web pages, e-books, PDF files, notebooks and crawls."""

import gzip
import io
import random
from collections import Counter

import numpy as np
import pytest

from ravenry import InputError
from ravenry.io import files
from ravenry.io.columns import Wanted
from ravenry.io.documents import page_of
from ravenry.io.rewriting import write_keeping
from tests.io.documents import epub, notebook, pdf, response, warc_record, web_page
from tests.io.reader import ids, read, texts

WORDS = ["mill", "river", "Ann’s", "café", "stone", "wheel", "flour", "a", "the", "<of>", "&"]
CHAPTERS = ["\n\n".join(" ".join(random.Random(9 * c + p).choices(WORDS, k=150)) for p in range(9)) for c in range(3)]
BOOK = "\n\n".join(CHAPTERS)
SAVED = {"a.html": web_page(BOOK, ""), "a.epub": epub(CHAPTERS), "a.pdf": pdf(BOOK)}
CRAWL = [
    warc_record("warcinfo", "", b"software: ours\r\n"),
    warc_record("request", "http://a.example/", b"GET / HTTP/1.1\r\n\r\n"),
    response("http://a.example/", web_page("Un café").encode("cp1252"), "text/html; charset=ISO-8859-1"),
    response("http://a.example/logo", b"\x89PNG\r\n", "image/png"),
    response("http://a.example/gone", b"Not found", status="404 Not Found"),
    response("http://b.example/a.txt", b"Plain <words>", "text/plain"),
    response("http://b.example/a.pdf", pdf("A paper"), "application/pdf"),
]


def meta(name, data, **options):
    return read(name, data, **options)[0].meta_of(0)


@pytest.mark.parametrize("name", SAVED)
def test_a_book_has_the_same_words_in_every_format(name):
    data = SAVED[name] if isinstance(SAVED[name], bytes) else SAVED[name].encode()
    (text,) = texts(name, data)
    assert text.split() == BOOK.split() and ids(name, data) == [name]
    assert texts(f"{name}.gz", gzip.compress(data)) == [text]


def test_titles_and_authors_are_carried():
    assert (
        meta("a.epub", SAVED["a.epub"])
        == meta("unnamed", SAVED["a.epub"])
        == {"title": "The Mill", "author": "Ann Orwick"}
    )
    head = '<meta name="Author" content="Ann"><link rel="canonical" href="https://a.example/mill">'
    page = web_page("Of stone.", head=head)
    assert meta("a.html", page) == {"title": "The Mill", "author": "Ann", "url": "https://a.example/mill"}
    assert texts("a.html", page) == ["Of stone.\n\nThe Mill"]


def test_only_blocks_separate_words():
    page = "<h1>One</h1><p><b>T</b>wo<br>three<span class=pagenum>[7]</span></p>"
    page += "<table><td>4<td>5</table><script>x()</script>"
    assert texts("a.html", page)[0].split() == ["One", "Two", "three", "4", "5"]


def test_a_page_is_read_in_the_encoding_that_it_names():
    page = web_page("Un café", "", '<meta charset="iso-8859-1">')
    assert texts("a.html", page.encode("cp1252")) == texts("a.html", page) == ["Un café"]
    with pytest.raises(InputError, match=r"a\.html: invalid UTF-8"):
        texts("a.html", web_page("Un café").encode("cp1252"))


def test_a_pdf_keeps_its_pages_and_loses_their_running_heads():
    lines = [
        f"{word} is the word of this line"
        for word in ["alpha", "beta", "gamma", "delta", "epsilon", "zeta", "kappa", "theta"]
    ]
    data = pdf("\n\n".join(lines), lines_per_page=2, head="THE MILL")
    (text,) = texts("a.pdf", data)
    assert text.split() == ["THE", "MILL", *" ".join(lines).split()]
    assert [page_of(text, text.index(line)) for line in lines[::2]] == [1, 2, 3, 4]
    assert meta("a.pdf", data) == {"pages": "4"}


def test_a_notebook_is_its_cells_and_what_they_printed():
    outputs = [
        {"output_type": "stream", "name": "stdout", "text": ["one\n", "two"]},
        {"output_type": "display_data", "metadata": {}, "data": {"image/png": "iVBOR", "text/plain": ["three"]}},
    ]
    cells = [
        {"cell_type": "markdown", "metadata": {}, "source": ["# Mills\n", "Of stone."]},
        {"cell_type": "code", "metadata": {}, "execution_count": 1, "source": 'print("a")', "outputs": outputs},
    ]
    assert texts("a.ipynb", notebook(*cells)) == ['# Mills\nOf stone.\n\nprint("a")\n\none\ntwo\n\nthree']


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.pdf", pdf(""), "the PDF has no text. Run OCR"),
        ("a.pdf", SAVED["a.pdf"][:300], "cannot be opened"),
        ("a.epub", SAVED["a.epub"][:-99], "not a whole EPUB"),
        ("a.epub", epub(["a"], locked=True), "encrypted"),
        ("a.ipynb", '{"cells": [', "not a whole Jupyter notebook"),
        ("a.ipynb", "[1]", "not a whole Jupyter notebook"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_document_without_readable_text_is_refused_by_name(name, data, cause):
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        texts(name, data)
    skipped = Counter()
    assert texts(name, data, skipped) == [] and skipped == {"damaged_files": 1}


@pytest.mark.parametrize("pack", [b"".join, lambda records: b"".join(map(gzip.compress, records))])
def test_a_crawl_gives_its_pages(pack):
    skipped = Counter()
    (block,) = read("a.warc", pack(CRAWL), skipped)
    assert block.texts.to_pylist() == ["Un café\n\nThe Mill", "Plain <words>", "A paper\n1"]
    assert block.meta_of(0) == {"url": "http://a.example/", "title": "The Mill"}
    assert skipped == {"crawled_files_without_text": 1}


def test_a_crawl_that_is_cut_inside_a_record_is_refused():
    whole = b"".join(CRAWL[:3])
    for kept in range(len(b"".join(CRAWL[:2])) + 1, len(whole) - 4, 3):
        with pytest.raises(InputError, match=r"a\.warc"):
            texts("a.warc", whole[:kept])


def test_a_crawl_is_written_again_without_a_page():
    source, copy, reading = io.BytesIO(b"".join(CRAWL)), io.BytesIO(), files.Reading(Wanted())
    kept = np.array([False, True, True, False])
    write_keeping(source, copy, files.probe("a.warc", source, reading), reading, kept)
    assert copy.getvalue() == b"".join([*CRAWL[:2], CRAWL[3], CRAWL[5]])
