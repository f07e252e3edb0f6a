"""Settings of the trace audit."""

from __future__ import annotations

import os

from pydantic import model_validator

from ravenry.contract.config import IntervalOptions, RequiredCorpus, RewordingOptions
from ravenry.corpus.config import GroupingSettings
from ravenry.corpus.index.config import CorpusOptions
from ravenry.io.config import GenerationSettings
from ravenry.runtime.config import Location, NamedInputPaths, SessionSettings, TableFormat, option


class TraceOptions(RewordingOptions, IntervalOptions, GenerationSettings, GroupingSettings, CorpusOptions):
    """How to trace. `trace_texts` takes these as keyword arguments."""

    min_words: int = option(20, "A copy has at least this many words in common with its source.", ge=1, le=1 << 30)
    min_identity: float = option(0.5, "Those words are at least this share of the longer side.", ge=0, le=1)
    max_sources: int = option(10, "How many sources to show for any one word. All are counted.", ge=1, le=100_000)
    batch_tokens: int = option(8_000_000, "The texts' words per pass over the corpus.", ge=1, le=400_000_000)

    @property
    def needs_folding(self) -> bool:
        return True


class TraceConfig(TraceOptions, RequiredCorpus, SessionSettings):
    """The whole `ravenry trace` job."""

    text: str | None = option(None, "One text to trace, in quotes; or - to read it from standard input.")
    generations: NamedInputPaths = option(
        [], "A text per row, or a result of `ravenry generate`. May repeat.", metavar="[NAME=]FILE"
    )
    prompts: NamedInputPaths = option([], "The prompt of each row, for all models or for one.", metavar="[NAME=]FILE")
    json_lines: bool = option(False, "Print one JSON line per alignment instead of a summary.", flag="json")
    out: Location | None = option(None, "Also write a result folder, with the report and the tables.", metavar="DIR")
    format: TableFormat = option("parquet", "How the tables are stored.")

    @model_validator(mode="after")
    def _has_texts(self) -> TraceConfig:
        if self.text and os.path.isfile(self.text):
            raise ValueError(
                f"{self.text} is a file, and not a text to trace. Trace its rows with --generations {self.text}, or "
                f"the whole of it with - < {self.text}. Each file of the corpus needs a --corpus of its own."
            )
        if self.text is None and not self.generations:
            raise ValueError("Give a text in quotes, - for standard input, or --generations FILE.")
        if self.text is not None and (self.generations or self.prompts):
            raise ValueError("Give one text, or --generations and their --prompts, but not both.")
        return self
