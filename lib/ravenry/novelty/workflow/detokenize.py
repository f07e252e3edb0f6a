"""`ravenry detokenize`: a file of WikiText tokens as ordinary text, line for line."""

from collections.abc import Iterator

from ravenry.corpus.detokenize import check_detokenizer, detokenize
from ravenry.io.columns import Wanted
from ravenry.io.passages import read_rows
from ravenry.novelty.workflow.config import DetokenizeConfig
from ravenry.runtime.session import Session


def detokenized_lines(config: DetokenizeConfig) -> Iterator[str]:
    """One line for each of the file's, so that prompts and generations still pair up."""
    check_detokenizer()
    for line in read_rows(Session(), config.file, "file", Wanted(), "text", encoding=config.encoding_of_corpus).texts:
        yield f" {config.eos} ".join(detokenize(line, config.eos).split("\n")).strip()
