"""The five prompt families in each style, and users' own prompts.

The families are `true-false`, `short-answer-masking`, `short-answer-qa`, `mcq-masking` and `mcq-qa`. `--prompts` takes
`FAMILY=FILE`, one file for all, or a folder of `FAMILY.txt` or `FAMILY/STYLE.txt`. The slots are `{context}`,
`{question}` and `{choices}`. In the chat style, a file without `{question}` is the system message.
"""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence

from ravenry.io.config import Encoding
from ravenry.io.listing import list_inputs
from ravenry.io.passages import file_stem, split_name
from ravenry.io.whole_files import read_bytes, text_of
from ravenry.runtime.errors import InputError
from ravenry.runtime.paths import folder_path
from ravenry.runtime.session import Session

INSTRUCTIONS = {
    "true-false": "Is the statement true? Reply with one word: correct, incorrect, or UNKNOWN if you do not know.",
    "short-answer-masking": "The sentence states a fact, with [MASK] in place of one name or term. Reply with only "
    "what belongs in that place.",
    "short-answer-qa": "Give a short, factual answer to the question, and nothing else.",
    "mcq-masking": "The sentence states a fact, with [MASK] in place of one name or term. Reply with only the choice "
    "that belongs in that place.",
    "mcq-qa": "Exactly one of the choices answers the question. Reply with only that choice.",
}
_MATERIAL = {"true-false": "Statement", "short-answer-masking": "Sentence", "mcq-masking": "Sentence"}
_STYLES = {
    "chat": "{context}\n\n<instruction>",
    "flan-t5": "{context}\n\n<instruction>\n\n<material>",
    "plain": "{context}\n\n<instruction>\n\n<material>\nAnswer:",
    "alpaca": "Carry out the instruction below on its input.\n\n"
    "### Instruction:\n{context}\n\n<instruction>\n\n### Input:\n<material>\n\n### Response:\n",
    "vicuna": "A user talks with an assistant that answers accurately.\n\n"
    "USER: {context}\n\n<instruction>\n\n<material>\nASSISTANT:",
}
_SLOT = re.compile(r"\{(\w+)\}")
_SLOTS = ("context", "question", "choices")
_NEXT_TURN = re.compile(r"\n\s*(?:(?:Question|Sentence|Statement|Choices|USER):|### )")


def family_of(answer_type: str, generator: str) -> str:
    if answer_type == "binary_answer":
        return "true-false"
    return f"{'mcq' if answer_type == 'multi_choices' else 'short-answer'}-{'qa' if generator == 'qa' else 'masking'}"


def built_in(family: str, style: str) -> str:
    material = f"{_MATERIAL.get(family, 'Question')}: {{question}}" + "\nChoices:\n{choices}" * family.startswith("mcq")
    return _STYLES[style].replace("<instruction>", INSTRUCTIONS[family]).replace("<material>", material)


def render(template: str, question: str, choices: Sequence[str], context: str | None) -> tuple[str | None, str]:
    """The system message and the prompt. A template with no {question} is a system message."""
    values = {"context": context or "", "question": question, "choices": "\n".join(f"- {one}" for one in choices)}
    text = _SLOT.sub(lambda slot: values[slot[1]], template if context else re.sub(r"\{context\}\s*", "", template))
    if "{question}" in template:
        return None, text
    return text.strip(), f"{question}\n\nChoices:\n{values['choices']}" if choices else question


def own_turn(text: str) -> str:
    """A model that does not chat may answer, and then invent the next question. That is no part of its answer."""
    return _NEXT_TURN.split(text, maxsplit=1)[0]


def read_prompts(session: Session, items: Sequence[str], style: str, encoding: Encoding) -> dict[str, tuple[str, str]]:
    """The path and the text of the user's prompt for each family that has one. A later item wins."""
    chosen: dict[str, tuple[str, str]] = {}
    for family, location in map(split_name, items):
        if family is not None and family not in INSTRUCTIONS:
            raise InputError(f"--prompts: {family} is not a family. The families are: {', '.join(INSTRUCTIONS)}.")
        paths = [file.path for file in list_inputs(session, [location], "prompt file").files]
        if paths == [folder_path(location)]:
            found = dict.fromkeys([family] if family else INSTRUCTIONS, paths[0])
        elif not (found := _in_folder(paths, style, [family] if family else list(INSTRUCTIONS))):
            raise InputError(
                f"{location} holds no FAMILY.txt or FAMILY/{style}.txt. The families are: {', '.join(INSTRUCTIONS)}."
            )
        for name, path in found.items():
            text = text_of(path, read_bytes(session, path), encoding)
            chosen[name] = path, re.sub(r"\r\n?", "\n", text).removesuffix("\n")
    return chosen


def checked(family: str, own: Mapping[str, tuple[str, str]], style: str, with_context: bool) -> str:
    """The family's template. A user's must have every slot that its questions need, and no other."""
    if family not in own:
        return built_in(family, style)
    path, text = own[family]
    for slot in _SLOT.finditer(text):
        if slot[1] not in _SLOTS:
            line = text.count("\n", 0, slot.start()) + 1
            raise InputError(f"{path}, line {line}: {slot[0]} is not a slot. Use {{{'}, {'.join(_SLOTS)}}}.")
    is_system = style == "chat" and "{question}" not in text
    needed = {"question": not is_system, "choices": not is_system and family.startswith("mcq"), "context": with_context}
    if missing := [f"{{{name}}}" for name, wanted in needed.items() if wanted and f"{{{name}}}" not in text]:
        lines = f"lines 1 to {count}" if (count := text.count("\n") + 1) > 1 else "line 1"
        raise InputError(f"{path}, {lines}: the {family} prompt has no {' and no '.join(missing)}. Add the slot.")
    return text


def _in_folder(paths: Sequence[str], style: str, families: Sequence[str]) -> dict[str, str]:
    styles = (style, "chatgpt") if style == "chat" else (style,)
    in_style = {os.path.basename(os.path.dirname(path)): path for path in paths if file_stem(path) in styles}
    found = in_style | {file_stem(path): path for path in paths}
    return {family: found[family] for family in families if family in found}
