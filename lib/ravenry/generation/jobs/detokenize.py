"""`ravenry detokenize`: a file of WikiText tokens as ordinary text, line for line."""

import sys
from collections.abc import Iterable, Iterator

from ravenry.corpus.detokenize import check_detokenizer, detokenize
from ravenry.generation.config import DetokenizeConfig
from ravenry.io.columns import Wanted
from ravenry.io.passages import read_rows
from ravenry.runtime.session import Session


def detokenized_lines(config: DetokenizeConfig) -> Iterator[str]:
    """One line for each of the file's, so that prompts and generations still pair up."""
    check_detokenizer()
    for line in read_rows(Session(), config.file, "file", Wanted(), "text", encoding=config.encoding_of_corpus).texts:
        yield f" {config.eos} ".join(detokenize(line, config.eos).split("\n")).strip()


def print_summary(lines: Iterable[str], config: DetokenizeConfig) -> None:
    sys.stdout.writelines(f"{line}\n" for line in lines)
