"""What the readers mean for an audit's figures."""

import json
import random
from pathlib import Path

import pytest

import ravenry
from tests.io.documents import epub, pdf, web_page

SHARED = Path(__file__).parents[3] / "shared"
NOVEL = SHARED / "reference/books/texts/PG11_Alices Adventures in the Wonderland.txt"


@pytest.mark.skipif(not NOVEL.exists(), reason="needs ../shared/reference")
def test_a_novel_gives_the_same_copies_in_every_format(spark, write):
    chapters = NOVEL.read_text().partition("###END METADATA###")[2].split("###CHAPTER###")
    text, rng = "\n\n".join(chapters), random.Random(0)
    words = text.split()
    starts = rng.sample(range(len(words) - 200), 40)
    answers = [f"Here it is. {' '.join(words[start : start + 150])} Shall I go on?" for start in starts]
    books = {"a.txt": text, "a.html": web_page(text), "a.epub": epub(chapters), "a.pdf": pdf(text, head="ALICE")}
    copies, shares = [], []
    for name, content in books.items():
        found = ravenry.trace_texts(spark, write(name, content), answers).to_pandas("alignments")
        copies.append(sorted(zip(found["passage"], found["start"], strict=True)))
        shares.append((found["end"] - found["start"]).sum() / sum(map(len, answers)))
    assert len(copies[0]) == 40 and copies == [copies[0]] * 4 and max(shares) - min(shares) < 0.01


def test_a_leak_beside_the_text_is_flagged_and_removed(spark, write, tmp_path):
    question = "A ferry carries 14 cars on each crossing and makes 6 crossings a day. How many does it carry in a week?"
    kept = json.dumps({"id": 2, "title": "Paint", "body": "The harbour board met on a wet Tuesday."}) + "\n"
    corpus = write("set/posts.jsonl", json.dumps({"id": 1, "title": question, "body": "Multiply them."}) + "\n" + kept)
    write("set/paper.pdf", pdf(question))
    benchmark = write("b.jsonl", json.dumps({"question": question, "answer": "588"}))
    config = ravenry.ContaminationConfig(
        corpus=corpus.parent, benchmark=benchmark, clean_corpus=True, out=tmp_path / "out"
    )
    assert ravenry.run_contamination(config, spark).to_pandas("items")["contaminated"].tolist() == [True]
    assert not (tmp_path / "out/corpus/paper.pdf").exists()
    assert (tmp_path / "out/corpus/posts.jsonl").read_text() == kept
