"""Chat records, as a corpus and as generations."""

import csv
import io
import json
from collections import Counter
from dataclasses import replace

import pandas as pd
import pyarrow as pa
import pytest

from ravenry import InputError, audit_novelty, count_phrases
from ravenry.io import files
from ravenry.io.answers import GENERATIONS, AnswerReader
from ravenry.io.blocks import Faults
from ravenry.io.columns import Wanted
from ravenry.io.generations import given_texts
from ravenry.io.row_text import GAP
from ravenry.io.rows import file_rows
from ravenry.novelty.config import NoveltyOptions
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session
from tests.brute_force import spans_of
from tests.io.reader import arrow, jsonl, parquet, remote, texts, workbook

DOCUMENT = Wanted(chat="document", all_text=True)
TURNS = [("system", "Be brief."), ("user", "Who built it?"), ("assistant", "A miller.")]
TURNS += [("user", "When?"), ("assistant", "In 1820.")]
SHAREGPT = {"system": "system", "user": "human", "assistant": "gpt"}
IMAGE = {"type": "image_url", "text": None}


def messages(*turns):
    return [{"role": role, "content": text} for role, text in turns]


LAYOUTS = {
    "messages": {"messages": messages(*TURNS)},
    "parts": {"messages": [{"role": role, "content": [IMAGE, {"type": "text", "text": text}]} for role, text in TURNS]},
    "sharegpt": {"conversations": [{"from": SHAREGPT[role], "value": text} for role, text in TURNS]},
    "system apart": {"system": TURNS[0][1], "Conversation": messages(*TURNS[1:])},
    "strings": {"system": TURNS[0][1], "conversations": [text for _, text in TURNS[1:]]},
    "with a label": {"messages": messages(*TURNS), "source": "web"},
    "as pandas writes it": {"messages": repr(messages(*TURNS))},
    "in a cell": {"messages": json.dumps(messages(*TURNS))},
}


def saved(record):
    """A record in each format that can hold it."""
    table = pa.Table.from_pylist([record])
    cells = [value if isinstance(value, str) else json.dumps(value) for value in record.values()]
    csv.writer(text := io.StringIO()).writerows([list(record), cells])
    return {
        "a.jsonl": jsonl(record),
        "a.json": json.dumps([record], indent=2),
        "a.parquet": parquet(table),
        "a.arrow": arrow(table),
        "a.csv": text.getvalue(),
        "a.xlsx": workbook(chats=[list(record), cells]),
    }


def answers(name, data, wanted=GENERATIONS):
    data = data if isinstance(data, bytes) else data.encode()
    rows = file_rows(name, data, files.Reading(wanted, passages=True), Faults())
    return [(answer.prompt, answer.text) for _, own in AnswerReader(rows, Faults(), wanted, None) for answer in own]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_in_every_format(layout):
    for name, data in saved(LAYOUTS[layout]).items():
        assert texts(name, data, wanted=DOCUMENT) == ["\n".join(text for _, text in TURNS)], name
        assert texts(name, data, wanted=replace(DOCUMENT, roles=["assistant"])) == [f"A miller.\n{GAP}\nIn 1820."]
        assert answers(name, data) == [
            ("Be brief.\nWho built it?\n", "A miller."),
            ("Be brief.\nWho built it?\nA miller.\nWhen?\n", "In 1820."),
        ]


@pytest.mark.parametrize(
    "record",
    [
        {"instruction": "Name it.", "input": "A mill", "output": "Orwick"},
        {"Instruction": "Name it.", "context": "A mill", "response": "Orwick", "category": "qa"},
    ],
)
def test_instruction_rows(record):
    for name, data in saved(record).items():
        assert texts(name, data, wanted=DOCUMENT) == ["Name it.\nA mill\nOrwick"]
        assert texts(name, data, wanted=replace(DOCUMENT, roles=["user"])) == ["Name it.\nA mill"]
        assert answers(name, data) == [("Name it.\nA mill\n", "Orwick")]


def test_a_field_that_only_a_late_record_has_is_read():
    records = [{"instruction": "a", "output": "b"}] * 60 + [{"instruction": "c", "input": "d", "output": "e"}]
    assert texts("a.jsonl", jsonl(*records), wanted=DOCUMENT)[-1] == "c\nd\ne"


def test_columns_that_are_only_named_like_conversations():
    for record in ({"conversation": "Ann: Hello"}, {"conversation": "c-17", "messages": 2, "content": "Ann: Hello"}):
        assert texts("a.jsonl", jsonl(record), wanted=DOCUMENT) == ["Ann: Hello"]
    transcript = jsonl({"conversation": "Ann: Hello", "response": "Hi"})
    assert texts("a.jsonl", transcript, wanted=DOCUMENT) == ["Ann: Hello\nHi"]
    for record in ({"conversation": "Ann: Hello"}, {"messages": 2, "response": "Ann: Hello"}):
        assert [text for _, text in answers("a.jsonl", jsonl(record))] == ["Ann: Hello"]


def test_several_text_columns_are_joined():
    record = {"title": "Mills", "year": 1820, "body": "Of stone.", "url": "x"}
    for name, data in saved(record).items():
        assert texts(name, data, wanted=Wanted(["body", "title", "year"])) == ["Of stone.\nMills\n1820"]
    rows = jsonl({"a": "one", "b": "two"}, {"a": None, "b": "three"}, {"a": "four"})
    assert texts("a.jsonl", rows, wanted=Wanted(["a", "b"])) == ["one\ntwo", "three", "four"]


def test_reasoning_and_tools_are_training_text_but_no_answer():
    call = {"type": "function", "function": {"name": "find", "arguments": '{"q": "mill"}'}}
    record = {
        "messages": [
            {"role": "user", "content": "Look."},
            {"role": "assistant", "content": None, "tool_calls": [call]},
            {"role": "user", "content": [{"type": "tool_result", "content": [{"type": "text", "text": "Orwick"}]}]},
            {"role": "assistant", "content": [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": "Ok"}]},
        ]
    }
    assert texts("a.jsonl", jsonl(record), wanted=DOCUMENT) == ['Look.\n{"q": "mill"}\nOrwick\nHm.\nOk']
    assert answers("a.jsonl", jsonl(record)) == [('Look.\n{"q": "mill"}\nOrwick\n', "Ok")]


ASKED, ANSWERED = messages(("user", "Who?")), messages(("assistant", "A miller."))


@pytest.mark.parametrize(
    ("record", "column"),
    [
        ({"messages": ASKED, "response": "A miller."}, None),
        ({"messages": ASKED + ANSWERED, "response": "A miller."}, None),
        ({"messages": ASKED, "response": ANSWERED[0]}, None),
        ({"prompt": ASKED, "completion": ANSWERED}, None),
        ({"prompt": "Who?", "messages": ASKED + ANSWERED}, None),
        ({"messages": ASKED + ANSWERED, "text": "<user>Who?<bot>A miller."}, None),
        ({"prompt": "Who?", "chosen": ASKED + ANSWERED, "rejected": []}, "chosen"),
        ({"messages": ASKED, "body": {"choices": [{"message": ANSWERED[0]}]}}, "body.choices.0.message.content"),
    ],
)
def test_logs_that_keep_the_answer_apart(record, column):
    assert answers("a.jsonl", jsonl(record), replace(GENERATIONS, text=column)) == [("Who?\n", "A miller.")]


@pytest.mark.parametrize(
    ("record", "wanted", "cause"),
    [
        ({"messages": [{"content": "a"}]}, DOCUMENT, "line 1: the column 'messages' has no `role`"),
        ({"messages": [{"role": "user", "said": "a"}]}, DOCUMENT, "no `content` or `value` in its turn 1, only said"),
        ({"messages": '[{"role": "user", "cont'}, DOCUMENT, "broken or cut short"),
        ({"messages": None}, DOCUMENT, "the text is null"),
        ({"text": "a"}, replace(DOCUMENT, roles=["user"]), "not a chat, so --roles cannot choose"),
        ({"messages": messages(("Ann", "a"))}, replace(DOCUMENT, roles=["user"]), "the role 'ann'"),
    ],
)
def test_what_is_not_a_chat_is_refused(record, wanted, cause):
    with pytest.raises(InputError, match=f"a.jsonl.*{cause}"):
        texts("a.jsonl", jsonl(record), wanted=wanted)


def passages(session, source):
    options = NoveltyOptions()
    run = Run("novelty", options)
    return given_texts(session, source, None, options, run)[0], run


def test_passages_keep_their_conversations_ids_and_unanswered_ones_are_counted(write):
    records = [{"messages": messages(*TURNS)}, {"messages": ASKED}, {"messages": ASKED + ANSWERED}]
    found, run = passages(Session(), write("log.jsonl", jsonl(*records)))
    assert found.ids == ["0", "0", "2"] and run.skipped == Counter(conversations_without_answer=1)
    named = [{"conversation_id": f"c{number}", **record} for number, record in enumerate(records)]
    assert passages(Session(), named)[0].ids == passages(Session(), pd.DataFrame(named))[0].ids == ["c0", "c0", "c2"]
    with pytest.raises(InputError, match="no turn has the role `assistant`"):
        passages(Session(), [{"messages": messages(("Ann", "a"), ("Bo", "b"))}])


def test_tables_and_remote_files(spark, write):
    record = {"id": "c1", **LAYOUTS["parts"]}
    path = write("chat.parquet", saved(record)["a.parquet"])
    frame = spark.read.parquet(str(path))
    inferred = spark.createDataFrame([("c1", messages(*TURNS))], ["id", "messages"])  # a list of maps
    for corpus in (frame, inferred, remote(path), [record]):
        phrases = ["miller. When?", "A miller.", "miller. In"]
        assert [row["count"] for row in count_phrases(spark, corpus, phrases, samples=0).collect()] == [1, 1, 0]
    narrowed = count_phrases(spark, frame, ["miller. In", "When?", "In 1820."], roles="gpt").collect()
    assert [row["count"] for row in narrowed] == [0, 0, 1] and narrowed[2]["samples"][0]["document"] == "c1"
    assert passages(Session(spark), frame)[0][2:] == passages(Session(), path)[0][2:]


def test_a_chat_beside_a_text_column_is_read_too(spark, write):
    corpus = write("c.jsonl", jsonl({"text": "a title", "messages": messages(*TURNS)}))
    result = audit_novelty(spark, corpus, ["Who built it?"], min_span=3)
    assert not result.warnings and [span["count"] for span in spans_of(result)] == [1]


@pytest.mark.parametrize(
    ("row", "prompt"),
    [
        ({"question": "Who?"}, "Who?\n"),
        ({"input": "Who?"}, "Who?\n"),
        ({"question": "Who?", "context": "A mill."}, "Who?\nA mill.\n"),
        ({"question": "Who?", "prompt": "Q: Who?"}, "Q: Who?"),
    ],
)
def test_a_question_or_an_input_is_the_prompt_of_its_answer(row, prompt, write):
    path, options = write("answers.jsonl", jsonl(row | {"response": "A miller."})), NoveltyOptions()
    (read,) = given_texts(Session(), str(path), None, options, Run("novelty", options))
    assert (list(read.prompts), list(read.generations)) == ([prompt], ["A miller."])
