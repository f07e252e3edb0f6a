"""The report in a real browser, and as Chromium prints it."""

import json
import re

import pypdfium2
import pytest

import ravenry
from tests.report.browser import cut_off, needs_chromium, offline_page
from tests.trace.prose import prose

pytestmark = needs_chromium
CODE = "def total(prices, rate):\n" + "".join(f"    part_{n} = prices[{n}] * rate + fee_{n}\n" for n in range(8))
VERSE = "\n".join(prose(seed, 5) for seed in range(500, 508))


def wrapped(text):
    return re.sub(r"(.{60,}?) ", "\\1\n", text)


@pytest.fixture(scope="module")
def report(spark, tmp_path_factory):
    """76 answers about 20 books, of which two have one name. Another model copies code and verse."""
    folder = tmp_path_factory.mktemp("counsel")
    books = [[prose(10 * book + part, 200) for part in range(4)] for book in range(20)]
    files = {f"{shelf}/text.txt": wrapped(" ".join(books[at])) for at, shelf in enumerate("ab")}
    records = [
        {"title": f"Book {at} </style>", "author": f"Writer {at}", "owner": f"House {at}", "text": " ".join(parts)}
        for at, parts in enumerate(books)
    ]
    files |= {"books.jsonl": "\n".join(map(json.dumps, records[2:])), "total.txt": CODE, "song.txt": VERSE}
    for name, text in files.items():
        (folder / "corpus" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "corpus" / name).write_text(text)
    answers = {"chat": [books[number % 20][number // 20] for number in range(76)], "other": [CODE, VERSE]}
    ravenry.trace_texts(spark, folder / "corpus", answers, reworded=False).write(folder / "out")
    return folder / "out/report.html"


@pytest.fixture(scope="module")
def browser_page():
    with offline_page() as page:
        yield page


@pytest.fixture
def page(browser_page, report):
    browser_page.emulate_media(media="null", color_scheme="light")
    browser_page.set_viewport_size({"width": 1200, "height": 800})
    browser_page.goto("about:blank")
    browser_page.goto(report.as_uri())
    return browser_page


def printed(page, **options):
    pages = pypdfium2.PdfDocument(page.pdf(**options))
    return [" ".join(one.get_textpage().get_text_range().split()) for one in pages]


def test_the_short_form_goes_by_work_and_each_page_can_be_read_alone(page, report):
    pages = printed(page, format="Letter")
    digest = json.loads(report.with_name("summary.json").read_text())["corpus"]["digest"]
    assert len(pages) <= 15
    assert pages[0].index("76 of the 76 texts of chat reproduce") < pages[0].index("Not checked")
    for number, text in enumerate(pages, 1):
        assert digest in text and f"Page {number} of {len(pages)}" in text and "Passages reproduced from" in text
        if "An exact copy" in text:
            assert text.index("In ") < text.index("An exact copy") and re.search("of (chat|other)", text)
    whole = " ".join(pages)
    assert "Book 19 </style> By Writer 19. Owner: House 19." in whole
    assert "74.7% recovered by chat: 600 of its 803 words, in 3 texts: Text 20, Text 40, Text 60." in whole
    assert "In a/text.txt" in whole and "In b/text.txt" in whole
    assert whole.count("An exact copy of 200 words") == 40


def test_tables_and_passages_have_their_headings_on_later_pages(page):
    page.get_by_label("Print every list and passage").check()
    pages = printed(page, format="A4", page_ranges="10-26")
    of_texts = [text for text in pages if re.search(r"Text \d+ 200 200 100\.0%", text)]
    assert len(of_texts) > 1
    for text in of_texts:
        assert "Texts of chat" in text and "Words copied" in text and "Its source" in text
    after = pages[next(at for at, text in enumerate(pages) if "Passages side by side" in text) + 1 :]
    assert after and all(re.search(r"Text \d+ of chat, characters", text) and "The source:" in text for text in after)


def test_prose_flows_and_code_and_verse_keep_their_lines(page):
    source = page.locator("#text-1-1 .text").last
    assert "\n" not in source.text_content() and len(source.text_content()) > 600
    code, verse = (page.locator(f"#text-2-{number} .text").last for number in (1, 2))
    assert [text.text_content().strip().count("\n") for text in (code, verse)] == [8, 7]
    fonts = [text.evaluate("(text) => getComputedStyle(text).fontFamily") for text in (code, verse)]
    assert ["monospace" in font for font in fonts] == [True, False]


def test_back_returns_to_the_link(page):
    link = page.locator("#texts a").nth(12)
    link.scroll_into_view_if_needed()
    before = page.evaluate("scrollY")
    link.click()
    page.wait_for_function("(before) => scrollY > before + 1000", arg=before)
    page.go_back()
    page.wait_for_function("(before) => scrollY === before", arg=before, timeout=5000)


def test_it_is_dark_only_on_a_dark_screen_and_fits_a_small_phone(page, report):
    colours = []
    for media in ("screen", "print"):
        page.emulate_media(media=media, color_scheme="dark")
        colours.append(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert colours == ["rgb(20, 20, 20)", "rgb(255, 255, 255)"]
    assert cut_off(page, report) == []
