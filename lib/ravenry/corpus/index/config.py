"""Settings that say where the training text is."""

from pydantic import model_validator

from ravenry.corpus.config import ReadSettings, TokenizerSettings
from ravenry.runtime.config import (
    InputPath,
    InputPaths,
    option,
)

MAX_NGRAMS = 32


class CorpusOptions(ReadSettings, TokenizerSettings):
    """How to read a corpus that may be an index."""

    as_of: int | None = option(None, "Use the index as it was at this version.", ge=0)


class CorpusChoice(CorpusOptions):
    """Where the training text is."""

    corpus: InputPaths = option(
        [], "The training text: a file, folder, glob or table. May repeat.", also=("training_file",), metavar="PATH"
    )
    index: InputPath | None = option(None, "An index of the training text, in place of --corpus.", metavar="DIR")

    @model_validator(mode="after")
    def _one_corpus(self) -> "CorpusChoice":
        if self.corpus and self.index:
            raise ValueError("Give --corpus or --index, not both.")
        return self
