"""Benchmarks as their authors publish them, with items written for these tests."""

import gzip
import json

import pyarrow as pa
import pytest
from pyarrow.json import read_json

from ravenry import InputError
from tests.brute_force import rows
from tests.contamination.material import BAKER, FERRY, delimited, lines, read
from tests.io.reader import parquet

ASKED, CHOICES = "Which gas do plants take in?", ("oxygen", "carbon dioxide", "neon", "argon")
PASSAGE = "The mill at Orwick was rebuilt in stone."
LETTERED = [{"label": label, "text": text} for label, text in zip("ABCD", CHOICES, strict=True)]
COLUMNS = {"text": CHOICES, "label": ["1", "2", "3", "4"]}
MARKED = {choice: int(choice == CHOICES[1]) for choice in CHOICES}
CHOSEN = {"question": ASKED, "choices": CHOICES, "answer": CHOICES[1]}
ANSWERED = {"question": ASKED, "answer": "CO2"}
OPTIONS = "".join(f"\n({own['label']}) {own['text']}" for own in LETTERED)
TURNS = [("system", "Be brief."), ("user", ASKED), ("assistant", "CO2")]
SOURCED = f"This question refers to the following information.\n{PASSAGE}\n{ASKED}"

RECORDS = {
    "GSM8K": (ANSWERED, ANSWERED),
    "HumanEval": (
        {"task_id": "H/0", "prompt": ASKED, "entry_point": "f", "canonical_solution": "CO2", "test": "assert f()"},
        ANSWERED | {"id": "H/0"},
    ),
    "MBPP": ({"text": ASKED, "code": "CO2", "task_id": 11, "test_list": ["assert f()"]}, ANSWERED | {"id": "11"}),
    "MMLU on the hub": (
        {"question": SOURCED, "subject": "s", "choices": CHOICES, "answer": 1},
        CHOSEN | {"passage": PASSAGE},
    ),
    "SQuAD on the hub": (
        {"id": "q", "title": "T", "context": PASSAGE, "question": ASKED, "answers": {"text": ["CO2"]}},
        ANSWERED | {"id": "q", "passage": PASSAGE},
    ),
    "ARC": ({"id": "M", "question": {"stem": ASKED, "choices": LETTERED}, "answerKey": "B"}, CHOSEN | {"id": "M"}),
    "ARC on the hub": ({"question": ASKED, "choices": COLUMNS, "answerKey": "2"}, CHOSEN),
    "OpenBookQA on the hub": ({"question_stem": ASKED, "choices": COLUMNS, "answerKey": "2"}, CHOSEN),
    "HellaSwag": ({"ind": 4, "ctx_a": "Which", "ctx": ASKED, "endings": CHOICES, "label": "1"}, CHOSEN | {"id": "4"}),
    "TruthfulQA": ({"Type": "x", "Question": ASKED, "Best Answer": "CO2", "Correct Answers": "CO2; air"}, ANSWERED),
    "TruthfulQA's choices": ({"question": ASKED, "mc1_targets": MARKED}, CHOSEN),
    "BIG-Bench": ({"input": ASKED, "target_scores": MARKED}, CHOSEN),
    "BIG-Bench Hard": ({"input": f"{ASKED}\nOptions:{OPTIONS}", "target": "(B)"}, CHOSEN),
    "MT-Bench": (
        {"question_id": 81, "category": "c", "turns": [ASKED, "Why?"], "reference": ["CO2", "So."]},
        ANSWERED | {"id": "81", "passage": "Why?"},
    ),
    "chat": ({"messages": [{"role": role, "content": text} for role, text in TURNS]}, ANSWERED),
    "ShareGPT": ({"conversations": [{"from": "human", "value": ASKED}, {"from": "gpt", "value": "CO2"}]}, ANSWERED),
}  # fmt: skip


def parts(item):
    return {key: value for key, value in item._asdict().items() if value and key not in ("line", "text")}


@pytest.mark.parametrize("name", RECORDS)
def test_each_layout_gives_its_parts_in_json_and_parquet(write, name):
    record, expected = RECORDS[name]
    saved = {
        "a.jsonl.gz": gzip.compress(lines([record]).encode()),
        "a.json": json.dumps(record, indent=1),
        "b.json": json.dumps({"canary": "x", "examples": [record]}),
        "a.parquet": parquet(read_json(pa.BufferReader(lines([record]).encode()))),  # this keeps the order of keys
    }
    for file, content in saved.items():
        assert [parts(item) for item in read(write(file, content)).items] == [expected], file


def test_squad_gives_its_questions_and_its_clean_copy_keeps_the_nesting(write):
    def squad(*articles):
        data = [
            {"title": "T", "paragraphs": [{"context": PASSAGE, "qas": [question(id) for id in ids]}]}
            for ids in articles
        ]
        return {"version": "1.1", "data": data}

    def question(id):
        return {"id": id, "question": f"Why {id}?", "answers": [{"text": "stone", "answer_start": 34}]}

    file = read(write("dev.json", json.dumps(squad("ab", "c"))))
    assert [parts(item) for item in file.items] == [
        {"id": id, "question": f"Why {id}?", "passage": PASSAGE, "answer": "stone"} for id in "abc"
    ]
    assert json.loads(file.keeping([False, True, False])) == squad("b")
    assert json.loads(file.keeping([False] * 3)) == squad()


@pytest.mark.parametrize("separator", [",", ";"])
def test_a_table_with_no_header_keeps_whole_rows(write, separator):
    first, second = (separator.join([f'"{own}"', *CHOICES, "B"]) + "\r\n" for own in (ASKED, SOURCED))
    file = read(write("test.csv", "\ufeff" + first + second))
    assert [parts(item) for item in file.items] == [CHOSEN, CHOSEN | {"passage": PASSAGE}]
    assert [file.keeping(kept).decode() for kept in ([True, False], [False, True])] == [first, second]
    mgsm = read(write("zh.tsv", "一家面包店每天早上烤六十个面包，还剩多少？\t18\n"))
    assert [(item.question[:3], item.answer) for item in mgsm.items] == [("一家面", "18")]
    numbered = read(write("own.csv", f"7,{ASKED},CO2\n"), column="2", answer_column="3", item_id_column="1")
    assert [parts(item) for item in numbered.items] == [ANSWERED | {"id": "7"}]


def test_columns_per_benchmark_and_layouts_of_ones_own(cli, write, tmp_path):
    one, two = (
        write("one.csv", delimited([{"q": BAKER, "a": "18"}])),
        write("two.jsonl", lines([{"x": "y", "z": FERRY}])),
    )
    inputs = (
        "--corpus",
        write("c.txt", BAKER + FERRY),
        "--benchmark",
        one,
        "--benchmark",
        two,
        "--out",
        tmp_path / "out",
    )
    cli("contamination", *inputs, "--column", "one=q").refused("two.jsonl", "The columns are: x, z", "--layouts")
    cli("contamination", *inputs, "--column", "onee=q").refused("Did you mean 'one'")
    layouts = write("layouts.yaml", "mine:\n  question: z\n  id: x\n")
    cli("contamination", *inputs, "--column", "one=q", "--answer-column", "one=a", "--layouts", layouts).ok()
    found = [(item["id"], item["answer"], item["contaminated"]) for item in rows(tmp_path / "out", "items")]
    assert found == [(None, "18", True), ("y", "", True)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a:\n  questoin: z\n", "Did you mean 'question'"),
        ("a:\n  answer: z\n", "needs `question`"),
        ("- a", "must hold"),
    ],
)
def test_mistakes_in_layouts_are_named(write, text, message):
    with pytest.raises(InputError, match=message):
        read(write("a.jsonl", lines([ANSWERED])), layouts=write("layouts.yaml", text))
