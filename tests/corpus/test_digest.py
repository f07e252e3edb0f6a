"""A corpus's digest follows its content, and nothing else."""

import gzip
import json

import pytest

import ravenry
from tests.books.library import HARBOUR, ORCHARD

LONG = "\r\n".join(f"{HARBOUR} naïve hyphen-\nated {number}" for number in range(12)) + " and one long line " * 200
DOCUMENTS = [LONG, ORCHARD + "\n", "A short one."]


def json_lines(texts):
    return "".join(json.dumps({"text": text}) + "\n" for text in texts)


@pytest.fixture
def digest(spark):
    def digest(**corpus):
        return ravenry.run_trace(ravenry.TraceConfig(text=HARBOUR, reworded=False, **corpus), spark).corpus["digest"]

    return digest


@pytest.fixture
def files(write):
    return [write(f"texts/{number}.txt", text) for number, text in enumerate(DOCUMENTS)]


def test_it_is_the_same_however_the_documents_are_stored_split_or_tokenized(digest, files, write, spark):
    records = write("elsewhere/all.jsonl", json_lines(reversed(DOCUMENTS)))
    packed = write("all.jsonl.gz", gzip.compress(records.read_bytes()))
    found = [digest(corpus=files, split_bytes=size) for size in (None, 97, 1500)]
    found += [digest(corpus=records, split_bytes=500), digest(corpus=packed), digest(corpus=files, tokenizer="word")]
    found.append(ravenry.audit_novelty(spark, spark.read.json(str(records)).repartition(3), [HARBOUR]).corpus["digest"])
    assert found == [found[0]] * 7 and len(found[0]) == 16


def test_any_change_of_the_text_changes_it(digest, write):
    first, second = "one two three\nfour five", "six seven"
    corpora = [
        [first, second],
        [first, second, second],
        [first.replace("one two", "two one"), second],
        [first.upper(), second],
        ["four five\none two three", second],
        [f"{first}\n{second}"],
        [first.replace("one", "six"), second.replace("six", "one")],
    ]
    assert len({digest(corpus=write("corpus.jsonl", json_lines(texts))) for texts in corpora}) == len(corpora)


def test_an_index_has_its_corpuss_digest_at_each_version(digest, files, spark, tmp_path):
    index = tmp_path / "index"
    ravenry.run_index(ravenry.IndexConfig(corpus=files[:1], out=index, split_bytes=1500), spark)
    ravenry.run_index(ravenry.IndexConfig(corpus=files, out=index, append=True), spark)
    assert digest(index=index, as_of=0) == digest(corpus=files[:1]) != digest(corpus=files) == digest(index=index)

    manifest = json.loads((index / "ravenry-index.json").read_text())
    for version in manifest["versions"]:
        del version["digest"]
    (index / "ravenry-index.json").write_text(json.dumps(manifest))
    assert digest(index=index) is None
