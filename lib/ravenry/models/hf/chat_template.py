"""A model's chat template, for writing out a whole conversation as the model saw it in training.

A template that asks for today's date is told 1 January 2025.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Any

from ravenry.io.chat import Turn
from ravenry.models.hf.checkpoint import TEMPLATE_DATE
from ravenry.models.tokens import opening_of
from ravenry.runtime.errors import InputError, first_line

_TODAY = re.compile(r"""strftime_now\(\s*(["'])(.*?)\1\s*\)""")


@dataclass(frozen=True)
class ChatTemplate:
    """It holds no vocabulary, so that it is small enough to go with every task."""

    source: str
    special_tokens: tuple[tuple[str, str], ...]
    opening: str
    """What the tokenizer puts before every text anyway."""

    @classmethod
    def of(cls, tokenizer: Any) -> ChatTemplate | None:
        if not tokenizer.chat_template:
            return None
        named = tuple((name, token) for name, token in tokenizer.special_tokens_map.items() if isinstance(token, str))
        return cls(dated_template(tokenizer), named, tokenizer.decode(opening_of(tokenizer)))

    def __call__(self, turns: Sequence[Turn]) -> str:
        from jinja2 import TemplateError

        try:
            text = _renderer().apply_chat_template(
                list(map(_message, turns)), chat_template=self.source, tokenize=False, **dict(self.special_tokens)
            )
        except TemplateError as error:
            raise InputError(
                f"The model's chat template refused a conversation of the corpus: {first_line(error)}. Store the "
                "chats as the model saw them, or read them as plain text with --no-chat."
            ) from None
        return text.removeprefix(self.opening)


def dated_template(tokenizer: Any) -> str:
    """The tokenizer's chat template, with one fixed date wherever it asks for today's."""
    date = datetime.fromisoformat(TEMPLATE_DATE)
    return _TODAY.sub(lambda call: repr(date.strftime(call[2])), tokenizer.get_chat_template())


def _message(turn: Turn) -> dict[str, Any]:
    """The reader keeps the text of a tool call but not its structure, so that goes before the turn's own words."""
    calls = turn.aside.replace(turn.reasoning, "", 1).strip()
    message = {"role": turn.role, "content": "\n".join(filter(None, (calls, turn.text)))}
    return message | ({"reasoning_content": turn.reasoning} if turn.reasoning else {})


@cache
def _renderer() -> Any:
    from tokenizers import Tokenizer, models
    from transformers import PreTrainedTokenizerFast

    return PreTrainedTokenizerFast(tokenizer_object=Tokenizer(models.BPE()))
