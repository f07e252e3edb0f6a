"""The page in a real browser."""

import csv

import pytest
from playwright.sync_api import expect

from tests.explorer.pages import PHONE, overflow, page_of, visit
from tests.explorer.served import ANSWERS, DEEP, DOCUMENTS, EDITED, EXACT, MARKUP, NOTICE, ORIGINAL, PASTED, prose
from tests.report.browser import needs_chromium
from tests.search.rewordings import BAKER_REWORDED

pytestmark = needs_chromium


@pytest.fixture
def page(browser, served):
    with page_of(browser, served) as page:
        yield page


def test_a_pasted_text_leads_to_its_source_by_keyboard_alone(page):
    page.goto("/")
    expect(page.get_by_role("textbox")).to_be_focused()
    page.keyboard.insert_text(PASTED)
    page.keyboard.press("Control+Enter")
    expect(page.locator(".span.exact")).to_have_text(EXACT)
    expect(page.locator(".span.edited")).to_have_text(EDITED)
    expect(page.locator(".span .changed")).to_have_text("altered")
    expect(page.locator(".card h3")).to_have_text(["Document edited", "Document <b>bold</b>"])

    for key in ("Tab", "Tab", "Tab", "Tab", "Enter"):  # Edit, New text, the exact span, the edited one
        page.keyboard.press(key)
    expect(page.locator(".card h3")).to_have_text(["Document edited"])
    expect(page.locator(".card .changed")).to_have_text("original")
    expect(page.locator(".span.edited")).to_be_focused()
    for key in ("Tab", "Tab", "Enter"):  # Show all documents, the document
        page.keyboard.press(key)
    expect(page.locator("h1")).to_have_text("Document edited")
    expect(page.locator(".sheet mark")).to_have_text(ORIGINAL)
    expect(page.locator(".sheet .changed")).to_have_text("original")

    page.go_back()
    expect(page.get_by_role("link", name="Document edited")).to_be_focused()
    page.reload()
    expect(page.locator(".card h3")).to_have_text(["Document edited"])


def test_a_reworded_passage_is_shown_with_what_both_sides_share(page):
    visit(page, "trace", text=BAKER_REWORDED)
    expect(page.locator(".lead")).to_contain_text("None of its 42 words lies in a copy. Reworded passages")
    expect(page.locator(".card .badge")).to_contain_text("Reworded")
    expect(page.locator(".span.reworded .shared", has_text="sixty loaves")).to_be_visible()
    expect(page.locator(".card .reworded .shared", has_text="60 loaves")).to_be_visible()


def test_on_a_phone_a_copy_is_shown_in_the_text_and_back_returns_to_its_card(page):
    page.set_viewport_size(PHONE)
    visit(page, "trace", text=f"{PASTED} {prose(20, 600)}")
    assert len(page.locator(".pasted .sheet").inner_html()) < 2 * len(page.locator(".pasted .sheet").inner_text())
    show = page.get_by_role("button", name="Show in the text").first
    for _ in range(2):
        show.click()
        expect(page.locator(".span.edited")).to_be_in_viewport()
        expect(page.locator(".span.edited")).to_be_focused()
    page.go_back()
    expect(show).to_be_in_viewport()
    expect(show).to_be_focused()


def test_back_returns_to_a_folded_place_even_from_another_page(page):
    visit(page, "trace", text=NOTICE)
    page.get_by_text("Also in 9 other places").click()
    link = page.get_by_role("link", name="Document notice-07")
    link.click()
    expect(page.locator("h1")).to_have_text("Document notice-07")
    page.goto("/files/traced/report.html")
    page.go_back()
    page.get_by_role("button", name="Back").click()
    expect(link).to_be_focused()


def test_only_what_can_succeed_is_offered(page):
    visit(page, "trace", text=" ".join(NOTICE.split()[:3]))
    expect(page.locator(".notice a")).to_have_text(["Show its 45 occurrences in the corpus", "Edit the text"])
    visit(page, "trace", text=prose(21, 12))
    expect(page.locator(".notice a")).to_have_text(["Look for copies of 6 words", "Edit the text"])
    visit(page, "trace", text="🦉 🦉 …")
    expect(page.locator(".notice h2")).to_have_text("This text has no words")
    visit(page, "trace", text="   ")
    assert "some words" in page.get_by_role("textbox").evaluate("box => box.validationMessage")
    visit(page, "search", q="...")
    expect(page.locator(".notice h2")).to_have_text("There is no word to search for")


def test_code_has_a_font_of_its_own(page):
    code = "def total(values):\n    result = sum(values)\n    return result\n"
    verse = "And if the night (she said) should fall;\n    for all of us:\n    return, return!\n"
    for text, family in {code: "monospace", verse: "serif"}.items():
        visit(page, "trace", text=text)
        assert page.locator(".sheet").evaluate("own => getComputedStyle(own).fontFamily").endswith(family)


def test_the_example_is_ready_to_trace(page):
    page.goto("/")
    page.get_by_role("button", name="Try the example").click()
    expect(page.locator(".pasted .sheet")).to_have_text(PASTED)


def test_a_search_is_paged_and_a_long_document_opens_at_the_match(page):
    visit(page, "search")
    page.get_by_role("searchbox").fill(NOTICE)
    page.keyboard.press("Enter")
    expect(page.locator(".lead")).to_contain_text("45 occurrences in 45 documents")
    onward = page.get_by_role("button", name="Next")
    onward.focus()
    for first in ("notice-20", "notice-40"):
        page.keyboard.press("Enter")
        expect(page.locator(".card h3").first).to_have_text(f"Document {first}")
        expect(page.locator(".card h3").first).to_be_in_viewport()
        expect(onward).to_be_focused()
        expect(onward).to_be_in_viewport()
    expect(onward).to_be_disabled()

    page.get_by_role("searchbox").fill(f"{DEEP} unheard")
    page.keyboard.press("Enter")
    page.get_by_role("link", name=DEEP).click()
    page.get_by_role("link", name="Document book.txt").click()
    expect(page.locator(".sheet mark")).to_have_text(DEEP)
    for part in (".sheet mark", "h1", "#later"):
        expect(page.locator(part)).to_be_in_viewport()


def test_a_result_is_filtered_sorted_and_exported_and_an_item_leads_to_its_source(page):
    visit(page, "results")
    page.get_by_role("link", name="traced").click()
    expect(page.get_by_role("row", name="Texts with a near copy")).to_contain_text("66.7%")
    page.get_by_text("Model: all").click()
    page.get_by_label("parrot (3)").check()
    expect(page.locator("#count")).to_have_text("3 of 6 rows")
    page.get_by_text("Filter by figures").click()
    page.get_by_label("Copied from").fill("10")
    page.keyboard.press("Enter")
    expect(page.locator("#count")).to_have_text("2 of 6 rows")
    page.get_by_role("link", name="Longest copy").click()
    expect(page.locator("td[data-title='Longest copy']")).to_have_text(["25", "40"])

    page.reload()
    with page.expect_download() as download:
        page.get_by_role("button", name="Export CSV").click()
    with open(download.value.path(), encoding="utf-8-sig", newline="") as file:
        assert [row["text"] for row in csv.DictReader(file)] == [f"'{ANSWERS['parrot'][1]}", PASTED]

    page.get_by_role("searchbox").fill("ALTERED")
    page.keyboard.press("Enter")
    expect(page.locator("td mark")).to_have_text("altered")
    page.get_by_role("link", name="Open row").click()
    expect(page.locator(".sides h2")).to_have_text(["parrot", "poet"])
    expect(page.locator(".sides mark")).to_have_text([EXACT, EDITED])
    page.get_by_role("link", name="Document edited").click()
    expect(page.locator(".sheet mark")).to_have_text(ORIGINAL)


VIEWS_WITH_MARKUP = [
    ("trace", {"text": PASTED}),
    ("search", {"q": MARKUP}),
    ("document", {"document": "<b>bold</b>"}),
    ("document", {"document": MARKUP}),
    ("results", {}),
    ("result", {"result": "odd"}),
    ("result", {"result": "traced", "table": "alignments", "q": MARKUP}),
    ("item", {"result": "odd", "table": "things", "row": 0}),
    ("item", {"result": "traced", "table": "texts", "row": 0}),
]


def test_markup_stays_text_and_no_view_is_wider_than_a_phone(page):
    page.set_viewport_size(PHONE)
    for view, parameters in VIEWS_WITH_MARKUP:
        visit(page, view, **parameters)
        assert MARKUP in page.locator("main").inner_text(), view
        assert page.locator("main :is(img, script, b)").count() == 0, view
        assert overflow(page) == 0, (view, parameters)
    visit(page, "document", document="<b>bold</b>")
    assert page.locator(".sheet").text_content().rstrip() == DOCUMENTS["<b>bold</b>"]


def test_waiting_and_failure_say_what_to_do(page):
    visit(page, "search")
    held = []
    page.route("**/api/results?", lambda route: held.append(route))
    with page.expect_request("**/api/results?"):
        page.get_by_role("link", name="Results").click()
    expect(page.get_by_role("status")).to_have_text("Reading the results…")
    while not held:
        page.wait_for_timeout(10)
    held[0].abort()
    expect(page.get_by_role("alert")).to_contain_text("Check that ravenry serve is still running")
    page.unroute("**/api/results?")
    page.get_by_role("button", name="Try again").click()
    expect(page.get_by_role("link", name="traced")).to_be_visible()


def test_the_colours_follow_the_system_until_the_reader_chooses(page):
    light, dark = "rgb(246, 247, 249)", "rgb(20, 23, 28)"
    page.emulate_media(color_scheme="dark")
    visit(page, "trace")
    expect(page.locator("body")).to_have_css("background-color", dark)
    page.get_by_label("Colours").select_option("light")
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", light)
