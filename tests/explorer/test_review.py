"""From a result to a decision in a real browser, while commands replace the results that are open."""

import csv
import shutil

import pytest
from playwright.sync_api import expect

import ravenry
from tests.brute_force import snapshot
from tests.contamination.material import BAKER, FERRY, ORCHARD, PROSE, lines
from tests.explorer.pages import PHONE, overflow, page_of, visit
from tests.explorer.served import prose, serving
from tests.report.browser import needs_chromium
from tests.search.rewordings import BAKER_REWORDED, FERRY_LOOSELY

pytestmark = needs_chromium

WELL = (
    "Two brothers dig a well behind their cottage, and each of them lifts nine buckets of clay in an hour. After a "
    "week of such work they strike a bed of gravel, and by evening the water stands at their knees. Was the well that "
    "their grandfather left them on the hill a deep one or a dry one?"
)
EDITED_WELL = " ".join("changed" if at % 15 == 12 else word for at, word in enumerate(WELL.split()))
CORPUS = {
    "bakery": BAKER_REWORDED,
    "river": FERRY_LOOSELY,
    "pears": ORCHARD,
    "well": EDITED_WELL,
    "mirror": EDITED_WELL,
}
ITEMS = [
    {"question": BAKER, "choices": ["18", "30"], "answer": "18"},
    {"question": FERRY, "choices": ["74", "126"], "answer": "74"},
    {"question": ORCHARD, "choices": ["110", "126"], "answer": "110"},
    {"question": WELL, "choices": ["deep", "dry"], "answer": "dry"},
    {
        "question": "How many candles does a chandler dip if each one takes him all morning?",
        "choices": ["one", "two"],
        "answer": "two",
    },
]
ANSWERS = {"bread": BAKER, "trees": ORCHARD, "own": prose(32, 30)}


def check(folder, **settings):
    inputs = {"index": folder / "index", "benchmark": folder / "quiz.jsonl", "scores": folder / "scores.csv"}
    return ravenry.run_contamination(ravenry.ContaminationConfig(**inputs, out=folder / "leaks", **settings))


def trace(folder, out, models, **settings):
    """Each model has its answers by their ids."""
    for model, answers in models.items():
        (folder / f"{model}.jsonl").write_text(lines({"id": id, "text": text} for id, text in answers.items()))
    generations = [folder / f"{model}.jsonl" for model in models]
    config = ravenry.TraceConfig(index=folder / "index", generations=generations, out=folder / out, **settings)
    return ravenry.run_trace(config)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("review")
    documents = ({"id": id, "text": f"{PROSE}\n\n{text}\n\n{PROSE}"} for id, text in CORPUS.items())
    (folder / "corpus.jsonl").write_text(lines(documents))
    (folder / "quiz.jsonl").write_text(lines(ITEMS))
    (folder / "scores.csv").write_text("item,right\n0,1\n1,0\n2,1\n3,1\n4,0\n")
    ravenry.run_index(ravenry.IndexConfig(corpus=folder / "corpus.jsonl", out=folder / "index"))
    check(folder)
    trace(folder, "traced", {"old": ANSWERS, "new": {"own": prose(33, 30), "bread": prose(34, 30), "trees": "No."}})
    trace(folder, "nightly", {"tonight": ANSWERS})
    ravenry.run_compare(ravenry.CompareConfig(results=[folder / "traced"], out=folder / "compared"))
    return folder


@pytest.fixture(scope="module")
def server(folder):
    results = (folder / name for name in ("leaks", "traced", "nightly", "compared"))
    with serving("--index", folder / "index", *results) as server:
        yield server


@pytest.fixture
def page(browser, server):
    with page_of(browser, server) as page:
        yield page


def press(page, key, heading):
    page.keyboard.press(key)
    expect(page.locator("main:not([aria-busy]) h1")).to_have_text(heading)


def exported(page, path):
    with page.expect_download() as download:
        page.keyboard.press("e")
    download.value.save_as(path)
    return path


def test_an_item_shows_what_is_needed_to_judge_it(page):
    visit(page, "result", result="leaks")
    page.get_by_text("Verdict: all").click()
    page.get_by_label("Flagged: the corpus has the question.").check()
    expect(page.locator("#count")).to_have_text("2 of 5 rows")
    page.get_by_label("Kept: it was not found").check()
    expect(page.locator("td[data-title=Verdict]")).to_have_text(["question", "question", "clean", "clean"])

    visit(page, "item", result="leaks", table="items", **{"is.item": 3})
    expect(page.locator(".fields li")).to_have_text(["deep", "dry"])
    expect(page.locator(".fields div", has_text="Answer").locator("dd")).to_have_text("dry")
    expect(page.locator("#sources .quote")).to_have_count(1)
    expect(page.locator("#sources .card")).to_contain_text("Also in 1 other place")
    expect(page.locator("#sources .legend")).to_contain_text("shared words")
    page.get_by_role("row", name="mirror").click()
    expect(page.get_by_role("link", name="quiz · item 3")).to_be_visible()
    page.get_by_role("link", name="Document mirror").click()
    expect(page.locator(".sheet mark")).to_contain_text(EDITED_WELL[:150])


def test_a_review_leads_from_the_first_item_to_the_clean_score(page, folder, tmp_path):
    before = snapshot(folder / "leaks")
    visit(page, "result", result="leaks")
    expect(page.locator(".finding")).to_contain_text("over the 2 not flagged, is 0.000")
    first_item = page.locator("td[data-title=Text]").first.inner_text()
    page.get_by_role("link", name="Review the flags").click()
    expect(page.locator("h1")).to_have_text("Review 1 of 4")
    expect(page.locator(".own .prose").first).to_contain_text(first_item[:100])
    expect(page.locator("#sources .quote")).to_contain_text(ORCHARD[:60])
    press(page, "n", "Review 2 of 4")
    expect(page.locator(".own .fields div", has_text="Documents").locator("dd").first).to_have_text("2")
    press(page, "y", "Review 3 of 4")
    expect(page.locator("#sources .shared", has_text="sixty loaves")).to_be_visible()
    expect(page.locator("#owner li")).to_have_text(["18", "30"])
    press(page, "n", "Review 4 of 4")
    page.reload()
    expect(page.locator("#progress")).to_contain_text("3 of 4 decided")
    press(page, "k", "Review 3 of 4")
    expect(page.locator("#verdict")).to_have_text("Rejected")
    page.keyboard.press("u")
    expect(page.locator("#verdict")).to_have_text("Undecided")
    press(page, "n", "Review 4 of 4")
    press(page, "y", "Your review")
    expect(page.locator("main")).to_contain_text("figures do not yet follow 4 decisions")
    verdicts = exported(page, tmp_path / "verdicts.csv")
    assert snapshot(folder / "leaks") == before

    result = check(folder, verdicts=verdicts)
    assert result.to_pandas("items").contaminated.tolist() == [False, True, False, True, False] and not result.warnings
    page.evaluate("localStorage.clear()")  # as in another browser, which has only what the result was given
    page.reload()
    expect(page.locator("main")).to_contain_text("figures follow these decisions")
    findings = ["a reviewer rejected 2 flags, and accepted 1 doubtful rewording", "over the 3 not flagged, is 0.667"]
    expect(page.locator(".finding")).to_contain_text(findings)
    assert exported(page, tmp_path / "again.csv").read_text() == verdicts.read_text()
    check(folder)


def test_a_traced_text_is_reviewed_from_its_item(page, folder, tmp_path):
    visit(page, "item", result="traced", table="texts", **{"is.id": "bread", "is.model": "old"})
    press(page, "r", "Review 2 of 2")
    visit(page, "item", result="traced", table="texts", **{"is.id": "trees", "is.model": "old"})
    press(page, "n", "Review 2 of 2")
    press(page, "n", "Your review")
    result = trace(folder, "reviewed", {"again": ANSWERS}, verdicts=exported(page, tmp_path / "verdicts.csv"))
    assert result.to_pandas("pairs").decision.tolist() == ["rejected", "rejected"]
    assert result.to_pandas("texts")[["copied_words", "reworded_words"]].sum().tolist() == [0, 0]
    assert result.summary["again"]["overruled"] == {"rejected": 2, "accepted": 0}


def test_answers_in_another_order_stand_side_by_side_by_id(page):
    visit(page, "result", result="traced", q="pear nine")
    page.get_by_role("link", name="Open row").click()
    expect(page.locator(".sides h2")).to_have_text(["old", "new", "tonight"])
    expect(page.locator(".sides .prose")).to_have_text([ORCHARD, "No.", ORCHARD])


def test_after_a_rerun_the_page_opens_the_same_item_or_says_why_not(page, folder):
    def opened_after(answers, id):
        trace(folder, "nightly", {"tonight": ANSWERS})
        visit(page, "result", result="nightly")
        trace(folder, "nightly", {"tonight": answers})
        page.get_by_role("row", name=id).click()

    opened_after({"trees": ORCHARD, "own": ANSWERS["own"]}, "trees")
    expect(page.locator(".sides .prose").first).to_have_text(ORCHARD)
    expect(page.locator(".caution:visible")).to_have_count(0)
    opened_after({"trees": FERRY, "own": ANSWERS["own"]}, "trees")
    expect(page.locator(".sides .prose").first).to_have_text(FERRY)
    expect(page.locator(".caution:visible")).to_contain_text("This is the same item, as the new run has it")
    opened_after({"bread": BAKER, "own": ANSWERS["own"]}, "trees")
    expect(page.get_by_role("alert")).to_contain_text("no longer has this item")

    visit(page, "result", result="nightly")
    trace(folder, "nightly", {"tonight": ANSWERS})
    page.get_by_role("button", name="Export CSV").click()
    expect(page.get_by_role("alert")).to_contain_text("has been run again")
    with page.expect_download() as download:
        page.get_by_role("button", name="Export CSV").click()
    with open(download.value.path(), encoding="utf-8-sig", newline="") as file:
        assert [row["id"] for row in csv.DictReader(file)] == page.locator("td[data-title=Id]").all_inner_texts()


def test_rows_of_another_run_than_the_expected_one_are_refused(server):
    server.get("rows.csv", result="traced", table="texts", run="earlier").refused(409, "has been run again")


def test_a_deleted_result_says_so_and_spares_the_others(page, folder):
    visit(page, "results")
    shutil.rmtree(folder / "nightly")
    page.reload()
    expect(page.locator(".card", has_text="nightly")).to_contain_text("has been deleted or moved")
    visit(page, "item", result="traced", table="texts", **{"is.id": "trees"})
    expect(page.locator(".sides h2")).to_have_text(["old", "new"])
    trace(folder, "nightly", {"tonight": ANSWERS})
    visit(page, "result", result="nightly")
    expect(page.locator("#count")).to_have_text("3 rows")


def test_a_comparison_can_be_read_alone(page):
    visit(page, "result", result="compared")
    expect(page.locator(".finding")).to_contain_text("with the baseline, old, no difference is larger than chance")
    row = page.get_by_role("row", name="Texts with a near copy")
    for column, text in {"Baseline's value": "33.3%", "Difference": "-33.3 points", "Verdict": "within chance"}.items():
        expect(row.locator(f'td[data-title="{column}"]')).to_have_text(text)
    row.click()
    page.get_by_role("row", name="Id trees").click()
    expect(page.locator(".sides .prose")).to_have_text(["Id trees", "No.", ORCHARD])


def test_no_view_of_a_review_is_wider_than_a_phone(page):
    page.set_viewport_size(PHONE)
    pairs = {"result": "leaks", "table": "pairs"}
    for view, parameters in [("result", pairs), ("review", pairs | {"start": ""}), ("review", pairs)]:
        visit(page, view, **parameters)
        assert overflow(page) == 0, (view, parameters)
