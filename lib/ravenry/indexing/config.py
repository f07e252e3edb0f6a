"""Settings for building an index, and for counting phrases."""

from __future__ import annotations

from pydantic import model_validator

from ravenry.corpus.config import GroupingSettings, ReadSettings, TokenizerSettings
from ravenry.corpus.index.config import MAX_NGRAMS, CorpusChoice, CorpusOptions
from ravenry.io.config import PassageEncoding
from ravenry.runtime.config import InputPath, InputPaths, JobConfig, Location, SessionSettings, TableFormat, option


class IndexOptions(ReadSettings, TokenizerSettings, JobConfig):
    """How to build an index. `build_index` takes these as keyword arguments."""

    ngrams: int | None = option(None, "Also store every n-gram of up to N tokens with its count.", ge=1, le=MAX_NGRAMS)
    append: bool = option(False, "Add the corpus's new files and rows to the index, as a new version.")
    replace: bool = option(False, "Build the index anew even if that drops files, rows or versions that it holds.")
    lookup: bool | None = option(
        None, "Store the text and its suffix arrays, which answer at once. Default: yes, in a local or mounted folder."
    )
    shard_tokens: int = option(
        64_000_000, "The usual size of a lookup shard. A task needs 20 bytes for each token.", ge=1, le=1_000_000_000
    )


class IndexConfig(IndexOptions):
    """The whole `ravenry index` job."""

    corpus: InputPaths = option(
        ..., "The training text: a file, folder, glob or table. May repeat.", also=("training_file",), metavar="PATH"
    )


class CountOptions(GroupingSettings, CorpusOptions):
    """How to count. `count_phrases` takes these as keyword arguments."""

    samples: int = option(3, "How many of each phrase's first occurrences to show.", ge=0, le=100_000)
    window: int = option(10, "Tokens of context on each side of a sample.", ge=0, le=100_000)


class CountConfig(CountOptions, CorpusChoice, PassageEncoding, SessionSettings):
    """The whole `ravenry count` job."""

    phrases: list[str] = option([], "The phrases to count.", metavar="PHRASE")
    phrase_file: InputPath | None = option(None, "More phrases, one per row of a file or table.", metavar="FILE")
    json_lines: bool = option(False, "Print one JSON line per phrase instead of a table.", flag="json")
    out: Location | None = option(None, "Also write a result folder, with the table `counts`.", metavar="DIR")
    format: TableFormat = option("parquet", "How that table is stored.")

    @model_validator(mode="after")
    def _complete(self) -> CountConfig:
        if not self.corpus and not self.index:
            raise ValueError("--index or --corpus is required.")
        if not self.phrases and not self.phrase_file:
            raise ValueError("Give the phrases to count, or --phrase-file.")
        return self
