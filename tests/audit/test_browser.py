"""The report in a real browser, with no network."""

from tests.brute_force import rows
from tests.report.browser import assert_all_fit, exported, needs_chromium, offline_page

pytestmark = needs_chromium


def test_a_headline_leads_to_a_source_passage(audited):
    requests = []
    with offline_page() as page:
        page.on("request", lambda request: requests.append(request.url))
        page.goto(url := (audited.out / "report.html").as_uri())

        page.get_by_role("row", name="Longest copy").get_by_role("link", name="18").click()
        item = page.locator(":target ~ details.item").first
        assert not item.locator(".source").is_visible()
        item.locator("summary").click()
        first = next(row for row in rows(audited.out, "evidence") if row["spans"])
        assert item.locator(".source").inner_text().split() == [*first["prompt"].split(), *first["text"].split()[:18]]
        assert f"corpus.jsonl, document {first['sources'][0]['document']}," in item.inner_text()
        assert "<script>alert(2)</script>" in item.inner_text()

        page.locator("#facts details.item summary").first.click()
        assert "<script>alert(2)</script>" in page.locator("#facts").inner_text()
        assert page.locator("img, main script").count() == 0
        assert requests == [url]

        page.get_by_role("link", name="The full novelty report").click()
        assert page.locator("h1").inner_text() == "Novelty audit"


def test_the_exported_lists_are_the_tables(audited):
    with offline_page() as page:
        page.goto((audited.out / "report.html").as_uri())
        facts = [row for row in rows(audited.out, "evidence") if row["audit"] == "facts"]
        listed = exported(page, page.locator("#facts .items"))
        assert sorted((row["Prompt"], row["Outcome"], row["Windows with both"]) for row in listed) == sorted(
            (row["prompt"], row["outcome"], str(row["windows"])) for row in facts
        )

        page.get_by_role("link", name="The full novelty report").click()
        (novelty,) = {path.parents[1] for path in audited.out.glob("steps/novelty/**/tables/spans")}
        listed = exported(page, page.locator("#all-copies"))
        assert listed and sorted((row["Text"], int(row["Times in the corpus"])) for row in listed) == sorted(
            (row["text"], row["count"]) for row in rows(novelty, "spans")
        )


def test_every_steps_report_fits_a_phone_and_paper(audited):
    assert_all_fit(audited.out.rglob("report.html"))
