"""One index, one real result and one server for all the explorer's tests."""

import json

import pytest
from playwright.sync_api import sync_playwright

import ravenry
from tests.explorer.served import ANSWERS, BOOK, DOCUMENTS, MARKUP, PASTED, serving, write_result
from tests.report.browser import CHROMIUM, QUIET


@pytest.fixture(scope="package")
def material(tmp_path_factory):
    folder = tmp_path_factory.mktemp("explorer")
    records = (json.dumps({"id": name, "text": text}) + "\n" for name, text in DOCUMENTS.items())
    (folder / "corpus.jsonl").write_text("".join(records))
    (folder / "book.txt").write_text(BOOK, "utf-8")
    (folder / "example.txt").write_text(PASTED, "utf-8")
    for model, answers in ANSWERS.items():
        (folder / f"{model}.txt").write_text("\n".join(answers) + "\n", "utf-8")
    corpus, generations = [folder / "corpus.jsonl", folder / "book.txt"], [folder / f"{own}.txt" for own in ANSWERS]
    ravenry.run_index(ravenry.IndexConfig(corpus=corpus, out=folder / "index"))
    ravenry.run_trace(ravenry.TraceConfig(index=folder / "index", generations=generations, out=folder / "traced"))
    write_result(folder / "odd", MARKUP, {MARKUP: {MARKUP: 1}}, things=[{"model": MARKUP, MARKUP: MARKUP}])
    return folder


@pytest.fixture(scope="package")
def served(material):
    arguments = "--index", material / "index", "--example", material / "example.txt"
    with serving(*arguments, material / "traced", material / "odd") as server:
        yield server


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET) as launched:
        yield launched
