"""Settings that say how text is read and tokenized."""

from typing import Annotated, Literal

from pydantic import AfterValidator, field_validator

from ravenry.io.config import ColumnNames, CorpusEncoding, FileFormat, Roles, SplitNames
from ravenry.runtime.config import ModelOrFolder, Settings, option

COMPILED_TOKENIZERS = ("whitespace", "word", "bare", "plain", "prose")
TOKENIZERS = "whitespace, word, bare, plain, prose, moses, moses:LANGUAGE or hf:NAME_OR_FOLDER"


class TokenizerSettings(Settings):
    """How text becomes tokens. The corpus and the text compared with it always get the same treatment."""

    tokenizer: ModelOrFolder = option("whitespace", f"{TOKENIZERS}.", metavar="NAME")
    casefold: bool = option(False, "Ignore letter case.")
    eos: str | None = option(
        None, "A token to append to every training line.", also=("eos_token", "eos-token"), metavar="TOKEN"
    )

    @field_validator("eos")
    @classmethod
    def _one_token(cls, eos: str | None) -> str | None:
        if eos is not None and eos.split() != [eos]:
            raise ValueError("must be one token, with no spaces")
        return eos

    @field_validator("tokenizer")
    @classmethod
    def _known_tokenizer(cls, name: str) -> str:
        kind, _, argument = name.partition(":")
        if name not in (*COMPILED_TOKENIZERS, "moses") and not (kind in ("moses", "hf") and argument):
            raise ValueError(f"must be {TOKENIZERS}")
        return "moses" if name == "moses:en" else name


def _known_width(width: int | None) -> int | None:
    if width not in (None, 2, 4):
        raise ValueError("must be 2 or 4")
    return width


class ReadSettings(CorpusEncoding):
    """How a corpus's files become documents."""

    corpus_format: Literal[FileFormat, "tokens"] | None = option(
        None, "The format of the corpus's files, if their names do not say."
    )
    text_column: ColumnNames = option(
        None, "The corpus's text column. May repeat, to join several. Default: detected.", metavar="NAME"
    )
    roles: Roles = option([], "Of chat records, read only these turns. Default: all.", metavar="ROLE,...")
    split: SplitNames = option([], "The splits of a data set to read, or all. Default: train.", metavar="NAME,...")
    token_width: Annotated[int | None, AfterValidator(_known_width)] = option(
        None, "Bytes per id, in token files that do not record it.", metavar="2|4"
    )
    id_column: str | None = option(None, "The corpus's document id column. Default: detected.", metavar="NAME")
    line_documents: bool = option(False, "Treat each line of a text file as a document, instead of the whole file.")
    skip_bad_records: bool = option(False, "Skip and count damaged corpus records instead of stopping.")
    split_bytes: int | None = option(None, "Bytes per split of a large file. It changes no result.", ge=1)
