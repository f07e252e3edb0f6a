"""The explorer: a traced paste beside the library call, selecting its spans, and pages of small and large results."""

import http.client
import random
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from threading import Event, local
from typing import Any
from urllib.parse import urlencode, urlsplit

import numpy as np
import orjson
import psutil
import pyarrow as pa
from playwright.sync_api import sync_playwright

from benchmarks.bench_lookup import questions
from benchmarks.make_corpus import spell, workload
from benchmarks.measure import ravenry, report
from ravenry import open_index
from ravenry.corpus.places import SOURCE_TYPE
from ravenry.runtime.config import Settings
from ravenry.runtime.record import Run
from ravenry.runtime.results import ResultFolder, summary_json
from ravenry.runtime.session import Session

CLIENTS, PAGE_ROWS = 8, 50
PASTED_CHARACTERS, COPY_WORDS, FEW_COPIES, MANY_COPIES = 90_000, 22, 4, 400
_TIME_OF_A_CLICK = """async (span) => {
  const frame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  span.scrollIntoView({ block: "center" });
  await frame();
  await frame();
  const start = performance.now();
  span.click();
  while (!document.getElementById(span.id).hasAttribute("aria-current")) await new Promise((done) => setTimeout(done));
  await frame();
  return performance.now() - start;
}"""
"""Until the frame that shows the span as selected has been drawn."""


class Server:
    """A `ravenry serve` of its own, and a connection to it for each thread."""

    def __init__(self, process: psutil.Process, url: str) -> None:
        self.process, self._port, self._thread = process, urlsplit(url).port, local()
        self.url = url
        self._token = urlsplit(url).query.removeprefix("token=")

    def ask(self, route: str, body: Any = None, **parameters: Any) -> bytes:
        status, content = self.request(route, body, **parameters)
        if status != 200:
            raise SystemExit(f"{route} failed with status {status}: {content[:200]!r}")
        return content

    def request(self, route: str, body: Any = None, **parameters: Any) -> tuple[int, bytes]:
        if not hasattr(self._thread, "connection"):
            self._thread.connection = http.client.HTTPConnection("127.0.0.1", self._port)
        method, sent = ("POST", orjson.dumps(body)) if body else ("GET", None)
        headers = {"Content-Type": "application/json", "Authorization": f"Bearer {self._token}"}
        self._thread.connection.request(method, f"/api/{route}?{urlencode(parameters)}", sent, headers)
        response = self._thread.connection.getresponse()
        return response.status, response.read()

    @contextmanager
    def peak_megabytes(self) -> Iterator[list[float]]:
        """A list whose greatest value is the server's peak during the block."""
        samples, done = [self.process.memory_info().rss / 1e6], Event()

        def sample() -> None:
            while not done.wait(0.02):
                samples.append(self.process.memory_info().rss / 1e6)

        with ThreadPoolExecutor(1) as pool:
            pool.submit(sample)
            try:
                yield samples
            finally:
                done.set()


@contextmanager
def serving(*arguments: object) -> Iterator[Server]:
    command = [sys.executable, "-m", "ravenry", "serve", "--port", "0", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout is not None
            yield Server(psutil.Process(process.pid), process.stdout.readline().split()[-1])
        finally:
            process.terminate()
            process.communicate()


def milliseconds(ask: Callable[[Any], object], asked: Sequence[Any], clients: int = 1) -> float:
    """The median time of an answer. Each client asks again as soon as it has one."""

    def timed(question: Any) -> float:
        start = time.perf_counter()
        ask(question)
        return time.perf_counter() - start

    with ThreadPoolExecutor(clients) as pool:
        return 1000 * median(pool.map(timed, asked))


def traced_pastes(data: Path) -> None:
    if not (folder := data / "lookup-index").exists():
        ravenry("index", "--corpus", data / "train.txt", "--out", folder)
    index, texts = open_index(folder), questions(data)[1]
    expected = {text: index.trace(text) for text in texts}
    with serving("--index", folder) as server:

        def paste(text: str) -> None:
            if not expected[text] or orjson.loads(server.ask("trace", {"text": text}))["alignments"] != expected[text]:
                raise SystemExit("The explorer's answer is not the library's.")

        milliseconds(paste, texts)
        for clients in (1, CLIENTS):
            turns = [[milliseconds(ask, texts * 8, clients) for ask in (index.trace, paste)] for _ in range(3)]
            library, served = map(median, zip(*turns, strict=True))
            report(
                f"{index.tokens / 1e6:,.0f}M tokens, {clients} at once: library, explorer (target 2x)",
                f"{library:.1f} ms, {served:.1f} ms, {served / library:.2f}x",
                served <= 2 * library,
            )


def selected_spans(folder: Path, clicks: int) -> None:
    """Two pastes of one length, of which one has a hundred times the copies."""
    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if chromium is None:
        report("Selecting a span", "skipped, since Chromium is not on the PATH")
        return
    rng, share = random.Random(0), PASTED_CHARACTERS // MANY_COPIES

    def words(count: int) -> str:
        return " ".join("".join(rng.choices("bdfgklmnprstvaeiou", k=4)) for _ in range(count))

    copies = [words(COPY_WORDS) for _ in range(MANY_COPIES)]
    corpus, index = folder / "copied.jsonl", folder / "copied-index"
    records = [orjson.dumps({"text": f"{words(30)} {own} {words(30)}"}) for own in copies]
    if not index.exists():
        corpus.write_bytes(b"\n".join(records))
        ravenry("index", "--corpus", corpus, "--out", index)
    times = []
    with serving("--index", index) as server, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        for count in (FEW_COPIES, MANY_COPIES):
            starts = [own if number % (MANY_COPIES // count) == 0 else "" for number, own in enumerate(copies)]
            page.goto(server.url)
            page.get_by_role("textbox").fill("".join(f"{own} {words(share)}"[: share - 1] + " " for own in starts))
            page.get_by_role("button", name="Trace").click()
            spans = page.locator(".span")
            spans.first.wait_for(timeout=120_000)
            if spans.count() != count:
                raise SystemExit(f"The paste has {spans.count()} spans, and not {count}.")
            chosen = (spans.nth(turn % FEW_COPIES * count // FEW_COPIES) for turn in range(clicks))
            times.append(median(span.evaluate(_TIME_OF_A_CLICK) for span in chosen))
    few, many = times
    report(
        f"Selecting a span among {FEW_COPIES} and {MANY_COPIES} copies (target 2x)",
        f"{few:.0f} ms, {many:.0f} ms, {many / few:.2f}x",
        many <= 2 * few,
    )


def write_result(out: Path, rows: int) -> None:
    """A novelty result with so many spans of 30 words, in one row group."""
    rng, words = np.random.default_rng(0), np.array([spell(rank) for rank in range(30_000)], object)
    documents = rng.integers(0, 10**6, rows).tolist()
    places = ({"file": "train.jsonl", "document": str(own), "line": own + 1, "token_offset": 0} for own in documents)
    spans = {
        "model": rng.choice(["first", "second", "third"], rows),
        "passage": np.arange(rows) // 3,
        "length": rng.integers(8, 600, rows),
        "count": rng.integers(1, 1000, rows),
        "text": [" ".join(own) for own in words[rng.integers(0, len(words), (rows, 30))]],
        "sources": pa.array([[place] for place in places], pa.list_(SOURCE_TYPE)),
    }
    with ResultFolder(Session(), str(out), "novelty").writing(Run("novelty", Settings())) as draft:
        draft.write_table("spans", pa.table(spans))
        draft.write_text("summary.json", summary_json({}))


def result_pages(folder: Path, rows: int) -> tuple[float, float]:
    """The time of a page in ms, and the server's peak in MB."""
    if not (out := folder / f"result-{rows}").exists():
        write_result(out, rows)
    with serving(out) as server, server.peak_megabytes() as megabytes:

        def load(parameters: dict[str, Any]) -> None:
            """Both requests of the view."""
            server.ask("result", result=out.name)
            page = orjson.loads(server.ask("rows", result=out.name, table="spans", limit=PAGE_ROWS, **parameters))
            if len(page["rows"]) != min(PAGE_ROWS, page["total"]):
                raise SystemExit("A page lacks rows.")

        first = milliseconds(load, [{}])
        skips = random.Random(0).sample(range(rows - PAGE_ROWS), 100)
        page = milliseconds(load, [{"skip": skip} for skip in skips])
        report(f"{rows:,} rows: the first page, at once after the start", f"{first:,.0f} ms")
        report("  any page", f"{page:.1f} ms")
        selections: dict[str, list[dict[str, Any]]] = {
            "order": [{"sort": name} for name in ("count", "-count", "length")],
            "filter": [{"is.model": name} for name in ("first", "second", "third")],
            "search": [{"q": spell(rank)} for rank in (100, 200, 300)],
        }
        for name, own in selections.items():
            new, again = milliseconds(load, own), milliseconds(load, own * 5)
            report(f"  a new {name}, and its pages after that", f"{new:,.0f} ms, {again:.1f} ms")
        rows_at = (server.ask("rows", result=out.name, table="spans", skip=skip, limit=1) for skip in skips[:3])
        keys = [orjson.loads(own)["rows"][0]["key"] for own in rows_at]
        item = milliseconds(lambda key: server.ask("item", result=out.name, table="spans", key=key), keys)
        report("  an item, by its key", f"{item:,.0f} ms")
        report("  the server's peak", f"{max(megabytes):.0f} MB")
    return page, max(megabytes)


def run(folder: Path, quick: bool) -> None:
    traced_pastes(workload(folder, 103_000 if quick else 103_000_000, 20 if quick else 1000))
    selected_spans(folder, 4 if quick else 24)
    sizes = (200, 2000) if quick else (10_000, 1_000_000)
    (small, small_peak), (large, large_peak) = (result_pages(folder, rows) for rows in sizes)
    report("A page of the large result over the small (target 3x)", f"{large / small:.2f}x", large <= 3 * small)
    report("The server's peak likewise", f"{large_peak / small_peak:.2f}x")
