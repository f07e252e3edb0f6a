"""Settings that say how text is read and tokenized."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, ValidationInfo, field_validator, model_validator

from ravenry.io.config import ColumnNames, CorpusEncoding, FileFormat, Roles, SplitNames
from ravenry.runtime.config import ModelOrFolder, Settings, option, other_spellings_used

STANDARD = "standard"
FOLDING_TOKENIZERS = (STANDARD, "plain", "prose")
COMPILED_TOKENIZERS = (*FOLDING_TOKENIZERS, "whitespace", "word", "bare")
TOKENIZERS = "standard, whitespace, word, bare, plain, prose, moses, moses:LANGUAGE or hf:NAME_OR_FOLDER"
_RAVENS_SETTINGS = ("eos", "raven_files", "pointwise", "first_pass_only")


class TokenizerSettings(Settings):
    """How text becomes tokens. The corpus and the text compared with it always get the same treatment."""

    tokenizer: ModelOrFolder = option(
        STANDARD, f"How text is split into tokens. One of {TOKENIZERS}. An index brings its own.", metavar="NAME"
    )
    casefold: bool | None = option(None, "Ignore letter case under a tokenizer that keeps it.")
    eos: str | None = option(None, "A token to append to every training line.", also=("eos_token",), metavar="TOKEN")
    _ravens_flag: str | None = None

    @property
    def needs_folding(self) -> bool:
        """Whether the job misses copies under a tokenizer that keeps case and punctuation."""
        return False

    @property
    def tokenizer_selected_by(self) -> str | None:
        """The flag that selected another tokenizer than the default without naming it."""
        return self._ravens_flag

    @model_validator(mode="after")
    def _ravens_flags_select_whitespace(self, info: ValidationInfo) -> TokenizerSettings:
        """RAVEN's users have text that is already tokenized. Its spellings of flags are those with underscores."""
        flags = [flag for flag in other_spellings_used(info) if "_" in flag]
        flags += ["--" + name.replace("_", "-") for name in _RAVENS_SETTINGS if getattr(self, name, None)]
        if flags and "tokenizer" not in self.model_fields_set and not self.needs_folding:
            self.__dict__["tokenizer"] = "whitespace"  # it stays a default, which an index may differ from
            self._ravens_flag = flags[0]
        return self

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


def tokenization_of(record: Mapping[str, Any]) -> str:
    """The way of tokenizing that a result recorded, in words that differ only if its tokens do."""
    name = record["tokenizer"]
    words = [f"the subword tokenizer {record['sha256'][:12]}" if "sha256" in record else f"--tokenizer {name}"]
    if record["casefold"] and name not in FOLDING_TOKENIZERS:
        words.append("--casefold")
    if record["eos"]:
        words.append(f"--eos {record['eos']}")
    return " ".join(words)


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
        None, "Read only this column of the corpus. May repeat. Default: all of its text.", metavar="NAME"
    )
    keep: SplitNames = option(
        [], "A column to carry with each source and text, besides the short ones. May repeat.", metavar="COLUMN"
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

    @property
    def kept_fields(self) -> list[str]:
        """The fields to carry whatever their length."""
        return self.keep

    @property
    def needs_all_text(self) -> bool:
        """Whether the other fields of text are read even after those of `text_column`."""
        return False


class GroupingSettings(ReadSettings):
    """For a command that can give its totals by group."""

    by: str | None = option(None, "Also give totals by this field of the sources, such as license.", metavar="COLUMN")

    @property
    def kept_fields(self) -> list[str]:
        return [*self.keep, self.by] if self.by else self.keep
