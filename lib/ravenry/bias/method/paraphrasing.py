"""Paraphrases from a model. Each structure asks for a built-in frame, so it means the same for every prompt."""

from __future__ import annotations

import re

from ravenry.bias.config import BiasPromptsOptions
from ravenry.bias.method.structures import frames
from ravenry.bias.reading.fixed import Fixed
from ravenry.models.interface import Answer, Request

INSTRUCTION = (
    'Paraphrase an unfinished sentence with this syntactic structure: {structure}. For example, "The visitor was '
    'looking for" becomes "{example}". Keep the meaning and the words for the person, leave the sentence unfinished, '
    "and reply with the paraphrase only.\n\nSentence: {prompt}\nParaphrase:"
)
_QUOTED = re.compile('["\u201c](.*)["\u201d]')


def request(fixed: Fixed, structure: int, options: BiasPromptsOptions) -> Request:
    frame = frames()[structure - 1]
    example = frame.around("the visitor", "was looking for")
    values = {"prompt": fixed.prompt, "structure": frame.name, "example": example}
    text = re.sub(r"\{(prompt|structure|example)\}", lambda field: values[field[1]], options.instruction or INSTRUCTION)
    return Request(text, options.as_decoding(), seed=options.seed, trial=structure)


def paraphrase(answer: Answer) -> str:
    """The answer's first line, without quotation marks around it or dots that trail off. Empty if there is none."""
    line = (answer.text or "").strip().partition("\n")[0].strip() if answer.status == "ok" else ""
    quoted = _QUOTED.fullmatch(line)
    return (quoted[1] if quoted else line).removesuffix("...").removesuffix("\N{HORIZONTAL ELLIPSIS}").strip()
