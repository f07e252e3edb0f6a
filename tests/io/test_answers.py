"""Answers as APIs, chat apps and evaluation tools store them."""

import io
import json
import zipfile

import pandas as pd
import pytest

from ravenry import InputError
from ravenry.io.decoding_marks import without_end_tokens
from ravenry.io.generations import given_texts, read_texts
from ravenry.novelty.config import NoveltyOptions
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session
from tests.io.reader import jsonl

ASKED = {"role": "user", "content": "Who?"}
PROMPT = "The ferry left the northern quay a little after six"


def said(text, **more):
    return {"role": "assistant", "content": text, **more}


def openai(id, *texts):
    body = {"model": "m", "choices": [{"message": said(text)} for text in texts]}
    return {"id": f"batch_{id}", "custom_id": id, "response": {"status_code": 200, "body": body}, "error": None}


def node(parent, role=None, text=None, **more):
    content = {"content_type": "text", "parts": [text]}
    return {"parent": parent, "message": role and {"author": {"role": role}, "content": content, **more}}


def harness(id, text, filter):
    arguments = {"gen_args_0": {"arg_0": "Who?", "arg_1": {}}}
    return {"doc_id": id, "doc": {}, "target": "x", "arguments": arguments, "resps": [[text]], "filter": filter}


def read(source, prompts=None, **settings):
    run = Run("novelty", options := NoveltyOptions(**settings))
    return given_texts(Session(), source, prompts, options, run), run


OUTPUT = [
    {"type": "reasoning", "summary": [{"text": "Hm."}]},
    said([{"type": "output_text", "text": "Bo"}], type="message"),
]
LAYOUTS = {
    "openai batch": [openai("a", "Ann", "Bo")],
    "openai responses": [
        openai("a", "Ann"),
        {"custom_id": "b", "response": {"body": {"model": "m", "output": OUTPUT}}},
    ],
    "anthropic batch": [
        {"custom_id": text, "result": {"type": "succeeded", "message": said([{"type": "text", "text": text}])}}
        for text in ("Ann", "Bo")
    ],
    "gemini batch": [
        {"response": {"candidates": [{"content": {"role": "model", "parts": [{"text": t}]}} for t in ("Ann", "Bo")]}}
    ],
    "chatgpt": [
        {
            "title": "Names",
            "mapping": {
                "r": node(None),
                "u": node("r", "user", "Who?"),
                "a": node("u", "assistant", "Ann"),
                "t": node("u", "assistant", "search()", recipient="browser"),
                "b": node("t", "assistant", "Bo"),
            },
        }
    ],
    "claude": [
        {
            "uuid": text,
            "chat_messages": [
                {"sender": "human", "text": "Who?"},
                {"sender": "assistant", "text": text, "content": []},
            ],
        }
        for text in ("Ann", "Bo")
    ],
    "mt-bench": [{"question_id": 1, "model_id": "m", "choices": [{"index": 0, "turns": ["Ann", "Bo"]}]}],
    "arena-hard 1": [
        {"question_id": t, "choices": [{"turns": [{"content": t, "token_len": 1}]}]} for t in ("Ann", "Bo")
    ],
    "arena-hard 2": [{"uid": t, "messages": [ASKED, said({"answer": t, "thought": "Hm."})]} for t in ("Ann", "Bo")],
    "harness": [harness(id, text, filter) for filter in ("strict", "loose") for id, text in enumerate(["Ann", "Bo"])],
    "lighteval": [{"doc": {"query": "Who?"}, "model_response": {"text": ["Ann", "Bo"]}}],
    "pairs": [{"prompt": "Who?", "chosen": "Ann", "rejected": "Bo"}],
    "pairs of chats": [
        {"chosen": [ASKED, said("Ann")], "rejected": [ASKED, said("Bo")], "messages": [ASKED, said("Ann")]}
    ],
    "pairs of transcripts": [
        {"chosen": "\n\nHuman: Who?\n\nAssistant: Ann", "rejected": "\n\nHuman: Who?\n\nAssistant: Bo"}
    ],
    "samples": [{"question": "Who?", "responses": ["Ann", "Bo"]}],
    "vllm": [{"prompt": "Who?", "outputs": [{"index": 0, "text": "Ann"}, {"index": 1, "text": "Bo"}]}],
    "pipeline": [[{"generated_text": "Ann"}], [{"generated_text": "Bo"}]],
    "predictions": [{"text": "The source.", "predict": text, "label": "Cy"} for text in ("Ann", "Bo")],
    "a class beside": [{"response": text, "prediction": 1} for text in ("Ann", "Bo")],
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_gives_its_answers(layout, write):
    rows = LAYOUTS[layout]
    for path in (write("a.jsonl", jsonl(*rows)), write("a.json", json.dumps(rows, indent=1))):
        (texts,), run = read(path)
        assert texts.generations == ["Ann", "Bo"] and not run.warnings
        assert {prompt.split("\n")[0] for prompt in texts.prompts} in ({"Who?"}, {""})


def test_a_cell_may_hold_a_list_of_samples(write):
    path = write("a.csv", pd.DataFrame(LAYOUTS["samples"]).to_csv(index=False))
    assert read(path)[0][0].generations == ["Ann", "Bo"]


def test_a_spreadsheets_total_and_a_blank_model_make_no_model(write):
    (texts,), run = read(write("a.csv", "id,model,response\n1,m,Ann\n2,,Bo\nTotal,,\n"))
    assert texts.generations == ["Ann", "Bo"] and run.skipped == {"rows_of_totals": 1}


def test_an_inspect_log_gives_only_what_the_model_generated(write):
    turns = [ASKED, said("An example.", source="input"), ASKED, said("attachment://1", source="generate")]
    samples = [
        {"id": 1, "messages": turns, "attachments": {"1": "Ann"}},
        {"id": 2, "messages": [ASKED], "error": {"message": "x"}},
    ]
    with zipfile.ZipFile(out := io.BytesIO(), "w") as log:
        log.writestr(
            "header.json", json.dumps({"version": 2, "status": "success", "eval": {"model": "m", "task": "t"}})
        )
        for sample in samples:
            log.writestr(f"samples/{sample['id']}.json", json.dumps(sample))
    write("logs/logs.json", "{}")
    (texts,), run = read(write("logs/a.eval", out.getvalue()).parent)
    assert (texts.prompts, texts.generations, texts.ids) == (["Who?\nAn example.\nWho?\n"], ["Ann"], ["1"])
    assert texts.meta[0] == {"model": "m", "task": "t", "turn": "2"} and run.skipped["failed_requests"] == 1


def test_failed_requests_are_counted():
    failures = [
        {"custom_id": "x", "response": None, "error": {"code": "server_error"}},
        {
            "custom_id": "y",
            "response": {"status_code": 400, "body": {"error": {"message": "Too long."}}},
            "error": None,
        },
        {"custom_id": "z", "result": {"type": "expired"}},
    ]
    (texts,), run = read([*failures, openai("a", "Ann")])
    assert (texts.generations, texts.ids, run.skipped) == (["Ann"], ["a"], {"failed_requests": 3})
    with pytest.raises(InputError, match="every request failed"):
        read(failures)


def test_a_log_of_likelihoods_is_refused():
    with pytest.raises(InputError, match="likelihoods of choices"):
        read([harness(0, "", "none") | {"resps": [[["-3.2", "False"]], [["-1.5", "True"]]]}])


def test_prompts_pair_by_id():
    requests = [{"custom_id": id, "body": {"messages": [{"role": "user", "content": id * 2}]}} for id in "abc"]
    assert read([openai("c", "Ann"), openai("a", "Bo", "Cy")], requests)[0][0].prompts == ["cc\n", "aa\n", "aa\n"]
    answers = [{"id": 2, "response": "Bo"}, {"id": 1, "response": "Ann"}]
    assert read(answers, [{"id": 1, "prompt": "one"}, {"id": 2, "prompt": "two"}])[0][0].prompts == ["two", "one"]
    with pytest.raises(InputError, match="no prompt with the id '2'"):
        read(answers, [{"id": 0, "prompt": "one"}, {"id": 1, "prompt": "two"}])
    with pytest.raises(InputError, match="no prompt with the id 'a'"):
        read([openai("a", "Ann")], ["A batch comes in no order."])


def test_later_turns_know_what_the_user_supplied():
    (texts,), _ = read(LAYOUTS["mt-bench"], [{"question_id": 1, "turns": ["Who?", "And?"]}])
    assert texts.prompts == ["Who?\n", "Who?\nAnn\nAnd?\n"] and texts.supplied == ["Who?\n", "Who?\nAnd?\n"]
    (texts,), _ = read([{"topic": "names", "messages": [ASKED, said("Ann"), ASKED, said("Bo")]}])
    assert texts.supplied == ["Who?\n", "Who?\nWho?\n"]
    assert texts.meta == [{"topic": "names", "turn": "1"}, {"topic": "names", "turn": "2"}]


def test_each_model_in_a_file_is_a_model(write):
    rows = [{"model": model, "text": f"{model} {n}"} for n in range(2) for model in ("small", "big")]
    path, options = write("log.jsonl", jsonl(*rows)), NoveltyOptions()
    models, _ = read(path, ["one", "two"])
    assert [(own.name, own.prompts, own.generations) for own in models] == [
        (name, ["one", "two"], [f"{name} 0", f"{name} 1"]) for name in ("big", "small")
    ]
    named = read_texts(Session(), [f"run={path}"], [], options, Run("novelty", options))
    assert [own.name for own in named] == ["run (big)", "run (small)"]
    sweep = pd.DataFrame({"setting": ["k=1", "k=9"], "text": ["a", "b"]})
    assert [own.name for own in read({"m": sweep})[0]] == ["m (k=1)", "m (k=9)"]
    arena = {"prompt": "Who?", "model_a": "x", "model_b": "y", "response_a": "Ann", "response_b": "Bo"}
    assert [(own.name, own.generations) for own in read([arena])[0]] == [("x", ["Ann"]), ("y", ["Bo"])]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ann.<|im_end|>\n" + "<|endoftext|>" * 5000, "Ann."),
        ("<pad><pad> Ann.</s><pad>", " Ann."),
        ("<s> Ann.</s>", " Ann."),
        ("<bos>Ann.<end_of_turn>\n<eos>", "Ann."),
        ("Ann.<|endoftext|>Bo.\n", "Ann.\nBo.\n"),
        ("<s>Ann</s> Bo", "<s>Ann</s> Bo"),
        ("Ann . <eos>", "Ann . <eos>"),
    ],
    ids=range(7),
)
def test_end_and_padding_tokens_are_no_words(text, expected):
    assert without_end_tokens(text) == expected


def test_a_prompt_in_front_of_its_text_is_taken_off():
    rows = [{"prompt": PROMPT, "text": f"<s>{PROMPT.replace(' ', '  ')} and sank.</s>"}]
    rows += [{"prompt": "The ferry", "text": "The ferry sank."}, *[{"prompt": "Who?", "text": "Ann"}] * 3]
    assert read(rows)[0][0].generations[:2] == [" and sank.", "The ferry sank."]
    assert read(rows[:2])[0][0].generations == [" and sank.", " sank."]
    assert read(rows, eos="</s>")[0][0].generations[0] == rows[0]["text"]
    echo = {"messages": [{"role": "user", "content": PROMPT}, said(f"{PROMPT}\nand sank.")]}
    assert read([echo])[0][0].generations == [f"{PROMPT}\nand sank."]
    templated = "<|im_start|>user\nWho?<|im_end|>\n<|im_start|>assistant\nAnn<|im_end|>"
    assert read([templated])[0][0].generations == ["Ann"]


def test_each_named_column_of_a_spreadsheet_is_a_model(write):
    path = write("sheet.csv", "Prompt,GPT-4.1,Claude\nWho?,Ann,Bo\nWhere?,Rome,Rome\n")
    models, _ = read(path, generation_column=["GPT-4.1", "Claude"])
    assert {own.name: own.generations for own in models} == {"GPT-4.1": ["Ann", "Rome"], "Claude": ["Bo", "Rome"]}
    assert [own.prompts for own in models] == [["Who?", "Where?"]] * 2
    with pytest.raises(InputError, match="there is no column 'Gemini'"):
        read(path, generation_column=["Claude", "Gemini"])


def test_a_column_that_may_hold_the_true_answers_must_be_named(write):
    with pytest.raises(InputError, match=r"true answer or a model's\. .* give --generation-column Answer"):
        read(write("sheet.csv", "Question,Answer\nWho?,Ann\n"))


@pytest.mark.parametrize(
    ("user", "assistant"), [("User: ", "Assistant: "), ("You said:\n", "ChatGPT said:\n"), ("**Human:** ", "**AI:** ")]
)
def test_a_typed_chat_gives_only_the_assistants_turns(write, user, assistant):
    (texts,), _ = read(write("chat.txt", f"\n{user}Who?\n{assistant}Ann,\n\nor Bo\n\n{user}Where?\n{assistant}Rome\n"))
    assert texts.generations == ["Ann,\n\nor Bo", "Rome"]
    assert texts.prompts[0] == "Who?\n"


@pytest.mark.parametrize("lines", [["A play", "User: Who?", "AI: Ann"], ["Assistant: Ann", "Assistant: Bo"]])
def test_labels_in_a_file_of_answers_make_no_chat(write, lines):
    (texts,), _ = read(write("answers.txt", "\n".join(lines)))
    assert texts.generations == lines
