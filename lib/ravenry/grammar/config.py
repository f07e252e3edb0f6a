"""Settings of the grammar audit."""

import re
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, field_validator, model_validator

from ravenry.corpus.config import ReadSettings
from ravenry.io.config import PassageEncoding
from ravenry.models.config import ScoringModels, ScoringOptions
from ravenry.runtime.config import (
    InputPath,
    InputPaths,
    JobConfig,
    ModelOrFolder,
    NamedInputPaths,
    Repeated,
    Settings,
    distinct_names,
    option,
)


def _spelled(**synonyms: str) -> BeforeValidator:
    return BeforeValidator(lambda value: synonyms.get(value.lower(), value) if isinstance(value, str) else value)


Method = Annotated[Literal["holistic", "pll", "pll-word-l2r", "causal"], _spelled(mlm="pll")]
Order = Annotated[Literal["bad-first", "good-first"], _spelled(zorro="bad-first", unmasked="good-first")]
Ties = Literal["loss", "half"]
_VOCAB = "A result of `grammar vocab`, or a vocabulary table in Zorro's format."


class VocabOptions(PassageEncoding, ReadSettings):
    """How to count. `count_vocabulary` takes these as keyword arguments."""

    tokenizer: ModelOrFolder = option(..., "The model's tokenizer: hf:NAME_OR_FOLDER.", metavar="NAME")
    spacy_model: str = option("en_core_web_sm", "The tagger: a spaCy model with Penn tags.", metavar="NAME")
    lower_case: bool | None = option(None, "Count words in lower case. Default: only if the tokenizer lower-cases.")
    stop_words: InputPath | None = option(None, "Function words, one per line. Default: built in.", metavar="FILE")
    non_dictionary: InputPath | None = option(
        None, "Entries that are not words, one per line. Default: built in.", metavar="FILE"
    )

    @field_validator("tokenizer")
    @classmethod
    def _has_entries(cls, name: str) -> str:
        if not re.fullmatch("hf:.+", name):
            raise ValueError("must be hf:NAME_OR_FOLDER")
        return name


class GrammarVocabConfig(VocabOptions, JobConfig):
    """The whole `ravenry grammar vocab` job."""

    corpus: NamedInputPaths = option(
        ..., "A file, folder, glob or table. Each name gets a column. May repeat.", metavar="[NAME=]PATH", min_length=1
    )


class SuiteOptions(PassageEncoding):
    """Which paradigms a suite has."""

    paradigms: InputPaths = option(
        [], "A YAML file that adds or replaces paradigms and word classes. May repeat.", metavar="FILE"
    )
    only: Repeated = option([], "Keep only this paradigm or phenomenon. May repeat.", metavar="NAME")


class GrammarWordsConfig(SuiteOptions, JobConfig):
    """The whole `ravenry grammar words` job."""

    vocab: InputPath = option(..., _VOCAB, metavar="PATH")
    legal: InputPath | None = option(
        None, "A folder of word files in Zorro's format. What it lacks is chosen automatically.", metavar="DIR"
    )
    review: bool = option(False, "Ask about each word in the terminal. A rerun goes on where you stopped.")
    reviewed_only: bool = option(False, "Reject the words that neither a review nor --legal has accepted.")
    min_count: int = option(5, "An automatic choice needs this many occurrences with the tag.", ge=1)
    counterbalance: bool = option(True, "Choose words that are equally frequent in the corpora. Default: yes.")
    balance: Annotated[list[str], BeforeValidator(distinct_names)] = option(
        [],
        "A corpus to counterbalance. The first weights the draw. May repeat. "
        "Default: aochildes and wikipedia1 if the vocabulary has them, or else all.",
        metavar="NAME",
    )
    tolerance: int = option(1000, "Summed frequencies must differ by less than this.", ge=1)
    seed: int = option(4, "Seeds the counterbalancing.")


class MakeOptions(SuiteOptions):
    """How to make pairs. `make_pairs` takes these as keyword arguments."""

    words: InputPath | None = option(
        None, "A result of `grammar words`, or a folder of Zorro's word files. Default: built in.", metavar="DIR"
    )
    vocab: InputPath | None = option(None, f"Use only its words. {_VOCAB} Default: that of --words.", metavar="PATH")
    pairs: int = option(2000, "Pairs per paradigm.", ge=1, le=1_000_000)
    seed: int = option(0, "Seeds the filling of templates.")


class GrammarMakeConfig(MakeOptions, JobConfig):
    """The whole `ravenry grammar make` job."""


class ColumnOptions(PassageEncoding):
    """How tables of pairs and of scores are read."""

    good_column: str = option("sentence_good", "The pairs' grammatical sentence.", metavar="NAME", min_length=1)
    bad_column: str = option("sentence_bad", "The pairs' ungrammatical sentence.", metavar="NAME", min_length=1)
    sentence_column: str = option("sentence", "The sentence in a table of --scores.", metavar="NAME", min_length=1)
    score_column: str = option("score", "The score in a table of --scores.", metavar="NAME", min_length=1)

    @model_validator(mode="after")
    def _two_sentences(self) -> Any:
        if self.good_column.casefold() == self.bad_column.casefold():
            raise ValueError(f"--good-column and --bad-column are both {self.good_column}. Name two columns.")
        return self


class GrammarScoreOptions(ColumnOptions, ScoringOptions):
    """How to score. `score_pairs` takes these as keyword arguments."""

    model: ScoringModels = option(
        [],
        "hf:NAME, hf:NAME@REVISION, hf:FOLDER, a glob of checkpoint folders, or openai:NAME. May repeat.",
        metavar="[NAME=]MODEL",
    )
    method: Method | None = option(None, "Default: causal for a causal model, and pll for a masked one.")
    prefix_space: bool | None = option(
        None, "Put a space before each sentence. Default: only for BabyBERTa.", also=("add_prefix_space",)
    )
    lower_case: bool | None = option(
        None, "Score each sentence in lower case. Default: only for BabyBERTa.", also=("lower_case",)
    )
    scores: NamedInputPaths = option(
        [], "Existing score files, in place of a model or beside one. May repeat.", metavar="[NAME=]PATH"
    )
    scores_are: Literal["cross-entropy", "log-probability"] = option(
        "cross-entropy", "What --scores holds. A lower cross-entropy wins, and a higher log-probability."
    )
    vocab: InputPath | None = option(None, f"Adds the frequency baseline. {_VOCAB}", metavar="PATH")
    sample: int | None = option(None, "Score only this many pairs of each paradigm.", ge=1)
    ties: Ties = option("loss", "What a model's tie counts as: a loss, or half a win.")
    skip_overlong: bool = option(False, "Skip and count pairs that are too long for a model instead of stopping.")
    examples: int = option(
        3, "How many lost pairs the report shows under each paradigm. 0 also leaves out their list.", ge=0
    )
    seed: int = option(0, "Seeds the sample and the intervals.")
    resamples: int = option(1000, "Bootstrap resamples behind each interval.", ge=1, le=100_000)

    @model_validator(mode="after")
    def _something_scores(self) -> Any:
        if not (self.model or self.scores or self.vocab):
            raise ValueError("--model is required, or --scores for existing score files.")
        return self


class GrammarScoreConfig(GrammarScoreOptions, JobConfig):
    """The whole `ravenry grammar score` job."""

    pairs: InputPaths = option(
        [],
        "A result of `grammar make`, or Zorro or BLiMP files. May repeat. Default: the sentences of --scores.",
        metavar="PATH",
    )
    order: Order | None = option(
        None, "Which line of a pair comes first in a text file. Not needed for Zorro's files or those of `make`."
    )

    @model_validator(mode="after")
    def _has_pairs(self) -> Any:
        if not (self.pairs or self.scores):
            raise ValueError("--pairs is required.")
        return self


class GrammarEvidenceSettings(Settings):
    """How a joint audit traces pairs. It takes these at its top level."""

    grammar_ngram: int = option(2, "The size of the n-grams whose counts favour one sentence of a pair.", ge=1)
