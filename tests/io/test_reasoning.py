"""Reasoning in a text or a chat log is no part of the answer."""

import json

import pytest

from ravenry import audit_novelty, trace_texts
from ravenry.io.config import GenerationSettings
from ravenry.io.generations import read_texts
from ravenry.io.reasoning import split_reasoning
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session

CHANNELS = "<|channel|>analysis<|message|>Hm so.<|end|><|start|>assistant<|channel|>final<|message|>Oslo<|return|>"


@pytest.mark.parametrize(
    "text",
    [
        "<think>\nHm so.\n</think>\n\nOslo",
        "Hm so.\n</think>\nOslo",
        "[THINK]Hm so.[/THINK]Oslo",
        "<Thinking>Hm so.</Thinking> <answer>Oslo</answer>",
        "<|begin_of_thought|>Hm so.<|end_of_thought|><|begin_of_solution|>Oslo<|end_of_solution|>",
        CHANNELS,
        "analysisHm so.assistantfinalOslo",
    ],
)
def test_each_way_of_marking_it(text):
    assert split_reasoning(text) == ("Oslo", "Hm so.")


@pytest.mark.parametrize("text", ["<think>Hm so", "<|channel|>analysis<|message|>Hm so", "analysisHm so"])
def test_reasoning_that_never_ends_leaves_no_answer(text):
    assert split_reasoning(text) == split_reasoning("Hm so", opened=True) == ("", "Hm so")


@pytest.mark.parametrize("text", [" Oslo \n", "analysis of Oslo", "Write `<think>`, then `</think>`.", "A <think> tag"])
def test_other_text_is_left_as_it_is(text):
    assert split_reasoning(text) == (text, None)


def test_a_log_gives_only_its_answers(tmp_path):
    replies = [
        [{"content": "<think>Hm</think>Oslo"}],
        [{"content": "Oslo", "reasoning_content": "Hm"}],
        [{"content": [{"type": "reasoning", "text": "Hm"}, {"type": "text", "text": "Oslo"}]}],
        [{"content": "Hm", "channel": "analysis"}, {"content": "Oslo", "channel": "final"}],
        [{"content": CHANNELS}],
        [{"content": "<think>Hm"}],
    ]
    chats = ([{"role": "user", "content": "Where?"}, *({"role": "assistant", **one} for one in own)] for own in replies)
    (log := tmp_path / "log.jsonl").write_text("".join(json.dumps({"messages": chat}) + "\n" for chat in chats))
    run = Run("test", options := GenerationSettings())
    (texts,) = read_texts(Session(), [str(log)], [], options, run)
    assert texts.generations == ["Oslo"] * 5 + [""]
    assert texts.reasoning == ["Hm"] * 4 + ["Hm so.", "Hm"]
    assert run.skipped == {"replies_with_reasoning": 3, "replies_with_only_reasoning": 1}


@pytest.mark.parametrize(("audit", "table"), [(audit_novelty, "passages"), (trace_texts, "texts")])
def test_it_is_kept_in_a_column_of_its_own(spark, write, audit, table):
    rows = [{"text": "Oslo", "reasoning_content": "Hm"}, {"text": "<think>So</think>Rome"}, {"text": "Lima"}]
    log = write("log.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    found = audit(spark, write("corpus.txt", "Hm So Oslo"), log).to_arrow()[table]
    assert found.select(["text", "reasoning"])[:3].to_pydict() == {
        "text": ["Oslo", "Rome", "Lima"],
        "reasoning": ["Hm", "So", None],
    }
