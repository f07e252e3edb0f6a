"""Item lists and warnings, as the reader of a report meets them."""

import pytest

from ravenry.generation.config import GenerateOptions
from ravenry.report.page import _environment
from ravenry.runtime.record import Run
from tests.report.browser import cut_off, exported, needs_chromium, offline_page

pytestmark = needs_chromium

SHELL = '{% extends "page.html" %}{% block finding %}{% endblock %}{% block not_checked %}{% endblock %}'
TEMPLATE = (
    SHELL
    + """{% from "items.html" import item_table %}{% block body %}
{{ item_table(item_list(rows, {"Name": "name", "Text": "text", "Count": "count", "Share": ("share", "percent")},
  "text", whole="tables/texts", order="in their own order")) }}{% endblock %}"""
)
CARDS = (
    SHELL
    + """{% from "items.html" import item_cards %}{% block body %}<a href="#n30">Go</a>
{% call(row, first) item_cards(item_list(rows[:40], {"Name": "name"}, "card", whole="tables/cards", order="by name")) %}
<details id="{{ row.name }}"><summary>{{ row.name }}</summary><p>Inside {{ row.name }}.</p></details>
{% endcall %}{% endblock %}"""
)
AWKWARD = ['<img src=x onerror=alert(1)>, "quoted"\nand a second line', "=1+1", "Crème brûlée", "x" * 2500]


def row(number):
    text = AWKWARD[number] if number < len(AWKWARD) else f"{'even' if number % 2 == 0 else 'odd'} words"
    return {"name": f"n{number}", "text": text, "count": None if number == 5 else number, "share": number / 2000}


def rendered(template, folder):
    run = Run("novelty", GenerateOptions())
    for name in "abcde":
        run.warn(f"Nothing of {name} matches. Check `--tokenizer <word>` and --eos.")
    values = {"run": run.as_json(), "rows": list(map(row, range(1200)))}
    (path := folder / "report.html").write_text(
        _environment("ravenry.report").from_string(template).render(values), "utf-8"
    )
    return path


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    return rendered(TEMPLATE, tmp_path_factory.mktemp("items"))


@pytest.fixture(scope="module")
def tab():
    with offline_page() as page:
        yield page


@pytest.fixture
def page(tab, report):
    tab.emulate_media(media="screen")
    tab.set_viewport_size({"width": 1100, "height": 800})
    tab.goto(report.as_uri())
    return tab


def names(page):
    return page.locator(".items tbody tr:visible td:first-child").all_inner_texts()


def test_a_list_says_what_it_leaves_out(page):
    scope = page.locator(".scope").inner_text()
    assert "This list holds 1,000 of 1,200 texts: in their own order. tables/texts has them all." in scope
    assert "Exported texts end after 2,000 characters" in scope
    assert page.get_by_role("status").inner_text() == "Showing 15 of 1,000 texts."
    page.get_by_role("button", name="Show all").click()
    assert len(names(page)) == 1000


def test_search_ignores_case_and_accents(page):
    page.get_by_role("searchbox").fill("BRULEE creme")
    assert names(page) == ["n2"]
    page.get_by_role("searchbox").fill("absent")
    assert names(page) == [] and "No text in this list matches" in page.get_by_role("status").inner_text()


def test_figures_sort_by_value_and_missing_ones_come_last(page):
    page.get_by_role("button", name="Count").click()
    assert names(page)[:2] == ["n999", "n998"]
    page.get_by_role("button", name="Count").press("Enter")
    assert names(page)[4:11] == ["n4", "n6", "n7", "n8", "n9", "n10", "n11"]
    assert exported(page, page)[-1]["Name"] == "n5"


def test_the_export_has_every_match_in_the_order_shown(page):
    page.get_by_role("searchbox").fill("even")
    page.get_by_role("combobox").select_option(label="Share, highest first")
    rows = exported(page, page)
    assert [own["Name"] for own in rows] == [f"n{number}" for number in range(998, 2, -2)]
    assert rows[0] == {"Name": "n998", "Text": "even words", "Count": "998", "Share": "0.499"}


def test_text_stays_text_on_the_page_and_in_a_spreadsheet(page):
    assert page.locator("img").count() == 0 and AWKWARD[0] in page.locator(".items").inner_text()
    texts = [own["Text"] for own in exported(page, page)[:4]]
    assert texts == [AWKWARD[0], "'=1+1", AWKWARD[2], "x" * 2000 + " [500 more characters]"]


def test_like_warnings_stand_together_with_their_advice_once(page):
    box = page.locator(".warning")
    assert "And 2 more of this kind" in box.inner_text() and "Check" not in box.inner_text()
    box.locator("summary").click()
    assert box.inner_text().count("Check") == 1 and "Nothing of e" in box.inner_text() and "`" not in box.inner_text()
    assert box.locator("code").all_inner_texts() == ["--tokenizer <word>", "--eos"]


def test_a_wide_list_fits_a_phone_and_paper(page, report):
    assert cut_off(page, report) == []


def test_the_check_of_fit_sees_what_is_too_wide(page, tmp_path):
    too_wide = SHELL + '{% block body %}<p style="width: 500px">Wide</p>{% endblock %}'
    (found,) = cut_off(page, rendered(too_wide, tmp_path))
    assert found.startswith("On a phone")


def test_a_link_reaches_an_item_that_is_folded_filtered_and_on_a_later_page(page, tmp_path):
    page.goto(rendered(CARDS, tmp_path).as_uri())
    page.get_by_role("searchbox").fill("n12")
    page.get_by_role("link", name="Go").click()
    assert page.get_by_text("Inside n30.").is_visible()


def test_without_scripts_every_item_is_there(tab, report):
    page = tab.context.browser.new_context(java_script_enabled=False).new_page()
    page.goto(report.as_uri())
    assert page.locator(".items tbody tr:visible").count() == 1000 and not page.get_by_role("searchbox").is_visible()
