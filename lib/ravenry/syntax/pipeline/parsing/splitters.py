"""Sentence splitters: NLTK's Punkt in Python, and Spark NLP's detector in the JVM.

Each line is split by itself. `punkt` has a built-in list of abbreviations, so it splits alike on every machine.
`punkt-english` is RAVEN's, and needs `python -m nltk.downloader punkt_tab` on the driver. `spark-nlp` needs the extra
of that name and its jar, which a local session fetches and any other gets through `--packages`. It does not work over
Spark Connect.
"""

from __future__ import annotations

import importlib.metadata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pyarrow as pa

from ravenry.corpus.detokenize import detokenize
from ravenry.runtime.errors import InputError, first_line, require
from ravenry.runtime.frames import as_frame, collected
from ravenry.syntax.config import SplitSettings

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

_ABBREVIATIONS = """a.d a.m adm al apr approx aug ave b.c blvd brig bros ca capt cf co col corp dec dept dr e.g ed eds
etc feb fig figs ft gen gov hon i.e inc jan jr jul jun lt ltd maj messrs mr mrs ms mt nov oct p.m ph.d pp prof rep rev
sen sep sept sgt sr st u.k u.n u.s u.s.a v vol vols vs"""


@dataclass(frozen=True)
class Splitter:
    name: str
    """What tables record."""
    split: Callable[[str], list[str]] | None
    """None if it runs in the JVM."""

    @classmethod
    def load(cls, settings: SplitSettings) -> Splitter:
        require("nltk", "syntax", "Splitting sentences")
        if settings.splitter == "lines":
            return cls("lines", _whole)
        if settings.splitter == "punkt":
            return cls("punkt with built-in abbreviations", _punkt_with_abbreviations())
        if settings.splitter == "punkt-english":
            return cls("punkt english", _punkt_english())
        require("sparknlp", "spark-nlp", "The Spark NLP splitter")
        return cls(f"spark-nlp {importlib.metadata.version('spark-nlp')}", None)

    def split_all(self, spark: Callable[[], SparkSession], paragraphs: Sequence[str]) -> list[list[str]]:
        """The sentences of each of some paragraphs that the driver holds."""
        if self.split is not None:
            return [self.split(paragraph) for paragraph in paragraphs]
        rows = pa.table(
            {"row": pa.array(range(len(paragraphs)), pa.int64()), "text": pa.array(paragraphs, pa.string())}
        )
        split = collected(with_sentences(as_frame(spark(), rows)).select("row", "sentences"))
        return split.sort_by("row")["sentences"].to_pylist()


def paragraphs(text: str, settings: SplitSettings) -> list[str]:
    """The text's lines, blank ones included, ready to be split. All white space becomes single spaces."""
    if settings.unk:
        text = text.replace(settings.unk, "unk")
    if settings.newline:
        text = text.replace(settings.newline, "\n")
    if settings.detokenize:
        text = detokenize(text)
    return [" ".join(line.split()) for line in text.replace("\r\n", "\n").replace("\r", "\n").split("\n")]


def spark_nlp_package() -> str:
    """The Maven coordinate of the jar that goes with the installed package."""
    from pyspark import __version__

    artifact = "spark-nlp-spark400" if __version__.startswith("4.0.0") else "spark-nlp"
    return f"com.johnsnowlabs.nlp:{artifact}_2.13:{importlib.metadata.version('spark-nlp')}"


def with_sentences(frame: DataFrame) -> DataFrame:
    """The frame with the column `sentences`, which Spark NLP's rule-based detector finds in `text`."""
    from pyspark.sql import functions as F
    from sparknlp.annotator import SentenceDetector
    from sparknlp.base import DocumentAssembler

    try:
        assembler, detector = DocumentAssembler(), SentenceDetector()
    except (TypeError, AssertionError, AttributeError) as error:  # no such class in the JVM, or no JVM
        raise InputError(
            f"This Spark session cannot run Spark NLP ({first_line(error)}). Start a classic session with "
            f"--packages {spark_nlp_package()}, or use --splitter punkt."
        ) from None
    documents = assembler.setInputCol("text").setOutputCol("document").transform(frame)
    # By default it drops a sentence of 100,000 characters. Cutting is left to ravenry's own limits.
    found = detector.setInputCols(["document"]).setOutputCol("found").setMaxLength(2**31 - 1).transform(documents)
    return found.select(*frame.columns, F.col("found.result").alias("sentences"))


def _whole(paragraph: str) -> list[str]:
    return [paragraph] if paragraph else []


def _punkt_with_abbreviations() -> Callable[[str], list[str]]:
    from nltk.tokenize.punkt import PunktParameters, PunktSentenceTokenizer

    parameters = PunktParameters()
    parameters.abbrev_types = set(_ABBREVIATIONS.split())
    return PunktSentenceTokenizer(parameters).tokenize


def _punkt_english() -> Callable[[str], list[str]]:
    """NLTK's trained model. It travels with the job, so executors need no copy."""
    from nltk.tokenize.punkt import PunktTokenizer

    try:
        return PunktTokenizer("english").tokenize
    except LookupError:
        raise InputError(
            "--splitter punkt-english needs NLTK's model. Run: python -m nltk.downloader punkt_tab"
        ) from None
