"""The report in a real browser, with no network."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.brute_force import rows

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]


@pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not on the PATH")
def test_a_headline_leads_to_a_source_passage(audited):
    trouble, requests = [], []
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET) as browser:
        page = browser.new_context(offline=True).new_page()
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", trouble.append)
        page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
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
    assert trouble == []
