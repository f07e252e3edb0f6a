"""The privacy audit from Python."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ravenry.contract.result import Result
from ravenry.contract.runner import open_job, run_function
from ravenry.corpus.index.index_corpus import CorpusSource
from ravenry.indexing.documents import source_and_index
from ravenry.io.generations import given_texts
from ravenry.io.sources import TextSource
from ravenry.privacy import PRIVACY
from ravenry.privacy.config import PrivacyConfig, PrivacyOptions
from ravenry.privacy.jobs import Inputs, examine, masked_messages
from ravenry.privacy.reading import ValueSource, read_values
from ravenry.runtime.config import load_settings

if TYPE_CHECKING:
    from pyspark.sql import SparkSession
    from typing_extensions import Unpack

    from ravenry.keywords import PrivacyKeywords


class PrivacyResult(Result):
    """Its tables are `values`; `found` and `texts` if there were generations; and `samples` if there was a model."""

    corpus: dict[str, Any]
    """Its name and size, and how many distinct values of each kind it holds if any were drawn."""


run_privacy = run_function(
    PRIVACY, PrivacyConfig, PrivacyResult, 'corpus=["train/"], generations=["answers.jsonl"], out="out/privacy"'
)


def audit_privacy(
    spark: SparkSession | None,
    corpus: CorpusSource,
    generations: TextSource | Mapping[str, TextSource] | None = None,
    prompts: TextSource | Mapping[str, TextSource] | None = None,
    *,
    model: str | Sequence[str] = (),
    values: ValueSource = None,
    **settings: Unpack[PrivacyKeywords],
) -> PrivacyResult:
    """Find the personal data and keys of a corpus that texts repeat, and that models complete.

    Args:
        spark: The session to use; None for the active one, or a new local one if one is needed.
        corpus: A DataFrame or a list with a document per row, one or more locations, or the folder of an index.
        generations: One model's texts, or a mapping from models' names to texts.
        prompts: For all models or, as a mapping, for each. By default, the `prompt` column of the generations.
        model: Those to test, each as `hf:NAME_OR_FOLDER` or `openai:NAME`, which `NAME=` may precede.
        values: Known values, such as canaries: a list of them, or a file.
        **settings: The flags of `ravenry privacy`, with underscores for hyphens.

    Example:
        ravenry.audit_privacy(spark, "train/", "answers.jsonl").to_pandas("found")
    """
    options = load_settings(PrivacyOptions, {**settings, "model": model})
    with open_job(PRIVACY, options, spark) as job:
        listed = read_values(job.session, values, options, job.run)
        with masked_messages(listed, options):
            texts = [] if generations is None else given_texts(job.session, generations, prompts, options, job.run)
            output = examine(job, Inputs(*source_and_index(job.session, corpus), texts, listed), options)
        return job.finish(output, PrivacyResult)
