"""Settings of the contamination audit."""

from __future__ import annotations

from ravenry.contract.config import OverlapOptions, RequiredCorpus
from ravenry.corpus.config import TOKENIZERS
from ravenry.io.config import FileFormat, PassageEncoding, SplitNames
from ravenry.runtime.config import JobConfig, ModelOrFolder, NamedInputPaths, Repeated, option


class ContaminationOptions(PassageEncoding, OverlapOptions):
    """How to check a benchmark. `find_contamination` takes these as keyword arguments."""

    tokenizer: ModelOrFolder = option("bare", f"{TOKENIZERS}. An index brings its own.", metavar="NAME")
    casefold: bool = option(True, "Ignore letter case. Default: yes.")
    column: Repeated = option(
        [], "A column of the benchmark to look up. Several are joined. Default: detected.", metavar="NAME"
    )
    benchmark_format: FileFormat | None = option(None, "The format of the benchmark, if its files' names do not say.")
    benchmark_split: SplitNames = option(
        [], "The splits of a benchmark's folder to check, or all. Default: test.", metavar="NAME,..."
    )
    ngram: int = option(13, "Flag an item that shares this many tokens in a row with the corpus.", ge=1, le=1 << 30)


class ContaminationConfig(ContaminationOptions, RequiredCorpus, JobConfig):
    """The whole `ravenry contamination` job."""

    benchmark: NamedInputPaths = option(
        ..., "An item per row: a file, folder, glob or table. May repeat.", metavar="[NAME=]PATH", min_length=1
    )
