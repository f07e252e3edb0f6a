"""Settings of the syntax audit: parsing, counting, and training a parser."""

from typing import Literal

from pydantic import field_validator

from ravenry.corpus.config import ReadSettings
from ravenry.io.config import CorpusEncoding, GenerationSettings, PassageEncoding
from ravenry.runtime.config import (
    InputPath,
    InputPaths,
    JobConfig,
    Location,
    NamedInputPaths,
    SessionSettings,
    Settings,
    option,
)

Kind = Literal["constituency", "dependency"]
Scheme = Literal["stanford", "spacy", "ud"]


class SyntaxOptions(CorpusEncoding, PassageEncoding):
    """How to count. `audit_syntax` takes these as keyword arguments."""

    labels: Scheme | None = option(None, "The dependency labels of .parsed and CoNLL-U files. Default: detected.")
    assume_same_parser: bool = option(False, "Compare parses that record their parser with files that do not.")
    examples: int = option(200, "The size of each measure's sample of novel items.", ge=0, le=1_000_000)
    drawn: int = option(4, "How many examples of each kind the report draws.", ge=0, le=1000)
    seed: int = option(0, "Seeds the intervals and the samples.")
    resamples: int = option(1000, "Bootstrap resamples behind each interval.", ge=1, le=100_000)
    skip_bad_records: bool = option(False, "Skip and count damaged training parses instead of stopping.")
    split_bytes: int | None = option(None, "Bytes per split of a large .parsed file. It changes no result.", ge=1)


class SyntaxConfig(SyntaxOptions, JobConfig):
    """The whole `ravenry syntax` job."""

    training: InputPaths = option(
        ...,
        "Parsed training text: a result or table of `ravenry parse`, or .parsed or .conllu files. May repeat.",
        metavar="PARSED",
        min_length=1,
    )
    generations: NamedInputPaths = option(
        ...,
        "Parsed generations, in any of those forms. May repeat.",
        also=("generation",),
        metavar="[NAME=]PARSED",
        min_length=1,
    )
    raven_files: bool = option(False, "Also write each model's .parsed and .syntax_report files.")
    all_analyses: bool = option(
        True, "RAVEN's flag. Every analysis always runs.", also=("all_analyses",), original_only=True
    )


class SplitSettings(Settings):
    """How text becomes sentences."""

    splitter: Literal["punkt", "punkt-english", "spark-nlp", "lines"] = option(
        "punkt",
        "NLTK's Punkt with built-in abbreviations or with its English model, Spark NLP, or a sentence per line.",
    )
    detokenize: bool = option(False, "Turn WikiText-style tokens back into ordinary text first.")
    newline: str | None = option(
        None, "A token that stands for a line break.", flag="eos", also=("newline",), metavar="TOKEN"
    )
    unk: str | None = option(None, "The unknown-word token, which becomes `unk`.", metavar="TOKEN")
    space_before_generation: bool | None = option(
        None,
        "Put a space between prompt and generation. Default: if the generations have lost theirs.",
        also=("space_before_generation",),
    )
    keep_first_sentence: bool = option(False, "Count a generation's first sentence as generated, not as prompt.")
    keep_last_sentence: bool = option(False, "Keep a generation's last sentence, which may be cut short.")
    max_words: int = option(1000, "Cut sentences with more words.", also=("max_word_count",), ge=1)
    max_chars: int = option(5000, "Cut sentences with more characters.", also=("max_char_count",), ge=1)
    max_non_letters: int = option(100, "Cut sentences with more digits and signs.", also=("max_nonalpha_count",), ge=1)
    max_subwords: int | None = option(
        None, "Cut sentences with more T5 subwords. RAVEN uses 400.", also=("max_subword_count",), ge=2
    )

    @field_validator("newline", "unk")
    @classmethod
    def _not_blank(cls, token: str | None) -> str | None:
        if token is not None and not token.strip():
            raise ValueError("must not be blank")
        return token


class ParserSettings(Settings):
    """Which parsers run. spaCy always supplies the words and their tags."""

    spacy_model: Location = option("en_core_web_sm", "An installed spaCy model, or its folder.", metavar="NAME")
    constituency: Location | None = option(
        None, "A supar model for trees: a name such as crf-con-en, or a file that you trust.", metavar="MODEL"
    )
    dependency: Location | None = option(
        None, "A supar model for arcs, in place of spaCy's: a name such as biaffine-dep-en, or a file.", metavar="MODEL"
    )
    labels: Scheme | None = option(None, "The scheme of the parser's dependency labels. Default: detected.")
    device: Literal["auto", "cpu", "cuda"] = option("auto", "auto uses the GPU that Spark assigns to a task, if any.")


class ParseOptions(GenerationSettings, ReadSettings, SplitSettings, ParserSettings, JobConfig):
    """How to parse. `parse_text` takes these as keyword arguments."""

    generations: NamedInputPaths = option(
        [], "A generated text per row. May repeat.", also=("generation_file",), metavar="[NAME=]FILE"
    )
    prompts: NamedInputPaths = option(
        [],
        "The prompt of each row, for all models or for one.",
        also=("prompt_file", "prompt_filename"),
        metavar="[NAME=]FILE",
    )
    sample: int | None = option(None, "Only estimate the time, by parsing about N sentences, such as 1000.", ge=1)
    raven_files: bool = option(False, "Also write RAVEN's .parsed files.")


class ParseConfig(ParseOptions):
    """The whole `ravenry parse` job."""

    corpus: InputPaths = option(
        [],
        "The training text: a file, folder, glob or table. May repeat.",
        also=("training", "training_file"),
        metavar="PATH",
    )


class TrainConfig(CorpusEncoding, SessionSettings):
    """The whole `ravenry train-parser` job."""

    treebank: InputPath = option(
        ..., "Bracketed trees for a constituency parser, or a .conllu file for a dependency parser.", metavar="FILE"
    )
    dev: InputPath | None = option(None, "Picks the best epoch. Default: a tenth of the treebank.", metavar="FILE")
    test: InputPath | None = option(None, "Scored once, at the end.", metavar="FILE")
    out: Location = option(..., "The folder to write. An earlier result in it is replaced.", metavar="DIR")
    epochs: int = option(20, "The most passes over the treebank.", ge=1)
    patience: int = option(5, "Stop after this many epochs without a better score.", ge=1)
    hidden: int = option(200, "The width of the LSTM and of the layers around it.", ge=2, le=10_000)
    layers: int = option(2, "LSTM layers.", ge=1, le=20)
    learning_rate: float = option(0.004, "Adam's first step size.", gt=0, le=1)
    batch_words: int = option(600, "Words per step.", ge=1)
    max_words: int = option(60, "Leave out, and count, longer sentences.", ge=1)
    seed: int = option(0, "Seeds the weights, the batches and the held-out tenth.", ge=0, lt=1 << 63)
    device: Literal["auto", "cpu", "cuda"] = option("auto", "auto uses a GPU if this machine has one.")
