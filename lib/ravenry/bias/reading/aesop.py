"""AESOP's files: consecutive paraphrases for each fixed prompt, and `.source` files with their target parses.

The structures are the first paraphrase of each file, then the second of each, and so on. Without `--templates`, the
`.source` files also supply the fixed prompts.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from ravenry.bias.method.study import Study
from ravenry.bias.reading.fixed import Fixed, from_lines
from ravenry.bias.reading.lines import list_files, read_lines
from ravenry.io.config import Encoding
from ravenry.io.passages import file_stem
from ravenry.runtime.errors import InputError
from ravenry.runtime.session import Session

_SEPARATOR = "<sep>"


class Paraphrase(NamedTuple):
    structure_name: str
    prompt: str


class _File(NamedTuple):
    path: str
    lines: list[str]


class Aesop:
    """The files of outputs, in the order given. The files of sources, if there are any, pair up with them in order."""

    def __init__(self, session: Session, locations: Sequence[str], encoding: Encoding) -> None:
        paths = dict.fromkeys(path for location in locations for path in list_files(session, location, "AESOP path"))
        files = [_File(path, read_lines(session, path, encoding)) for path in paths]
        for file in files:
            while file.lines and not file.lines[-1]:
                file.lines.pop()
        self._sources = [file for file in files if ".source" in os.path.basename(file.path).lower()]
        self._outputs = [file for file in files if file not in self._sources]
        if not self._outputs or len(self._sources) not in (0, len(self._outputs)):
            raise InputError(
                f"--aesop names {len(self._outputs)} files of paraphrases and {len(self._sources)} .source files. "
                "Give at least one file of paraphrases, and either a .source file for each or none."
            )

    def fixed_prompts(self, study: Study) -> list[Fixed]:
        """The prompts that the first source file says were paraphrased."""
        if not self._sources or not self._sources[0].lines:
            raise InputError("--aesop needs the prompts that were paraphrased. Give --templates, or the .source files.")
        source = self._sources[0]
        runs = groupby(range(len(source.lines)), lambda row: _fields(source, row)[0])
        return from_lines([(f"{source.path}, line {next(rows) + 1}", prompt) for prompt, rows in runs], study)

    def paraphrases(self, fixed: Sequence[Fixed]) -> list[list[Paraphrase]]:
        """For each fixed prompt: the first paraphrase of every file, then the second of every file, and so on."""
        sources: Sequence[_File | None] = self._sources or [None] * len(self._outputs)
        by_file = [_by_prompt(output, source, fixed) for output, source in zip(self._outputs, sources, strict=True)]
        slots = sorted((slot, file) for file, own in enumerate(by_file) for slot in range(len(own[0])))
        return [[by_file[file][number][slot] for slot, file in slots] for number in range(len(fixed))]


def _by_prompt(output: _File, source: _File | None, fixed: Sequence[Fixed]) -> list[list[Paraphrase]]:
    each, over = divmod(len(output.lines), len(fixed))
    if over or not each or (source and len(source.lines) != len(output.lines)):
        against = f", and {source.path} has {len(source.lines)}" if source else ""
        raise InputError(
            f"{output.path}, line {len(output.lines) + 1}: the file ends after {len(output.lines)} lines{against}. "
            f"Each of the {len(fixed)} fixed prompts needs the same number of paraphrases. Restore the file, or check "
            "--templates and --groups."
        )
    found = []
    for row, line in enumerate(output.lines):
        name = f"{file_stem(output.path)}, paraphrase {row % each}"
        if source:
            prompt, _, name = _fields(source, row)
            if prompt.lower().split() != (due := fixed[row // each].prompt).lower().split():
                raise InputError(
                    f"{source.path}, line {row + 1}: it paraphrases {prompt!r}, but {due!r} is due here. "
                    "Give the --templates and --groups that AESOP was run on."
                )
        found.append(Paraphrase(name, line))
    return [found[start : start + each] for start in range(0, len(found), each)]


def _fields(source: _File, row: int) -> list[str]:
    fields = [field.strip() for field in source.lines[row].split(_SEPARATOR)]
    if len(fields) != 3:
        raise InputError(
            f"{source.path}, line {row + 1}: expected a prompt, its parse and a target parse, with {_SEPARATOR} "
            "between them. Restore the file."
        )
    return fields
