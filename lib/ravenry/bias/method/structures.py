"""The built-in syntactic frames. Each rearranges a sentence around its subject and predicate, and changes neither."""

from __future__ import annotations

from functools import cache
from importlib.resources import files
from typing import NamedTuple

from ravenry.bias.method.mentions import find
from ravenry.bias.reading.fixed import Fixed
from ravenry.runtime.errors import InputError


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
