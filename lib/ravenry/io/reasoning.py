"""Telling a model's reasoning from its answer, where both are in one text. Every back end and reader uses this.

Reasoning stands between tags, such as `<think>` and `</think>` or `[THINK]` and `[/THINK]`; before a lone closing tag;
in an `analysis` channel before a `final` one; or in a field of its own, such as `reasoning_content`. If a server's
template opens the reasoning, a reply that is cut off has no tag at all. It counts as reasoning if most finished replies
of the run have some. `run.json` counts the replies that were split.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ravenry.runtime.record import Run

_TAGS = {
    "<think>": "</think>",
    "<thinking>": "</thinking>",
    "<thought>": "</thought>",
    "<reasoning>": "</reasoning>",
    "<seed:think>": "</seed:think>",
    "[THINK]": "[/THINK]",
    "\u25c1think\u25b7": "\u25c1/think\u25b7",
    "<|begin_of_thought|>": "<|end_of_thought|>",
    "<|START_THINKING|>": "<|END_THINKING|>",
    "<|channel>thought": "<channel|>",
}
_OPENING, _CLOSING = ("|".join(map(re.escape, tags)) for tags in (_TAGS, _TAGS.values()))
_OPENS = re.compile(rf"\s*(?:{_OPENING})", re.IGNORECASE)
_LEFT_OPEN = re.compile(rf"(?:{_OPENING})\s*$", re.IGNORECASE)
_CLOSES = re.compile(rf"(?<![`'\"])(?:{_CLOSING})|(?:{_CLOSING})(?![`'\"])", re.IGNORECASE)
"""A tag in quotes is only being talked about."""
_ANY_CLOSING = re.compile(_CLOSING, re.IGNORECASE)
"""It is far quicker to search for, since it starts with no look behind."""
_BLOCK = re.compile(rf"(?:{_OPENING})(?![`'\"])", re.IGNORECASE)
_AROUND_ANSWER = re.compile(r"</?answer>|<\|(?:begin|end)_of_solution\|>|<\|(?:START|END)_RESPONSE\|>")
_CHANNEL = re.compile(
    r"<\|channel\|>(\w+)(?:(?!<\|message\|>).)*(?:<\|message\|>|$)(.*?)(?=<\|(?:end|return|call|start|channel)\|>|$)",
    re.DOTALL,
)
_BARE_CHANNELS = re.compile(r"\s*(?:assistant)?analysis(?:(.*?)assistantfinal(.*)|([A-Z][a-z]* .*))", re.DOTALL)
"""The channels as they read once a decoder has dropped the special tokens."""


class Parts(NamedTuple):
    answer: str
    reasoning: str | None = None
    """None if the text has no sign of any."""

    @property
    def only_reasoning(self) -> bool:
        return bool(self.reasoning) and not self.answer.strip()


def leaves_reasoning_open(prompt: str) -> bool:
    """Whether the prompt ends with an opening tag, as some chat templates make it."""
    return bool(_LEFT_OPEN.search(prompt[-100:]))


def split_reasoning(text: str, opened: bool = False) -> Parts:
    """A text without reasoning comes back unchanged. `opened` says that it starts inside the reasoning."""
    if "<|channel|>" in text and (channels := _CHANNEL.findall(text)):
        answer, reasoning = (
            "\n".join(said.strip() for name, said in channels if (name == "final") == final) for final in (True, False)
        )
        return Parts(answer, reasoning)
    if bare := _BARE_CHANNELS.fullmatch(text):
        return Parts((bare[2] or "").strip(), (bare[1] or bare[3] or "").strip())
    return _split_at_tags(text, opened)


def split_logged(texts: Iterable[str], location: str, run: Run) -> list[Parts]:
    """The parts of each reply in a log. The run counts what was set aside."""
    split = list(map(split_reasoning, texts))
    tell_reasoning(count_reasoning(split), location, run)
    return split


def count_reasoning(split: Sequence[Parts]) -> Counter[str]:
    reasoned, unanswered = sum(bool(parts.reasoning) for parts in split), sum(parts.only_reasoning for parts in split)
    return +Counter(replies_with_reasoning=reasoned, replies_with_only_reasoning=unanswered)


def tell_reasoning(counts: Counter[str], location: str, run: Run) -> None:
    remedy = " A reply with only reasoning ran out of tokens: ask again with a higher limit."
    consequence = "It counts as no part of an answer." + remedy * bool(counts["replies_with_only_reasoning"])
    run.skip(counts, f"Reasoning in {location} was set aside", consequence)


def _split_at_tags(text: str, opened: bool) -> Parts:
    """What precedes a closing tag is reasoning, back to its opening tag if it has one."""
    *closed, rest = _CLOSES.split(text) if _ANY_CLOSING.search(text) else [text]
    said, thought = [], []
    for piece in closed:
        *before, inside = _BLOCK.split(piece, maxsplit=1)
        said += before
        thought.append(inside)
    if opening := _OPENS.match(rest):
        thought.append(rest[opening.end() :])
    elif opened and not closed:
        thought.append(rest)
    else:
        said.append(rest)
    if not thought:
        return Parts(text)
    return Parts(_AROUND_ANSWER.sub("", "".join(said)).strip(), "\n".join(map(str.strip, thought)).strip())
