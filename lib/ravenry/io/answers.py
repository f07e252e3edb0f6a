"""From the rows of a log to a model's answers, each with its prompt. A row may hold none, one or many.

- Batch results of OpenAI, Anthropic and Gemini, and saved OpenAI responses, have an answer in each choice.
- Chats, and the exports of ChatGPT and Claude, have one in each turn of the assistant, on every branch. Its prompt is
  the turns before it, so a conversation's prompts grow with the square of its turns. It is refused once what stands
  before each turn adds up to 400 million characters, as 1,300 turns of 500 characters do. A turn that only calls tools
  is no answer.
- So has a text file that opens with `User:`, `Human:`, `You:` or `System:`, and has lines that start with `Assistant:`,
  `AI:`, `ChatGPT:` or the like.
- MT-Bench and Arena-Hard have one in each turn. The prompts are in the row, or in the file of questions.
- Logs of lm-evaluation-harness, lighteval and Inspect have one in each response. A log of likelihoods is refused.
- Preference pairs and Chatbot Arena's battles have one on each side, and in the model's earlier turns.

Any other row is read by its columns. The answer is one of `generation`, `generated_text`, `completion`, `continuation`,
`output`, `response`, `prediction`, `predict`, `model_output` and their like; else `text`; else a chat; else `content`
or `body`; else the only column with strings in it, except in CSV. A list holds a sample in each item.
`answer` is not among these names, since a benchmark keeps its true answer there. If `--generation-column` names several
columns, each is a model.

The prompt is `prompt` or `prompts`; else the chat before the answer; else `instruction`, `question`, `input`, `query`
or `problem`, with any `input` or `context`. A `system` column comes first. The id is `custom_id`, a document's id,
`request_id`, `sample_id`, `example_id`, `question_id`, `task_id`, `prompt_id`, `uid` or `instance_id`.

The answers of one row share its id, or without one its number from 0. Each carries the row's short fields, its `turn`
among the assistant's from 1, and its `sample` or `field` where a row has several. A failed request, or a conversation
with no answer, is counted with a warning.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ravenry.io.answer_layouts import AnswerLayout, each_at, layout_of
from ravenry.io.blocks import BadInput, Faults, Row
from ravenry.io.cells import number, written_list
from ravenry.io.chat import (
    REASONING_KEYS,
    Turn,
    are_fields_of_turn,
    holds_turns,
    is_chat,
    transcript_turns,
    typed_turns,
)
from ravenry.io.columns import (
    CONVERSATION,
    CONVERSATION_NAMES,
    MATERIAL_NAMES,
    PROMPT_NAMES,
    SYSTEM_NAMES,
    TEXT_NAMES,
    Speaker,
    Wanted,
    present,
    speakers_among,
)
from ravenry.io.config import ASSISTANT, ROLES, USER
from ravenry.io.delimited import is_total
from ravenry.io.fields import by_plain_name, first_value, listed_columns, plain, value_at
from ravenry.io.metadata import Meta, describe
from ravenry.io.passages import GENERATION_NAMES, PROMPTS, ROW_ID_NAMES, columns_of, first_rows
from ravenry.io.row_text import KINDS, NoText, RowText, first_label, label, not_a_string, speaker_turns
from ravenry.io.rows import RowSource

FAILED = "failed_requests"
UNANSWERED = "conversations_without_answer"
UNKNOWN_ROLES = "turns_of_unknown_roles"
GENERATIONS = Wanted(
    text_flag="--generation-column",
    usual=(GENERATION_NAMES, TEXT_NAMES[:1], TEXT_NAMES[1:]),
    never=(*PROMPT_NAMES, *REASONING_KEYS, "model", "setting", "passage", "error", "status", "role"),
    doubtful=("answer", "answers"),
    usual_ids=(*ROW_ID_NAMES, "conversation_id", "chat_id"),
    chat="document",
)
_MODEL_NAMES = ("model", "model_id", "model_name")
_REQUEST_NAMES = ("instruction", "question", "input", "query", "problem")
_SAMPLE_TEXTS = (*GENERATION_NAMES, "message", "text", "content")
_NO_META: Meta = {}
_MOST_HISTORY = 400_000_000


class Answer(NamedTuple):
    text: str
    prompt: str | None = None
    """All that came before it. None if its row does not say."""
    reasoning: str | None = None
    supplied: str | None = None
    """What the user, the system and tools gave, if the prompt also has turns of the model's own."""
    earlier: tuple[str, ...] | None = None
    """The model's earlier turns, where the user's turns between them are in a file of prompts."""
    is_reply: bool = False
    """Whether it came as a chat's turn, so that no program can have put its prompt in front of it."""
    is_of_batch: bool = False
    """Whether it is one of a batch's results, which come in any order."""
    id: str | None = None
    model: str = ""
    meta: Meta = _NO_META


class Request(NamedTuple):
    """A row of a file of prompts."""

    text: str
    id: str | None = None
    later: tuple[str, ...] = ()
    """The user's next turns."""


def parse_requests(
    source: RowSource, faults: Faults, column: str | None, id_column: str | None
) -> Iterator[tuple[Row, Request]]:
    """Each prompt: the text in the `column` that the user named or in a usual one, or else a request to a model."""
    ids = [*filter(None, [id_column]), *ROW_ID_NAMES]
    wanted = replace(PROMPTS, text=column, usual=(*PROMPTS.usual, _REQUEST_NAMES), usual_ids=ids)
    row_text, sample = None, first_rows(source)
    for row in source.rows:
        layout = None if column else layout_of(row.values, "requests", PROMPT_NAMES)
        if layout is None:
            row_text = row_text or RowText(wanted, columns_of(source, wanted, [*sample, row]), faults)
            yield from ((row, Request(record.text, record.id)) for record in row_text.records([row]))
            continue
        try:
            turns = [turn for path in layout.prompt for turn in _turns_at(row.values, Speaker(path, USER), wanted)]
        except NoText as fault:
            raise BadInput(fault.cause, row.where, fault.remedy) from None
        later = (_text_of_sample(turn) for turn in value_at(row.values, layout.later or "") or ())
        id = first_label(row.values, (*filter(None, [id_column]), *layout.id, *ROW_ID_NAMES))
        yield row, Request("".join(map(_as_lines, turns)), id, tuple(map(str, later)))


class AnswerReader:
    """Reads the answers in one file, table or list."""

    def __init__(self, source: RowSource, faults: Faults, wanted: Wanted, prompt_column: str | None) -> None:
        source = _as_typed_chat(source) if source.format == "text" else source
        self._source, self._faults, self._wanted, self._prompt_column = source, faults, wanted, prompt_column
        self._sample = first_rows(source)
        self._usual: AnswerLayout | None = None
        self._asking_by_keys: dict[tuple[tuple[str, ...], str], list[Speaker]] = {}
        self._seen_ids: set[str | None] = set()

    def __iter__(self) -> Iterator[tuple[Row, list[Answer]]]:
        """Each row with its answers. A failed request has none."""
        self._check_named_columns()
        for row in self._source.rows:
            try:
                yield row, self._answers(row)
            except NoText as fault:
                raise BadInput(fault.cause, row.where, fault.remedy) from None

    def _check_named_columns(self) -> None:
        rows = [row.values for row in self._sample if isinstance(row.values, dict)]
        columns = self._source.columns or list(dict.fromkeys(name for row in rows for name in row))
        id = self._wanted.id
        if id and rows and not present(columns, [id]) and all(value_at(row, id) is None for row in rows):
            raise BadInput(f"there is no id column {id!r}", remedy=listed_columns(columns))
        for name in self._wanted.named if len(self._wanted.named) > 1 else ():
            if rows and not present(columns, [name]) and all(value_at(row, name) is None for row in rows):
                raise BadInput(f"there is no column {name!r}", remedy=listed_columns(columns))

    def _answers(self, row: Row) -> list[Answer]:
        values = row.values
        if isinstance(values, list):  # a conversation, or the samples that a pipeline of transformers gives
            values = {"messages" if is_chat(values) else "samples": values}
        if isinstance(values, str):
            return [Answer(values)]
        if not isinstance(values, dict):
            raise NoText(f"the record is {KINDS.get(type(values), 'a string')}, not an object")
        layout = self._layout_of(row._replace(values=values))
        id = first_label(values, [self._wanted.id] if self._wanted.id else (*layout.id, *self._wanted.usual_ids))
        if layout.repeats:
            _check_is_generated(values)
            if id in self._seen_ids:
                return []
            self._seen_ids.add(id)
        samples = [(path, value) for path in layout.answers for value in each_at(values, path) if value is not None]
        if not samples:
            return self._without_answer(values, layout, id)
        if self._source.is_delimited and samples[0][1] == "" and is_total(list(values.values())):
            self._faults.counts["rows_of_totals"] += 1
            return []
        asking = self._asking(values, layout)
        read = [path.partition(".")[0] for path in (*layout.answers, *(own.column for own in asking))]
        spelled = by_plain_name(tuple(values))
        meta = describe(values, [spelled.get(plain(name), name) for name in read], self._wanted.keep)
        meta = {name: shown for name, shown in meta.items() if shown != id or name in self._wanted.keep}
        answers = list(self._of_samples(values, layout, samples, asking))
        if not answers:
            self._faults.counts[UNANSWERED] += 1
        return [self._described(answer, values, layout, id, meta) for answer in answers]

    def _layout_of(self, row: Row) -> AnswerLayout:
        """The row's known layout, or the file's usual columns. The column that the user named overrides both."""
        known = layout_of(row.values, "answers", GENERATION_NAMES)
        if len(self._wanted.named) > 1:
            return (known or AnswerLayout())._replace(answers=self._wanted.named, form=None, history=False)
        if known and not self._wanted.named:
            return known
        if known:
            return known._replace(answers=self._wanted.named, form=None, models=(), history=False)
        if self._usual is None:
            if _has_failed(row.values) and first_value(row.values, self._wanted.names) is None:
                return AnswerLayout(may_fail=True)
            rows = [own for own in self._sample if not layout_of(own.values, "answers", GENERATION_NAMES)]
            self._usual = AnswerLayout(answers=[self._text_column([*rows, row])])
        return self._usual

    def _text_column(self, rows: list[Row]) -> str:
        """A column of scores or labels may be named like the answers, and is passed over."""
        figures = {
            plain(name)
            for row in rows
            if isinstance(row.values, dict)
            for name, value in row.values.items()
            if isinstance(value, int | float)
        }
        usual = [[name for name in group if name not in figures] for group in self._wanted.usual]
        columns = columns_of(self._source, replace(self._wanted, usual=usual, id=None), rows)
        assert columns is not None
        return columns.text

    def _without_answer(self, values: dict[str, Any], layout: AnswerLayout, id: str | None) -> list[Answer]:
        """A refused or failed row of `generate_texts` keeps its place, with no text."""
        if "status" in values and "passage" in values:
            return [self._described(Answer("", label(values.get("prompt"))), values, layout, id, _NO_META)]
        if layout.may_fail or _has_failed(values):
            self._faults.counts[FAILED] += 1
            return []
        name = layout.answers[0]
        if plain(name.partition(".")[0]) not in by_plain_name(tuple(values)):
            raise NoText(f"the record has no field {name!r}", f"Its fields are: {', '.join(list(values)[:40])}.")
        raise not_a_string(name, None, self._wanted.text_flag)

    def _described(
        self, answer: Answer, values: dict[str, Any], layout: AnswerLayout, id: str | None, meta: Meta
    ) -> Answer:
        model = answer.model or first_label(values, (*layout.model, *_MODEL_NAMES))
        own = meta | answer.meta | ({"model": model} if model else {})
        name = " ".join(filter(None, (model, first_label(values, ["setting"]))))
        reasoning = answer.reasoning or label(first_value(values, REASONING_KEYS)) or None
        is_of_batch = "custom_id" in layout.has
        return answer._replace(is_of_batch=is_of_batch, id=id, model=name, meta=own or _NO_META, reasoning=reasoning)

    def _asking(self, values: dict[str, Any], layout: AnswerLayout) -> list[Speaker]:
        """The columns that hold what came before the answers."""
        if self._prompt_column:
            return [Speaker(self._prompt_column, USER)]
        for path in layout.prompt:
            if value_at(values, path) is not None:
                return [Speaker(path, USER)]
        key = tuple(values), layout.answers[0]
        if key not in self._asking_by_keys:
            self._asking_by_keys[key] = _usual_asking(*key)
        return self._asking_by_keys[key]

    def _of_samples(
        self, values: dict[str, Any], layout: AnswerLayout, found: list[tuple[str, Any]], asking: list[Speaker]
    ) -> Iterator[Answer]:
        """Turns that several samples share, as both sides of a preference pair do, are answers once."""
        samples = [
            (path, own) for path, value in found for own in ([value] if layout.form else _samples_in(path, value))
        ]
        shared = set()
        for count, (path, sample) in enumerate(samples, 1):
            meta = {"field": path} if len(layout.answers) > 1 else {"sample": str(count)} if len(samples) > 1 else {}
            model_path = dict(zip(layout.answers, layout.models, strict=False)).get(path)
            model = first_label(values, [model_path]) if model_path else None
            model = model or (first_label(sample, ["model"]) if isinstance(sample, dict) and not layout.form else None)
            model = path if len(self._wanted.named) > 1 else model
            answers = self._of_sample(values, layout, path, sample, asking)
            for at, answer in enumerate(answers, 1):
                key = answer.prompt, answer.text, model
                if at == len(answers) or key not in shared:
                    yield answer._replace(model=answer.model or model or "", meta=answer.meta | meta)
                if len(samples) > 1:
                    shared.add(key)

    def _of_sample(
        self, values: dict[str, Any], layout: AnswerLayout, path: str, sample: Any, asking: list[Speaker]
    ) -> list[Answer]:
        if layout.form == "tree":
            return list(self._of_tree(sample))
        if layout.form == "turns":
            texts = [str(_text_of_sample(turn) or "") for turn in sample]
            return [
                Answer(text, earlier=tuple(texts[:at]), is_reply=True, meta={"turn": str(at + 1)})
                for at, text in enumerate(texts)
            ]
        if layout.form == "parts":
            sample = {"role": ASSISTANT, "content": sample}
        elif isinstance(sample, dict) and not is_chat(sample):
            inner = _text_of_sample(sample)
            if inner is None:
                raise not_a_string(path, sample, self._wanted.text_flag)
            sample = inner
        turns = self._turns_of_sample(path, sample)
        asked = [value_at(values, speaker.column) for speaker in asking]
        is_plain_prompt = not asking or (
            len(asking) == 1 and asking[0].role != CONVERSATION and not is_chat(asked[0]) and self._is_prompt(asking[0])
        )
        if turns is None and is_plain_prompt:
            return [Answer(sample, label(asked[0]) if asked else None)]
        before = [turn for speaker in asking for turn in _turns_at(values, speaker, self._wanted)]
        before, own = _without_overlap(before, turns, sample)
        if layout.history:
            before, own = [], before + own
        answers = self._assistants_turns(before, own)
        return [answer._replace(is_reply=turns is not None or len(answers) > 1) for answer in answers]

    def _is_prompt(self, speaker: Speaker) -> bool:
        """Whether a column holds the whole prompt, exactly as the model got it."""
        return speaker.column == self._prompt_column or "." in speaker.column or plain(speaker.column) in PROMPT_NAMES

    def _turns_of_sample(self, path: str, sample: Any) -> list[Turn] | None:
        """None for a bare text."""
        if isinstance(sample, str):
            is_list = _may_be_conversation(path) and holds_turns(sample)
            if is_list and (plain(path) in CONVERSATION_NAMES or is_chat(written_list(sample))):
                return speaker_turns(Speaker(path, CONVERSATION), sample, self._wanted)
            return transcript_turns(sample) or None
        if is_chat(sample) or (isinstance(sample, list) and plain(path) in CONVERSATION_NAMES):
            return speaker_turns(Speaker(path, CONVERSATION), sample, self._wanted)
        raise not_a_string(path, sample, self._wanted.text_flag)

    def _of_tree(self, nodes: Any) -> Iterator[Answer]:
        """Every reply on every branch, since an answer that was generated again is an answer too."""
        if not isinstance(nodes, dict) or not all(isinstance(node, dict) for node in nodes.values()):
            raise NoText("its `mapping` is not a tree of messages", f"Name the text with {self._wanted.text_flag}.")
        children: dict[Any, list[Any]] = {}
        for id, node in nodes.items():
            children.setdefault(node.get("parent") if node.get("parent") in nodes else None, []).append(id)
        pending = [(id, _History()) for id in reversed(children.get(None, ()))]
        while pending:
            id, history = pending.pop()
            message = nodes[id].get("message")
            for turn in speaker_turns(Speaker("mapping", CONVERSATION), message, self._wanted):
                answer, history = history.after(turn)
                if answer and answer.text:
                    yield answer._replace(is_reply=True, model=first_label(message, ["metadata.model_slug"]) or "")
            pending += [(child, history) for child in reversed(children.get(id, ()))]

    def _assistants_turns(self, before: list[Turn], turns: list[Turn]) -> list[Answer]:
        history, answers = _History.of(before), []
        for turn in turns:
            answer, history = history.after(turn)
            answers += [answer] if answer else []
            self._faults.counts[UNKNOWN_ROLES] += turn.role not in ROLES
        return answers


class _History(NamedTuple):
    """A conversation so far."""

    prompt: str = ""
    supplied: str = ""
    """The prompt without the model's own turns."""
    replies: int = 0
    thoughts: tuple[str, ...] = ()
    """Since the last reply."""
    copied: int = 0
    """The characters that stood before each turn, in all."""

    @classmethod
    def of(cls, turns: list[Turn]) -> _History:
        """Give the conversation after turns that are only a prompt."""
        supplied = (turn for turn in turns if turn.role != ASSISTANT)
        replies = sum(turn.role == ASSISTANT and bool(turn.text or not turn.aside) for turn in turns)
        return cls("".join(map(_as_lines, turns)), "".join(map(_as_lines, supplied)), replies)

    def after(self, turn: Turn) -> tuple[Answer | None, _History]:
        """The turn as an answer, if it is one, and the conversation with it. One that only calls tools is none."""
        lines, thoughts = _as_lines(turn), (*self.thoughts, *filter(None, [turn.reasoning]))
        is_own = turn.role == ASSISTANT
        copied = self.copied + len(self.prompt)
        if copied > _MOST_HISTORY:
            cause = "the conversation is too long, since each of its answers has all earlier turns as its prompt"
            raise NoText(cause, f"Divide it into conversations of at most {max(self.replies, 1):,} answers.")
        supplied_now = self.supplied + ("" if is_own else lines)
        longer = _History(self.prompt + lines, supplied_now, self.replies, thoughts, copied)
        if not is_own or (turn.aside and not turn.text):
            return None, longer
        supplied = None if len(self.supplied) == len(self.prompt) else self.supplied
        meta = {"turn": str(self.replies + 1)}
        answer = Answer(turn.text, self.prompt, "\n".join(thoughts) or None, supplied, meta=meta)
        return answer, longer._replace(replies=self.replies + 1, thoughts=())


def _as_typed_chat(source: RowSource) -> RowSource:
    """A text file as one conversation if it is one, and otherwise line by line."""
    lines = list(source.rows)
    turns = typed_turns([line.values for line in lines])
    return replace(source, rows=iter([Row({"messages": turns}, 0)] if turns else lines))


def _usual_asking(columns: Sequence[str], answer: str) -> list[Speaker]:
    """The columns with usual names that come before the column `answer`."""
    conversations, prompts = present(columns, CONVERSATION_NAMES), present(columns, PROMPT_NAMES)
    requests = [name for name in present(columns, _REQUEST_NAMES) if plain(name) != plain(answer)]
    if conversations and (plain(answer) in CONVERSATION_NAMES or not prompts):
        names: Sequence[str] = (*SYSTEM_NAMES, plain(conversations[0]))
    elif requests and not prompts:
        names = (*SYSTEM_NAMES, "history", *dict.fromkeys((plain(requests[0]), *MATERIAL_NAMES)))
    else:
        names = (*SYSTEM_NAMES, *map(plain, prompts[:1])) if prompts else ()
    speakers = speakers_among(columns, names)
    return [own for own in speakers if own.column in columns and plain(own.column) != plain(answer)]


def _without_overlap(before: list[Turn], turns: list[Turn] | None, sample: Any) -> tuple[list[Turn], list[Turn]]:
    """The turns before an answer's own, and its own, where a log has some of them in both columns."""
    if turns is None:
        if before and before[-1].role == ASSISTANT and before[-1].text in sample:
            if sample.strip() == before[-1].text.strip():
                before = before[:-1]
            elif all(turn.text.strip() in sample for turn in before):  # the text is the whole chat, in its template
                return [], before
        return before, [Turn(ASSISTANT, sample)]
    if turns and turns[0].role != ASSISTANT:
        is_whole, own = turns[0] in before, set(turns)
        before = [turn for turn in before if turn not in own and not (is_whole and turn.role == ASSISTANT)]
    return before, turns


def _samples_in(path: str, value: Any) -> list[Any]:
    """A list holds several samples, unless it is a conversation. A spreadsheet's cell may have the list written out."""
    if isinstance(value, str) and plain(path) in GENERATION_NAMES and plain(path).endswith("s") and holds_turns(value):
        value = written_list(value) or value
    if not isinstance(value, list) or is_chat(value) or plain(path) in CONVERSATION_NAMES:
        return [value]
    return [sample for item in value for sample in (_samples_in("", item) if isinstance(item, list) else [item])]


def _text_of_sample(sample: Any) -> Any:
    return first_value(sample, _SAMPLE_TEXTS) if isinstance(sample, dict) else sample


def _may_be_conversation(path: str) -> bool:
    return plain(path).removesuffix("_a").removesuffix("_b") in (*CONVERSATION_NAMES, "chosen", "rejected")


def _turns_at(values: dict[str, Any], speaker: Speaker, wanted: Wanted) -> list[Turn]:
    value = value_at(values, speaker.column)
    is_turn = isinstance(value, dict) and are_fields_of_turn(value)
    transcript = transcript_turns(value) if isinstance(value, str) else []
    turns = [turn for turn in transcript if turn.text] or speaker_turns(speaker, [value] if is_turn else value, wanted)
    return [turn for turn in turns if turn.text or turn.aside]


def _has_failed(values: dict[str, Any]) -> bool:
    return bool(value_at(values, "error")) or value_at(values, "status") in ("failed", "error", "errored")


def _check_is_generated(values: dict[str, Any]) -> None:
    """For a multiple-choice task, the harness logs each choice's likelihood in the place of a response."""
    responses = list(each_at(values, "resps.*.*"))
    is_pair = len(responses) > 1 and number(responses[0]) is not None and str(responses[1]) in ("True", "False")
    if is_pair or not all(isinstance(response, str) for response in responses):
        raise NoText("the log holds the likelihoods of choices, and no generated text", "Give a generative task's log.")


def _as_lines(turn: Turn) -> str:
    return "".join(text if text.endswith("\n") else f"{text}\n" for text in (turn.aside, turn.text) if text)
