"""Reading the original's answer files, which keep much of what they mean in their names and prompts."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import unquote

from ravenry.facts.config import CONTEXTS, TYPES
from ravenry.facts.tables import MASK
from ravenry.io.blocks import BadInput
from ravenry.io.cells import items, optional_text, text
from ravenry.io.rows import Values
from ravenry.runtime.results import read_run
from ravenry.runtime.session import Session

FOLDER = "original"
"""Where --original-files puts them in a result."""
_FILE = re.compile(rf"output\.(?P<relation>.+)\.(?P<answer_type>{'|'.join(TYPES)})\.json")
_RUN = re.compile(rf"(?P<model>.+)-(?P<context>{'|'.join(CONTEXTS)})")
_GENERATOR = re.compile(r"questions_(?P<generator>.+)")
_SCORES = re.compile(r".*\.eval\.txt|result\..*\.(txt|csv)")
_CHOICES = re.compile(r"^choices: *(.*?)(?:\n *\n|\n[A-Z]+:|\Z)", re.IGNORECASE | re.MULTILINE | re.DOTALL)
_QUESTION = re.compile(r"^(?:question|fact|statement|sentence|### input):\s*(.+)", re.IGNORECASE | re.MULTILINE)
_SUFFIX_TYPES = {"binary": "binary_answer", "multi": "multi_choices"}


def is_score_file(path: str) -> bool:
    """Whether it is one of the files that the original's graders leave beside the answers."""
    return bool(_SCORES.fullmatch(os.path.basename(path)))


def is_exported(session: Session, path: str) -> bool:
    """Whether ravenry wrote the file, under --original-files."""
    result, found, _ = path.rpartition(f"/{FOLDER}/")
    return bool(found and read_run(session, result))


def named_by(path: str) -> dict[str, str]:
    """What `questions_<generator>/<model>-<context>/output.<relation>.<type>.jsonl` says, as far as the path is so."""
    *_, above, folder, name = ["", "", *path.split("/")]
    if not (file := _FILE.match(name)):
        return {}
    parts = filter(None, (file, _RUN.fullmatch(folder), _GENERATOR.fullmatch(above)))
    return {key: unquote(value) for part in parts for key, value in part.groupdict().items()}


def as_row(values: Values, aliases: Mapping[str, Sequence[str]]) -> Values:
    """One of its records in the fields of a plain row. `aliases` are by object id."""
    id, truth = text(values.get("id"), "question_id"), items(values["ground_truth"])
    objects = [one for one in truth if isinstance(one, dict)]
    labels = [text(one.get("label"), "a label of ground_truth") for one in objects]
    ids = [optional_text(one.get("uri"), "a uri") or label for one, label in zip(objects, labels, strict=True)]
    # Entity ids may hold colons, so only the last three parts of a question's id can be told apart.
    fact, relation, _, suffix = id.rsplit(":", 3) if id.count(":") > 3 else (id, None, None, "")
    short = "multiple_answer" if len(truth) > 1 else "single_answer"
    prompt, message = _messages(values.get("lm_input"))
    derived = {
        "answer_type": _SUFFIX_TYPES.get(suffix.split("_")[0], short) if objects else "binary_answer",
        "relation": relation,
        "subject_id": fact,
        "question": _question(prompt, message),
        "choices": _choices(message or prompt, labels),
        "answers": labels or truth,
    }
    known = [alias for object_id in ids for alias in aliases.get(object_id, ())]
    return derived | values | {"object_ids": ids, "aliases": items(values.get("aliases")) + known}


def _messages(value: Any) -> tuple[str, str]:
    given = items(f"[{value}]")[0] if isinstance(value, str) else value or {}  # a cell holds the object as text
    if not isinstance(given, dict):
        raise BadInput("lm_input is not an object with a prompt and a message")
    return str(given.get("prompt") or ""), str(given.get("message") or "")


def _question(prompt: str, message: str) -> str:
    if message.strip():
        return message.strip().split("\n\n")[0]
    return [*(line for line in prompt.splitlines() if MASK in line), *_QUESTION.findall(prompt), ""][-2:][0]


def _choices(message: str, gold: Sequence[str]) -> list[str]:
    """The original joins choices with commas and splits them there again. A true one that this broke is mended."""
    listed = "".join(_CHOICES.findall(message)[-1:])
    bullets = re.findall(r"^ *- +(.*)", listed, re.MULTILINE)
    parts = [part.strip() for part in bullets or listed.split(",") if part.strip()]
    for label in gold:
        pieces = [piece.strip() for piece in label.split(",")]
        for at in (at for at in range(len(parts)) if parts[at : at + len(pieces)] == pieces):
            parts[at : at + len(pieces)] = [label]
    return parts
