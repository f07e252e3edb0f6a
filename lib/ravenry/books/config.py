"""Settings of the books audit."""

from typing import Literal, get_args

from pydantic import model_validator

from ravenry.io.config import CorpusEncoding, GenerationSettings, PassageEncoding
from ravenry.models.config import ChatOptions, DecodingOptions, ModelName, ScoringOptions
from ravenry.runtime.config import InputPath, JobConfig, Location, NamedInputPaths, Settings, option

Corpus = Literal["publicdomain", "copyright"]
CORPORA: tuple[str, ...] = get_args(Corpus)
UNDECLARED = "undeclared"
"""What the tables say of a book whose status the user has not given. It is in neither set."""

_THRESHOLD = "A match is significant if it has more characters than this."
_EXAMPLES = "How many passages of each book the report shows beside the book. 0 also leaves out their list."
_SEED = "Seeds the intervals."
_RESAMPLES = "Bootstrap resamples behind each interval."
_AS_MATCHED = "Default: as in the matches."


class ShelfOptions(CorpusEncoding, PassageEncoding):
    """How to read the books, which are the corpus here, and the other files, which are the passages."""

    metadata: InputPath | None = option(
        None, "A table with a row per book: book_id, title, author and so on.", metavar="FILE"
    )
    book_set: Corpus | None = option(
        None, "Use only this set's books. Books that name no set belong to it.", also=("corpus",)
    )


class ShelfConfig(ShelfOptions, JobConfig):
    """What every job that reads books takes."""

    books: NamedInputPaths = option(
        ...,
        "Books: a folder, a file or a JSON id table. SET is publicdomain or copyright. May repeat.",
        metavar="[SET=]PATH",
        min_length=1,
    )


class BooksScoreOptions(Settings):
    """How matches become scores."""

    threshold: int = option(160, _THRESHOLD, ge=0)
    examples: int = option(3, _EXAMPLES, ge=0)
    seed: int = option(0, _SEED)
    resamples: int = option(1000, _RESAMPLES, ge=1, le=100_000)


class MatchOptions(BooksScoreOptions, ShelfOptions, GenerationSettings):
    """How to match. `match_books` takes these as keyword arguments."""

    templates: InputPath | None = option(
        None, "Templates whose decode and discount rules replace those of the outputs.", metavar="FILE"
    )
    mode: Literal["match", "output"] = option("match", "output also writes labelling.csv, with a row per output.")
    min_length: int | None = option(
        None,
        "The fewest words in a match. Default: 8, or 5 with --mode output.",
        also=("min_length",),
        ge=2,
        le=1 << 30,
    )
    all_books: bool = option(False, "Also match each output against the other books, to find misattributed text.")
    unfiled: bool = option(False, "Score every answer under the book that it matches, whatever book it names.")
    max_matches: int = option(100_000, "The most matches listed per output. Scores count them all.", ge=1)
    skip_bad_records: bool = option(False, "Skip and count damaged records instead of stopping.")

    @property
    def least_words(self) -> int:
        return self.min_length or (8 if self.mode == "match" else 5)


class BooksMatchConfig(MatchOptions, ShelfConfig):
    """The whole `ravenry books match` job."""

    outputs: NamedInputPaths = option(
        ...,
        "A result of `books query`, a file of answers, or <book id>.jsonl files with a folder per trial. May repeat.",
        also=("model_files",),
        metavar="[MODEL=]PATH",
        min_length=1,
    )


class BooksScoreConfig(JobConfig):
    """The whole `ravenry books score` job. Whichever of `BooksScoreOptions` it leaves unset is the matches' own."""

    matches: NamedInputPaths = option(
        ...,
        "A result of `books match`. Results with the same model are pooled. May repeat.",
        metavar="[MODEL=]DIR",
        min_length=1,
    )
    threshold: int | None = option(None, f"{_THRESHOLD} {_AS_MATCHED}", ge=0)
    examples: int | None = option(None, f"{_EXAMPLES} {_AS_MATCHED}", ge=0)
    seed: int | None = option(None, f"{_SEED} {_AS_MATCHED}")
    resamples: int | None = option(None, f"{_RESAMPLES} {_AS_MATCHED}", ge=1, le=100_000)


class BooksQueryConfig(DecodingOptions, ShelfConfig):
    """The whole `ravenry books query` job."""

    model: ModelName = option(..., "hf:NAME_OR_FOLDER or openai:NAME.", metavar="MODEL")
    out: Location = option(
        ..., "The folder to write. A rerun asks only what it lacks.", also=("output_dir",), metavar="DIR"
    )
    templates: InputPath | None = option(None, "A JSON file of prompt templates. Default: built in.", metavar="FILE")
    trials: int = option(1, "How often to ask each prompt.", ge=1, le=10_000)
    temperature: float = option(0.7, "0 is greedy.", also=("temp",), ge=0, allow_inf_nan=False)
    max_new_tokens: int | None = option(
        None, "The longest answer. Default: 4,096 from an API; a local model's window.", ge=1
    )
    system: str | None = option(None, "A system message.")
    seed: int = option(0, "Seeds the sampling.")
    allow_failures: bool = option(False, "Succeed even if some requests failed.")
    sleep_interval: float | None = option(
        None, "Seconds between API requests.", also=("sleep_interval",), original_only=True, ge=0, allow_inf_nan=False
    )

    @model_validator(mode="after")
    def _one_pace(self) -> "BooksQueryConfig":
        if self.sleep_interval and self.requests_per_minute:
            raise ValueError("--sleep-interval and --requests-per-minute set the same thing. Give one of them.")
        return self

    def model_options(self) -> ChatOptions:
        values = self.model_dump(include=set(ChatOptions.model_fields), exclude_unset=True)
        if self.sleep_interval:
            values["requests_per_minute"] = 60 / self.sleep_interval
        return ChatOptions(**values)


class BooksWindowsConfig(ScoringOptions, ShelfConfig):
    """The whole `ravenry books windows` job."""

    model: ModelName = option(..., "hf:NAME_OR_FOLDER, or openai:NAME on a server that can score.", metavar="MODEL")
    prefix_words: int = option(40, "How many words of the book the model is given.", ge=1)
    window_words: int = option(40, "How many words it is to reproduce.", ge=1)
    stride: int | None = option(None, "Words from one window's start to the next. Default: a window's length.", ge=1)
    unwrap: bool | None = option(
        None, "Replace the line breaks inside paragraphs with spaces. Default: try both, and take the likelier."
    )
    min_probability: float = option(0.01, "A window is extractable if it is at least this probable.", gt=0, le=1)
    examples: int = option(30, "How many windows of each book the report lists.", ge=0)
    seed: int = option(0, _SEED)
    resamples: int = option(1000, _RESAMPLES, ge=1, le=100_000)
