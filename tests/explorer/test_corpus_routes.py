"""Tracing, searching and reading documents over HTTP."""

from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

import ravenry
from tests.explorer.served import BOOK, DEEP, DOCUMENTS, EDITED, EXACT, NOTICE, PASTED, prose


@pytest.fixture(scope="module")
def index(material):
    return ravenry.open_index(material / "index")


def test_clients_at_once_get_the_librarys_alignments_and_no_spark_starts(served, index):
    texts = [PASTED, NOTICE, DEEP, prose(99, 40)] * 16
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda text: served.trace(text=text).json(), texts))
    assert [answer["alignments"] for answer in answers] == [index.trace(text) for text in texts]
    assert [PASTED[own["start"] : own["end"]] for own in answers[0]["alignments"]] == [EDITED, EXACT]
    assert (len(answers[1]["alignments"]), answers[1]["documents"], answers[1]["copied_words"]) == (10, 45, 25)
    assert psutil.Process(served.process.pid).children() == []


def test_a_phrase_is_counted_and_its_pages_hold_each_occurrence_once(served):
    assert served.get("count", q=NOTICE.upper()).json() == {"query": NOTICE.upper(), "count": 45, "documents": 45}
    pages = [served.get("find", q=NOTICE, skip=skip, limit=20).json()["occurrences"] for skip in (0, 20, 40, 60)]
    found = [own for page in pages for own in page]
    assert [own["document"] for own in found] == [name for name in DOCUMENTS if name.startswith("notice")]
    assert all("".join(own["pieces"]).rstrip() == DOCUMENTS[own["document"]] for own in found)


def test_a_document_opens_at_its_match_by_characters_or_by_tokens(served):
    (place,) = served.get("find", q=DEEP).json()["occurrences"]
    for keys in (("start", "end"), ("token_offset", "length")):
        read = served.get("document", document="book.txt", **{key: place[key] for key in keys}).json()
        assert (read["match"], read["skip"], read["tokens"]) == (DEEP, 8500, 12_025)
        assert read["before"] + DEEP + read["after"] in BOOK
    start = DOCUMENTS["<b>bold</b>"].index(EXACT)
    read = served.get("document", document="<b>bold</b>", start=start, end=start + len(EXACT)).json()
    assert read["match"] == EXACT and read["before"] + EXACT + read["after"].rstrip() == DOCUMENTS["<b>bold</b>"]


def test_the_pages_of_a_long_document_leave_nothing_out(index):
    pages = [index.read({"document": "book.txt"}, skip, 5000)["before"] for skip in (0, 5000, 10_000)]
    starts = [BOOK.index(page) for page in pages]
    ends = [start + len(page) for start, page in zip(starts, pages, strict=True)]
    assert starts[0] == 0 and starts[1] <= ends[0] and starts[2] <= ends[1] and ends[2] == len(BOOK)


def test_a_place_is_marked_only_where_its_words_stand(index):
    for hint in ({"token_offset": 9000}, {"token_offset": 17}, {"token_offset": 10**9}, {"start": 3}, {}):
        found = index.locate({"document": "book.txt"} | hint, DEEP)
        assert BOOK[found["start"] : found["end"]] == DEEP
    assert index.locate({"document": "book.txt", "token_offset": 9000}, NOTICE) is None


def test_bad_questions_are_refused_with_their_cause(served):
    served.get("count").refused(400, "q: Field required")
    served.get("count", q="?!").refused(400, "has no tokens")
    served.get("find", q="a", skip=-1).refused(400, "skip")
    served.get("document", document="none").refused(400, "no document 'none'")
    served.get("document", document="edited", skip=71).refused(400, "71 tokens")
    served.trace(text="a " * 50_001).refused(400, "text", "100000")
    served.trace(text="half an emoji \ud83e").refused(400, "text")
    served.trace(text="a", min_word=5).refused(400, "min_word")
    served.request("/api/trace", {"Content-Type": "application/json"}, "{").refused(400, "JSON object")
    assert served.trace(text="").json()["alignments"] == []
