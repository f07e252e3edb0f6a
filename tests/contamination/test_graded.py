"""The graded rule: what it flags, what it only doubts, and that neither depends on splits or other benchmarks."""

import random

import pytest

from benchmarks.leaks import DECOY, KINDS
from ravenry import ContaminationConfig, build_index, find_contamination, run_contamination
from ravenry.contamination.pipeline.recording import MOST_HOLDERS
from tests.contamination.material import BAKER, FERRY, ORCHARD, PROSE, graded, lines, page

INSTRUCTION = "Read the puzzle below with care and then pick the one option that must be true, giving no reasons."
MILL = (
    "The mill at Orwick was rebuilt in stone after the great flood of that winter carried off its wooden wheel and "
    "most of the lower store, and the miller moved his family up the hill."
)
CHINESE = "一家面包店每天早上烤六十个面包，上午卖掉一半，下午又卖掉十二个，晚上还剩下多少个面包？"


def invented(rng):
    words = (f"{rng.choice('bdfgklm')}{rng.choice('aeiou')}{rng.choice('nprst')}" for _ in range(48))
    return " ".join(f"{word} {rng.randrange(99)}." if at % 12 == 11 else word for at, word in enumerate(words))


def test_light_rewrites_are_flagged_and_a_fragment_is_not(spark):
    rng = random.Random(0)
    items = [{"question": invented(rng), "answer": f"{invented(rng)}\n#### 5"} for _ in range(len(KINDS) + 1)]
    documents = [page(rewrite(item, rng)) for rewrite, item in zip(KINDS.values(), items, strict=False)]
    found = graded(spark, documents, items).set_axis([*KINDS, "absent"])
    expected = dict.fromkeys(KINDS, "question") | {DECOY: "partial", "absent": "clean"}
    assert found.verdict.to_dict() == expected | {"question and answer": "question_and_answer"}
    assert found.contaminated.tolist() == found.verdict.str.startswith("question").tolist()
    assert set(found.score[["question", "Markdown", "HTML", "LaTeX", "JSON"]]) == {1}
    assert found.score["numbers changed"] == 48 / 50 and found.score[DECOY] == 13.5 / 50
    strict = graded(spark, documents, items, threshold=0.97).set_axis(found.index)
    assert (strict.verdict["numbers changed"], strict.verdict["HTML"]) == ("partial", "question")


def item(question, answer="", context=None, choices=None):
    return {"question": question, "context": context, "choices": choices, "answer": answer}


def test_verdicts(spark):
    gases, listed = ["oxygen", "carbon dioxide", "neon", "argon"], "(A) oxygen (B) carbon dioxide (C) neon (D) argon"
    plants, signs = "Which gas do plants take in?", "Which gas fills shop signs?"
    rebuilt = "After the great flood of that winter carried off its wooden wheel, what was rebuilt in stone?"
    famous, boy = "Who wrote the first dictionary of the valley dialect?", "The miller's boy ran home - never mind"
    cases = [
        (item(BAKER, "60 / 2 - 12 = 18\n#### 18"), f"{BAKER} The answer is 18.", "question_and_answer"),
        (item(FERRY, "74"), f"{FERRY[:100]} {PROSE * 20} {FERRY[100:]}", "partial"),
        (item(plants, gases[1], choices=gases), f"{plants} {listed}", "question"),
        (item(signs, gases[2], choices=gases), f"{signs} {listed} Answer: C", "question_and_answer"),
        (item(rebuilt, context=MILL), MILL, "partial"),
        (item("Why?", context="The canal came nine years later."), "Why? Nobody knows.", "shared"),
        (item("How so?", ORCHARD), ORCHARD, "partial"),
        (item(f"{INSTRUCTION} Ann is taller than Bo."), f"{INSTRUCTION} Ann is taller than Bo.", "question"),
        (item(f"{INSTRUCTION} Ann is older than Bo."), "", "shared"),
        (item(f"{INSTRUCTION} No owl is a fish."), "No owl is a fish.", "shared"),
        (item(famous), "", "shared"),
        (item(CHINESE), f"问题：{CHINESE.replace('六十', '八十')}答案：十八", "question"),
        (item(boy), boy.replace("'", "’").replace(" - ", "—"), "question"),
        (item("What is 12 + 7?"), "What is 12 - 7? It is five.", "clean"),
        (item("What is 13 * 7?"), r"What is $13 \times 7$?", "question"),
        (item("What is 14 + 7"), "What is 14 + 7.5?", "clean"),
        (item("Solve $x^2-4=0$."), "Solve $x^2+4=0$. There is no real root.", "clean"),
        (item("Is 1.5 > 2?"), "Is 1,5 < 2? No.", "clean"),
        (item("((-1 + 2) * (3 - 4)) ="), "Count with me: 1, 2, 3, 4, go!", "clean"),
    ]
    items = [own for own, _, _ in cases]
    found = graded(spark, [page(text) for _, text, _ in cases] + [page(famous)] * 15, items)
    assert list(zip(found.question, found.verdict, strict=True)) == [(one["question"], own) for one, _, own in cases]
    assert found.part[[4, 6]].tolist() == ["passage", "answer"] and found.found_in[10] == 15


def test_a_long_question_is_flagged_however_many_documents_have_it(spark):
    result = find_contamination(spark, [{"id": n, "text": page(BAKER)} for n in range(MOST_HOLDERS + 5)], [BAKER])
    assert result.to_pandas("items")[["verdict", "found_in"]].values.tolist() == [["question", MOST_HOLDERS + 5]]
    assert sorted(map(int, result.to_pandas("documents").document)) == list(range(MOST_HOLDERS + 5))


def test_short_questions_that_are_copied_together_are_no_well_known_lines(spark, list_on_executors):
    one, other = "Who built the mill?", "Where does the ferry land?"
    documents = [{"text": page(text)} for text in [f"{one} {other}"] * 20 + [one] * 20]
    list_on_executors()
    result = find_contamination(spark, documents, [one, other])
    assert result.to_pandas("items")[["verdict", "found_in"]].values.tolist() == [["question", 20]] * 2
    assert len(result.to_pandas("documents")) == 40
    assert not find_contamination(spark, documents[20:], [one, other]).summary["benchmark"]["contaminated"]


def test_other_benchmarks_change_no_verdict(spark, write, tmp_path):
    crowd = write("crowd.txt", "".join(f"{BAKER} And then {number} more.\n" for number in range(40)))
    corpus, own = write("c.txt", page(BAKER.replace("her", "his"))), write("own.txt", f"{BAKER}\n{FERRY}\n")

    def verdicts(*benchmarks):
        config = ContaminationConfig(corpus=corpus, benchmark=benchmarks, out=tmp_path / "out")
        return run_contamination(config, spark).to_pandas("items")[["verdict", "score"]].values.tolist()[-2:]

    assert verdicts(own) == verdicts(crowd, own) == [["question", pytest.approx(0.95, abs=0.01)], ["clean", 0]]


@pytest.mark.parametrize("split_bytes", [60, 700])
def test_splits_change_nothing(spark, write, tmp_path, list_on_executors, split_bytes):
    wrapped = BAKER.replace("her", "his").replace(" and ", ' <a href="x">and\n')
    write(
        "c/long.txt", "\n".join([*[PROSE] * 30, wrapped, "Answer: 18", *[PROSE] * 30, BAKER[:120], "What is\n2 + 2?"])
    )
    write("c/rows.jsonl", lines({"text": page(text)} for text in ("a", FERRY, "b", ORCHARD[:90], BAKER)))
    items = [{"question": own, "answer": "18"} for own in (BAKER, FERRY, ORCHARD, "What is 2 + 2?")]

    def tables(**settings):
        found = find_contamination(spark, tmp_path / "c", items, **settings).to_arrow()
        return found["items"].to_pylist(), sorted(tuple(row.values()) for row in found["documents"].to_pylist())

    whole = tables()
    assert [item["verdict"] for item in whole[0]] == ["question_and_answer", "question", "partial", "question"]
    assert [(row[1], row[4], row[6]) for row in whole[1]] == [
        (0, "long.txt", 31), (0, "4", 5), (1, "1", 2), (3, "long.txt", 66)
    ]  # fmt: skip
    assert tables(split_bytes=split_bytes) == whole
    list_on_executors()
    assert tables(split_bytes=split_bytes) == whole


def test_an_index_shows_operators_if_it_holds_its_text(spark, write, tmp_path, list_on_executors):
    list_on_executors()
    corpus = write("c.jsonl", lines({"text": page(own)} for own in (BAKER.upper(), "What is 12 - 7?")))
    for lookup, verdicts in ((True, ["question", "clean"]), (False, ["question", "partial"])):
        index = tmp_path / str(lookup)
        build_index(spark, corpus, index, tokenizer="prose", lookup=lookup)
        result = find_contamination(spark, index, [BAKER, "What is 12 + 7?"])
        assert result.to_pandas("items").verdict.tolist() == verdicts
        assert len(result.to_pandas("documents")) == verdicts.count("question")
    released = find_contamination(spark, tmp_path / "True", [BAKER.upper(), FERRY], rule="gpt3")
    assert released.to_pandas("documents")[["item", "document"]].values.tolist() == [[0, "0"]]


def test_a_question_that_repeats_itself_is_not_taken_for_its_answer(spark):
    question = (
        "When Odo first came to the mill, he was paid 9 pence a sack. After 3 weeks, he was given a raise of 2 pence "
        "a sack. At the harvest fair, he was given a raise of 1 pence a sack. Wren has just started at another mill, "
        "and her first wage is 2 pence more a sack than Odo's first wage was. If both Odo and Wren carry 30 sacks, how "
        "many more pence will Odo earn than Wren, in all?"
    )
    item = {"question": question, "answer": "Odo gets 12 and Wren gets 11, so the gap is one a sack.\n#### 30"}
    result = find_contamination(spark, [{"text": page(question)}], [item])
    for table in ("items", "documents"):
        assert result.to_pandas(table)[["verdict", "score"]].values.tolist() == [["question", 1]]
