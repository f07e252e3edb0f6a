"""Take the pictures of the README and the manual, from the first tutorial's data. It needs Chromium on the PATH.

python scripts/make_pictures.py
"""

import shutil
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import Page, ViewportSize, sync_playwright

import ravenry
from ravenry.sample import FOLDER as SAMPLE

DOCS = Path(__file__).parents[1] / "docs"
CORPUS, ANSWERS = SAMPLE / "corpus.jsonl", DOCS / "tutorials" / "answers.jsonl"
WINDOW = ViewportSize(width=1100, height=640)


def take_report(page: Page, index: str, scratch: Path) -> None:
    ravenry.run_trace(ravenry.TraceConfig(index=index, generations=[str(ANSWERS)], out=str(scratch / "trace")))
    page.goto((scratch / "trace" / "report.html").as_uri())
    page.add_style_tag(content="article { padding: .4rem 1.2rem; border: 0 !important; }")
    page.locator("article").first.screenshot(path=DOCS / "images" / "report.png")


def main() -> None:
    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not chromium:
        sys.exit("Chromium is not on the PATH.")
    with tempfile.TemporaryDirectory() as scratch:
        index = f"{scratch}/gazetteer"
        ravenry.run_index(ravenry.IndexConfig(corpus=[str(CORPUS)], tokenizer="plain", lookup=True, out=index))
        with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as browser:
            page = browser.new_page(viewport=WINDOW, device_scale_factor=1.5)
            take_report(page, index, Path(scratch))


if __name__ == "__main__":
    main()
