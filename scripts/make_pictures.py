"""Take the pictures of the README and the manual, from the bundled sample. It needs Chromium on the PATH.

python scripts/make_pictures.py
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import Page, ViewportSize, sync_playwright

import ravenry
from ravenry.sample import FOLDER as SAMPLE

DOCS = Path(__file__).parents[1] / "docs"
CORPUS, ANSWERS = SAMPLE / "corpus.jsonl", DOCS / "examples" / "answers.jsonl"
WINDOW = ViewportSize(width=1200, height=620)


def take_report(page: Page, index: str, scratch: Path) -> None:
    ravenry.run_trace(ravenry.TraceConfig(index=index, generations=[str(ANSWERS)], out=str(scratch / "trace")))
    page.goto((scratch / "trace" / "report.html").as_uri())
    page.add_style_tag(content="article { padding: .4rem 1.2rem; border: 0 !important; }")
    page.locator("article").first.screenshot(path=DOCS / "images" / "report.png")


def take_explorer(page: Page, index: str) -> None:
    flags = ["--index", index, "--example", str(SAMPLE / "example.txt"), "--port", "0"]
    with subprocess.Popen([sys.executable, "-m", "ravenry", "serve", *flags], stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout
            page.goto(server.stdout.readline().decode().split()[-1])
            page.get_by_role("button", name="Try the example").click()
            page.locator("#documents").wait_for()
            page.screenshot(path=DOCS / "images" / "explorer.png")
        finally:
            server.terminate()


def main() -> None:
    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not chromium:
        sys.exit("Chromium is not on the PATH.")
    with tempfile.TemporaryDirectory() as scratch:
        index = f"{scratch}/gazetteer"
        ravenry.run_index(ravenry.IndexConfig(corpus=[str(CORPUS)], out=index))
        with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as browser:
            page = browser.new_page(viewport=WINDOW, device_scale_factor=1.5)
            take_report(page, index, Path(scratch))
            take_explorer(page, index)


if __name__ == "__main__":
    main()
