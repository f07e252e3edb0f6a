"""Settings of the syntax audit."""

from typing import Literal

from ravenry.io.config import CorpusEncoding, PassageEncoding
from ravenry.runtime.config import JobConfig, Repeated, option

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

    training: Repeated = option(
        ...,
        "Parsed training text: a result or table of `ravenry parse`, or .parsed or .conllu files. May repeat.",
        metavar="PARSED",
        min_length=1,
    )
    generations: Repeated = option(
        ...,
        "Parsed generations, in any of those forms. May repeat.",
        also=("generation",),
        metavar="[NAME=]PARSED",
        min_length=1,
    )
    raven_files: bool = option(False, "Also write each model's .parsed and .syntax_report files.")
    all_analyses: bool = option(True, "RAVEN's flag. Every analysis always runs.", also=("all_analyses",))
