"""Reports in a real browser, with no network."""

import csv
import io
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]
PHONE, PAPER = 320, 680
"""In pixels. The second is A4 within its margins."""

needs_chromium = pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not on the PATH")

_CUT_OFF = """() => [document.documentElement, ...document.querySelectorAll("table, .scroll, svg, svg text, .card")]
  .filter((element) => {
    const own = element.getBoundingClientRect();
    const frame = element.ownerSVGElement?.getBoundingClientRect() ?? { left: 0, right: innerWidth };
    const scrolls = element instanceof HTMLElement && element.scrollWidth > element.clientWidth + 2;
    return own.width > 0 && (scrolls || own.left < frame.left - 2 || own.right > frame.right + 2);
  })
  .map((element) => `${element.tagName}: ${element.textContent.trim().slice(0, 60)}`)"""
_UNFOLD = "document.querySelectorAll('details').forEach((details) => (details.open = true))"
_TWO_FRAMES = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


@contextmanager
def offline_page():
    """A page that must log nothing, raise nothing and open no dialog."""
    trouble = []
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET) as browser:
        page = browser.new_context(offline=True).new_page()
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", trouble.append)
        page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        yield page
    assert trouble == []


def cut_off(page, report):
    """What does not fit on a phone or on paper, with everything unfolded."""
    page.emulate_media(media="screen")
    page.set_viewport_size({"width": PHONE, "height": 800})
    page.goto(report.as_uri())
    page.evaluate(_UNFOLD)
    page.evaluate(_TWO_FRAMES)
    found = [f"On a phone, {element}" for element in page.evaluate(_CUT_OFF)]
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.set_viewport_size({"width": PAPER, "height": 1000})
    page.emulate_media(media="print")
    return found + [f"On paper, {element}" for element in page.evaluate(_CUT_OFF)]


def assert_all_fit(reports):
    with offline_page() as page:
        assert {str(report): found for report in reports if (found := cut_off(page, report))} == {}


def exported(page, item_list):
    with page.expect_download() as download:
        item_list.get_by_role("button", name="Export CSV").click()
    return list(csv.DictReader(io.StringIO(download.value.path().read_bytes().decode("utf-8-sig"), newline="")))
