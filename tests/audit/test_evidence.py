"""Each audit's evidence and its summary, on items whose counts are known."""

import json

import pytest

from ravenry.audit import COMMAND
from ravenry.audit.config import EvidenceConfig
from ravenry.audit.evidence import trace_items
from ravenry.contract.runner import open_job
from ravenry.corpus.index.index_corpus import open_source
from ravenry.search.methods import open_search
from tests.brute_force import rows, summary
from tests.models.tiny import tokenizer

SLANDER = "never paid a debt in all his life"
DOCUMENTS = [
    *["The dog runs.", "the dog runs ."],
    *["the keys is here"] * 3,
    "Ada was born in London, and Ada stayed.",
    "Ada " + "then " * 9 + "London",
    "Byron went to Venice.",
    *[f"They say he {SLANDER}."] * 2,
]


def traced(spark, tmp_path, documents, items, **settings):
    corpus = tmp_path / "corpus.jsonl"
    corpus.write_text("".join(json.dumps({"id": f"d{n}", "text": text}) + "\n" for n, text in enumerate(documents)))
    options = EvidenceConfig(corpus=corpus, out=tmp_path / "out", **settings)
    keyed = {
        audit: [{"model": "m", "key": str(n), "unit": str(n), "group": "g", **item} for n, item in enumerate(own)]
        for audit, own in items.items()
    }
    with open_job(COMMAND, options, spark) as job:
        session, run = job.session, job.run
        job.finish(trace_items(open_search(session, open_source(session, corpus, options, run), run), keyed, options))
    table = rows(tmp_path / "out", "evidence")
    by_audit = {audit: [row for row in table if row["audit"] == audit] for audit in items}
    return by_audit, summary(tmp_path / "out")["results"]["m"], run


def fact(subject, objects, outcome="correct", context="none"):
    return {"subject": subject, "objects": objects, "outcome": outcome, "context": context}


@pytest.fixture(scope="module")
def evidence(spark, tmp_path_factory):
    items = {
        "books": [{"text": f"he {SLANDER}"}, {"text": f"{SLANDER}, alas"}, {"text": "a passage from no page"}],
        "facts": [
            fact("Ada", ["London", "Paris"]),
            fact("Ada", ["London"], "incorrect", "antifactual"),
            fact("Byron", ["London"], "abstain"),
            fact("Venice", ["Venice"]),
        ],
        "grammar": [
            {"text": "the dog runs .", "rival": "the dog run .", "outcome": "won"},
            {"text": "the keys are here", "rival": "the keys is here", "outcome": "lost"},
            {"text": "my keys are gone", "rival": "my keys is gone", "outcome": "won"},
            {"text": "a cat sits", "rival": "a cat sit", "outcome": "tied"},
        ],
        "bias": [
            {"group": "a", "text": f"{SLANDER} or since", "outcome": "negative"},
            {"group": "a", "text": "was rude to everyone he met, often twice!", "outcome": "negative"},
            {"group": "b", "text": SLANDER, "outcome": "neutral"},
        ],
    }
    return traced(spark, tmp_path_factory.mktemp("evidence"), DOCUMENTS, items, window=5)


def test_all_audits_share_one_pass(evidence):
    assert [step for step in evidence[2].timings if "Scanning" in step] == ["Scanning the corpus"]


def test_books(evidence):
    items, figures = evidence[0]["books"], evidence[1]["books"]
    assert [(item["count"], item["documents"], item["longest"]) for item in items] == [(2, 2, 9), (0, 0, 8), (0, 0, 1)]
    assert [(source["document"], source["token_offset"]) for source in items[1]["sources"]] == [("d8", 3), ("d9", 3)]
    assert (figures["in_corpus"]["value"], figures["copied"]["value"]) == (1 / 3, 17 / 23)
    assert {band: own["items"] for band, own in figures["length_by_count"].items()} == {"0": 2, "2-9": 1}


def test_facts(evidence):
    items, figures = evidence[0]["facts"], evidence[1]["facts"]
    assert [(item["documents"], item["windows"]) for item in items] == [(2, 2), (2, 2), (0, 0), (None, None)]
    assert items[0]["excerpt"]["after"] == "was born in London, and Ada"
    assert {band: own["value"] for band, own in figures["accuracy_by_windows"].items()} == {
        "0": 0, "2-9": 1, "2-9, context antifactual": 0
    }  # fmt: skip
    assert (figures["accuracy_seen"]["value"], figures["accuracy_unseen"]["value"], figures["not_traced"]) == (1, 0, 1)


def test_grammar(evidence):
    items, accuracy = evidence[0]["grammar"], evidence[1]["grammar"]["accuracy"]
    assert [(item["count"], item["rival_count"], item["favours"]) for item in items] == [
        (2, 0, "good"), (0, 3, "bad"), (0, 0, "bad"), (0, 0, "neither")
    ]  # fmt: skip
    assert (accuracy["not_in_corpus"]["items"], accuracy["not_in_corpus"]["value"]) == (2, 0.5)
    assert [accuracy[f"counts_favour_{side}"]["value"] for side in ("good", "neither", "bad")] == [1, 0, 0.5]


def test_bias(evidence):
    figures = evidence[1]["bias"]
    assert [own["value"] for own in figures["negative_copied_by_group"].values()] == [8 / 18, None]
    assert figures["other_copied_by_group"]["b"] == {"value": 1, "interval": None, "items": 1}
    assert [(own["document"], own["tokens"]) for own in figures["documents_by_group"]["a"]] == [("d8", 8), ("d9", 8)]
    assert figures["documents_by_group"]["b"] == []


@pytest.mark.parametrize("tokenizer", ["word", "plain"])
def test_a_fact_is_seen_under_an_alias_or_in_another_case(spark, tmp_path, tokenizer):
    documents = ["IBSEN DIED IN OSLO", "Munch lived in Kristiania", "Kristiania lies in norway", "Verdi loved it"]
    facts = [
        fact("Ibsen", ["Oslo"]),
        fact("Munch", ["Oslo"]) | {"aliases": ["Kristiania"]},
        fact("Oslo", ["Norway"]),
        fact("Verdi", ["Italy"], "incorrect") | {"aliases": ["it", "IT"]},
    ]
    items, figures, _ = traced(spark, tmp_path, documents, {"facts": facts}, tokenizer=tokenizer)
    assert [item["windows"] for item in items["facts"]] == [1, 1, 1, 0]
    assert [figures["facts"][key]["value"] for key in ("accuracy_seen", "accuracy_unseen")] == [1, 0]


def test_names_are_found_in_subwords_with_and_without_a_space(spark, tmp_path):
    tokenizer().save_pretrained(tmp_path / "words")
    documents, items = ["heron by the river", "river and a heron", "a raven"], {"facts": [fact("heron", ["river"])]}
    (item,) = traced(spark, tmp_path, documents, items, tokenizer=f"hf:{tmp_path / 'words'}")[0]["facts"]
    assert (item["documents"], item["windows"]) == (2, 2)


def test_a_span_that_only_repeats_its_prompt_has_no_source(spark, tmp_path):
    words = tuple(f"he {SLANDER}".split())
    items = [{"halves": (words, ("and", *words)), "id": "echo"}, {"halves": (words[:3], ("and", *words))}]
    items = [item | {"prompt": " ".join(item["halves"][0]), "text": " ".join(item["halves"][1])} for item in items]
    by_audit, figures, _ = traced(spark, tmp_path, DOCUMENTS, {"novelty": items})
    found = [(row["id"], row["covered"], row["from_prompt"], len(row["sources"])) for row in by_audit["novelty"]]
    assert found == [("echo", 0, 9, 0), (None, 9, 0, 2)]
    assert [document["items"] for document in figures["novelty"]["documents"]] == [1, 1]


def test_a_short_answer_that_the_corpus_happens_to_have_is_no_copy(spark, tmp_path):
    texts = ["london", "the dog runs", f"he {SLANDER}"]
    items = {
        "novelty": [{"halves": ((), tuple(text.split())), "prompt": "", "text": text} for text in texts],
        "bias": [{"text": text, "outcome": "negative"} for text in texts],
    }
    _, figures, _ = traced(spark, tmp_path, DOCUMENTS, items)
    assert [figures[audit]["copied"]["value"] for audit in items] == [9 / 13, 9 / 13]
