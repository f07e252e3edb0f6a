"""One index, one real result and one server for all the explorer's tests."""

import json

import pytest

import ravenry
from tests.explorer.served import ANSWERS, BOOK, DOCUMENTS, MARKUP, PASTED, serving, write_result


@pytest.fixture(scope="package")
def material(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("explorer")
    records = (json.dumps({"id": name, "text": text}) + "\n" for name, text in DOCUMENTS.items())
    (folder / "corpus.jsonl").write_text("".join(records))
    (folder / "book.txt").write_text(BOOK, "utf-8")
    (folder / "example.txt").write_text(PASTED, "utf-8")
    for model, answers in ANSWERS.items():
        (folder / f"{model}.txt").write_text("\n".join(answers) + "\n", "utf-8")
    corpus, generations = [folder / "corpus.jsonl", folder / "book.txt"], [folder / f"{own}.txt" for own in ANSWERS]
    ravenry.run_index(ravenry.IndexConfig(corpus=corpus, out=folder / "index"), spark)
    ravenry.run_trace(
        ravenry.TraceConfig(index=folder / "index", generations=generations, out=folder / "traced"), spark
    )
    write_result(folder / "odd", MARKUP, {MARKUP: {MARKUP: 1}}, things=[{"model": MARKUP, MARKUP: MARKUP}])
    return folder


@pytest.fixture(scope="package")
def served(material):
    arguments = "--index", material / "index", "--example", material / "example.txt"
    with serving(*arguments, material / "traced", material / "odd") as server:
        yield server
