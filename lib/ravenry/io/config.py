"""Settings that say how files are read."""

import codecs
from typing import Annotated, Literal, NamedTuple

from pydantic import AfterValidator

from ravenry.runtime.config import Settings, option

FileFormat = Literal["text", "jsonl", "csv", "tsv", "parquet", "arrow", "xlsx", "wet"]


class Encoding(NamedTuple):
    """The encoding of files that have no byte-order mark, and the flag with which the user names it."""

    name: str = "utf-8"
    flag: str | None = None

    @property
    def remedy(self) -> str:
        if self.flag is None:
            return "Save the file as UTF-8."
        return f"Name the file's encoding with {self.flag}, such as cp1252 or utf-16-le, or save it as UTF-8."


UTF8 = Encoding()


def _text_encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise ValueError("must be a text encoding that Python knows, such as cp1252, latin-1 or shift_jis") from None
    known = codecs.lookup(name).name
    return "utf-8" if known == "utf-8-sig" else known


EncodingName = Annotated[str, AfterValidator(_text_encoding)]


class CorpusEncoding(Settings):
    """For the large side of a job: training text, books, a graph."""

    corpus_encoding: EncodingName | None = option(
        None, "The encoding of the corpus's files, such as cp1252. Default: UTF-8.", metavar="NAME"
    )

    @property
    def encoding_of_corpus(self) -> Encoding:
        return Encoding(self.corpus_encoding or "utf-8", "--corpus-encoding")


class PassageEncoding(Settings):
    """For the small side of a job: prompts, generations, answers, pairs, a benchmark."""

    passage_encoding: EncodingName | None = option(
        None, "The encoding of the files under audit, such as cp1252. Default: UTF-8.", metavar="NAME"
    )

    @property
    def encoding_of_passages(self) -> Encoding:
        return Encoding(self.passage_encoding or "utf-8", "--passage-encoding")
