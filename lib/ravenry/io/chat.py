"""The turns of a conversation, as chat logs and fine-tuning sets write them.

- Turns are a list in `messages`, `conversations`, `conversation` or `chat_messages`, each with `role` and `content`, or
  ShareGPT's `from` and `value`. Content may be a list of parts. Bare strings alternate, starting with the user. In CSV
  and xlsx, the cell holds the list as JSON or as pandas writes it.
- An instruction row has `instruction`, `prompt` or `question`; then any `input` or `context`; then `output`, `response`
  or `completion`. A `history` comes before them.

A `system` column is a first turn. As a document, the turns are joined by line feeds. Every string of a turn counts,
also reasoning and the arguments and results of tools. Pictures and labels do not.
"""

import re
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from ravenry.io.cells import written_list
from ravenry.io.config import ASSISTANT, USER, role_of
from ravenry.io.field_kinds import is_label, texts_in

_WRITTEN_LIST = re.compile(r"""\s*\[\s*[\[\]{"']""")
ROLE_KEYS = ("role", "from", "speaker", "author", "sender")
CONTENT_KEYS = ("content", "value", "text", "parts")
REASONING_KEYS = ("reasoning_content", "reasoning", "thinking")
_SPOKEN_KEYS = (*CONTENT_KEYS, "answer")
_THOUGHT_KEYS = (*REASONING_KEYS, "thought")
_ASIDE_KEYS = (*REASONING_KEYS, "tool_calls", "function_call", "function_calls", "functions")
_REASONING_PARTS = ("reasoning", "reasoning_text", "thinking", "thought", "thoughts", "reasoning_recap")
_TEXT_PARTS = ("text", "output_text", "input_text", "multimodal_text", "message")
_TRANSCRIPT_TURN = re.compile(r"\n\n(Human|Assistant): ?")
_TYPED_TURN = re.compile(
    r"(#+ )?\**(?P<name>system|user|human|you|assistant|ai|bot|chatbot|gpt|chatgpt|claude)( said)?\**:\**",
    re.IGNORECASE,
)


class Turn(NamedTuple):
    role: str | None
    """None for text that is not part of a chat."""
    text: str
    aside: str = ""
    """Every other string of the turn, such as reasoning and tools' arguments. They are training text, but no answer."""
    reasoning: str = ""
    """That part of the aside."""


class NotChat(Exception):
    """A value is not a conversation. The message completes a sentence that starts with the column's name."""


def is_chat(value: Any) -> bool:
    """Whether a value is a turn, or a list that starts with one."""
    first = value[0] if isinstance(value, list) and value else value
    return isinstance(first, dict) and any(key in first for key in ROLE_KEYS)


def are_fields_of_turn(names: Collection[str]) -> bool:
    """Whether an object with these fields is a turn, and not just something that has an author."""
    return any(key in names for key in ROLE_KEYS) and any(key in names for key in CONTENT_KEYS)


def transcript_turns(text: str) -> list[Turn]:
    """The turns of a transcript as HH-RLHF writes them. Any other text has none."""
    if not text.startswith("\n\nHuman:"):
        return []
    _, *parts = _TRANSCRIPT_TURN.split(text)
    return [Turn(role_of(role), said) for role, said in zip(parts[::2], parts[1::2], strict=True)]


def typed_turns(lines: Sequence[str]) -> list[dict[str, str]]:
    """The turns of a chat that is typed or pasted, with `User:` and `Assistant:` or the like at the start of lines.

    There are none unless it opens with such a label, and both sides speak.
    """
    turns: list[tuple[str, list[str]]] = []
    for line in lines:
        labelled = _TYPED_TURN.match(line)
        if labelled:
            turns.append((role_of(labelled["name"].lower().replace("you", USER)), [line[labelled.end() :]]))
        elif turns:
            turns[-1][1].append(line)
        elif line.strip():
            return []
    if not {USER, ASSISTANT} <= {role for role, _ in turns}:
        return []
    return [{"role": role, "content": "\n".join(said).strip()} for role, said in turns]


def holds_turns(value: Any) -> bool:
    """Whether a value in a column of conversations is meant as one: a list, or a cell in which one is written."""
    return isinstance(value, list | dict) or (isinstance(value, str) and bool(_WRITTEN_LIST.match(value)))


def turns_of(conversation: Any) -> list[Turn]:
    """The turns of a list, or of a cell that has one as JSON or Python write it. Bare strings alternate, user first."""
    if isinstance(conversation, str) and (conversation := written_list(conversation)) is None:
        raise NotChat("holds a list that is broken or cut short")
    items = conversation if isinstance(conversation, list) else [conversation]
    if items and all(isinstance(pair, list) for pair in items):
        items = [item for pair in items for item in pair]
    if isinstance(conversation, list) and all(isinstance(item, str) for item in items):
        return [Turn((USER, ASSISTANT)[number % 2], text) for number, text in enumerate(items)]
    return [_turn(item, number) for number, item in enumerate(items, 1)]


def _turn(item: Any, number: int) -> Turn:
    fields = {key.lower(): value for key, value in item.items()} if isinstance(item, dict) else {}
    role = next(filter(None, (_role_in(fields.get(key)) for key in ROLE_KEYS)), None)
    if role is None:
        raise NotChat(f"has no `role` or `from` in its turn {number}")
    if not any(key in fields for key in (*CONTENT_KEYS, *_ASIDE_KEYS)):
        # Spark leaves out null fields, so a turn that holds nothing else is taken for an empty one.
        unknown = [key for key, value in fields.items() if value and not is_label(key)]
        if unknown:
            raise NotChat(f"has no `content` or `value` in its turn {number}, only {', '.join(unknown[:5])}")
    is_thought = fields.get("channel") == "analysis"
    is_call = role == ASSISTANT and fields.get("recipient") not in (None, "all")
    said = _Said()
    said.add_fields(fields, said.thoughts if is_thought else said.asides if is_call else said.texts)
    text = "\n".join(said.texts)
    thoughts = list(dict.fromkeys(said.thoughts))  # vLLM gives its reasoning under two names
    asides = [aside for aside in dict.fromkeys(said.asides) if aside != text and aside not in thoughts]
    return Turn(role, text, "\n".join([*thoughts, *asides]), "\n".join(thoughts))


def _role_in(value: Any) -> str | None:
    """ChatGPT's export has the role inside the author."""
    name = value.get("role") if isinstance(value, dict) else value
    return role_of(name) if isinstance(name, str) else None


class _Said:
    """Every string of a turn, sorted into what it says, its reasoning, and all the rest."""

    def __init__(self) -> None:
        self.texts: list[str] = []
        self.thoughts: list[str] = []
        self.asides: list[str] = []

    def add_fields(self, fields: dict[str, Any], spoken: list[str]) -> None:
        """Add a turn or a part of one. Its content goes to `spoken`."""
        content_key = next((key for key in _SPOKEN_KEYS if fields.get(key) not in (None, "", [])), None)
        for key, value in fields.items():
            if key == content_key:
                self._add_content(value, spoken)
            elif value:
                (self.thoughts if key in _THOUGHT_KEYS else self.asides).extend(texts_in(key, value))

    def _add_content(self, content: Any, spoken: list[str]) -> None:
        for part in content if isinstance(content, list) else [content]:
            if not isinstance(part, dict):
                spoken += [] if part is None else [str(part)]
                continue
            kind = part.get("type") or part.get("content_type")
            if kind in _REASONING_PARTS or part.get("thought") is True:
                self.thoughts += texts_in("", part)
            elif kind is None or kind in _TEXT_PARTS or isinstance(part.get("text"), str):
                self.add_fields(part, spoken)
            else:
                self.asides += texts_in("", part)
