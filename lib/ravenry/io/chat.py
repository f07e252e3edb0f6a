"""The turns of a conversation, as chat logs and fine-tuning sets write them."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ravenry.io.cells import written_list
from ravenry.io.config import ASSISTANT, USER, role_of

_WRITTEN_LIST = re.compile(r"""\s*\[\s*[\[\]{"']""")
_ROLE_KEYS = ("role", "from", "speaker", "author", "sender")
_CONTENT_KEYS = ("content", "value", "text", "parts")
REASONING_KEYS = ("reasoning_content", "reasoning", "thinking")
_ASIDE_KEYS = (*REASONING_KEYS, "tool_calls", "function_call")
_REASONING_PARTS = ("reasoning", "reasoning_text", "thinking", "thought")
_ASIDE_KEYS_OF_PARTS = ("thinking", "summary", "content", "input", "arguments", "function", "output", "refusal")


class Turn(NamedTuple):
    role: str | None
    """None for text that is not part of a chat."""
    text: str
    aside: str = ""
    """Reasoning, and the arguments and results of tools. A model was trained on them, but they are not its answer."""
    reasoning: str = ""
    """That part of the aside."""


class NotChat(Exception):
    """A value is not a conversation. The message completes a sentence that starts with the column's name."""


def is_chat(value: Any) -> bool:
    """Whether a value is a turn, or a list that starts with one."""
    first = value[0] if isinstance(value, list) and value else value
    return isinstance(first, dict) and any(key in first for key in _ROLE_KEYS)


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
    role = next((fields[key] for key in _ROLE_KEYS if isinstance(fields.get(key), str)), None)
    if role is None:
        raise NotChat(f"has no `role` or `from` in its turn {number}")
    content = next((fields[key] for key in _CONTENT_KEYS if fields.get(key) is not None), None)
    if fields.get("reasoning") == fields.get("reasoning_content"):  # vLLM gives it under both names
        fields.pop("reasoning", None)
    asides = [text for key in _ASIDE_KEYS if fields.get(key) for text in _aside_texts(fields[key])]
    thoughts = [text for key in REASONING_KEYS if fields.get(key) for text in _aside_texts(fields[key])]
    # Spark leaves out null fields, so a turn that holds nothing else is taken for an empty one.
    unknown = [key for key, value in fields.items() if value and key not in (*_ROLE_KEYS, "name", "id")]
    if unknown and not asides and not any(key in fields for key in _CONTENT_KEYS):
        raise NotChat(f"has no `content` or `value` in its turn {number}, only {', '.join(unknown[:5])}")
    texts = []
    for part in content if isinstance(content, list) else [content]:
        if isinstance(part, dict):
            if part.get("type") in _REASONING_PARTS or part.get("thought") is True:
                asides += _aside_texts(part)
                thoughts += _aside_texts(part)
            elif isinstance(part.get("text"), str):
                texts.append(part["text"])
            elif part.get("type") == "text" and isinstance(part.get("content"), str):
                texts.append(part["content"])
            elif "type" not in part and isinstance(part.get("parts"), list):
                texts += [text for text in part["parts"] if isinstance(text, str)]
            else:
                asides += _aside_texts(part)
        elif part is not None:
            texts.append(str(part))
    if fields.get("channel") == "analysis":
        texts, asides, thoughts = [], asides + texts, thoughts + texts
    return Turn(role_of(role), "\n".join(texts), "\n".join(asides), "\n".join(thoughts))


def _aside_texts(value: Any) -> Iterator[str]:
    """The text in a tool call, a tool's result or a block of reasoning. Images and sound have none."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _aside_texts(item)
    elif isinstance(value, dict):
        for key in ("text", *_ASIDE_KEYS_OF_PARTS):
            if key in ("input", "arguments") and isinstance(value.get(key), dict):
                yield from (text for text in value[key].values() if isinstance(text, str))
            elif value.get(key):
                yield from _aside_texts(value[key])
