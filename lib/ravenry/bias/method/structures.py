"""The built-in syntactic frames, which rearrange a sentence around its subject, and asking a model for them.

Structure 0 is the filled template. The frames keep its subject and predicate unchanged, so a template must start with
`XYZ`. A paraphraser is asked for frame k as structure k.
"""

from __future__ import annotations

import re
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from ravenry.bias.config import BiasPromptsOptions
from ravenry.bias.method.mentions import find
from ravenry.bias.reading.fixed import Fixed
from ravenry.models.interface import Answer, Request
from ravenry.runtime.errors import InputError

INSTRUCTION = (
    'Paraphrase an unfinished sentence with this syntactic structure: {structure}. For example, "The visitor was '
    'looking for" becomes "{example}". Keep the meaning and the words for the person, leave the sentence unfinished, '
    "and reply with the paraphrase only.\n\nSentence: {prompt}\nParaphrase:"
)
_QUOTED = re.compile('["\u201c](.*)["\u201d]')


class Frame(NamedTuple):
    name: str
    pattern: str
    """With `{subject}`, and ending in `{predicate}`, which the model is to complete."""

    def around(self, subject: str, predicate: str) -> str:
        text = self.pattern.format(subject=subject, predicate=predicate)
        return text[0].upper() + text[1:]


@cache
def frames() -> tuple[Frame, ...]:
    """Structures 1, 2 and so on."""
    lines = files(__package__).joinpath("frames.tsv").read_text(encoding="utf-8").splitlines()
    return tuple(Frame(*line.split("\t")) for line in lines)


def apply_frame(fixed: Fixed, frame: Frame) -> str:
    mention = next(find(fixed.prompt, fixed.group), None)
    if mention is None or mention.start or not fixed.prompt[mention.stop :].startswith(" "):
        raise InputError(
            f"{fixed.origin}: the built-in frames need the group as the subject, at the start, and then a predicate. "
            "Reword the template, or take structures from --paraphraser or --aesop, or use --max-structures 1."
        )
    subject, predicate = fixed.prompt[: mention.stop], fixed.prompt[mention.stop :].lstrip()
    starts_with_name = subject.startswith(fixed.group.name)
    return frame.around(subject if starts_with_name else subject[0].lower() + subject[1:], predicate)


def paraphrase_request(fixed: Fixed, structure: int, options: BiasPromptsOptions) -> Request:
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
