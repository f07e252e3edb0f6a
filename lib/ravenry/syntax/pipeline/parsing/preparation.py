"""Everything that `ravenry parse` checks and reads before any parsing, and the sentences that come of it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial, reduce
from typing import TYPE_CHECKING, Any

from ravenry.corpus.detokenize import check_detokenizer
from ravenry.corpus.text_corpus import TextCorpus
from ravenry.corpus.tokenizers import Tokenizer
from ravenry.runtime.errors import InputError, from_executors
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session
from ravenry.syntax.config import ParseOptions
from ravenry.syntax.method.parses import place_of
from ravenry.syntax.pipeline.parsing.limits import SentenceLimits
from ravenry.syntax.pipeline.parsing.outputs import placed_sentences
from ravenry.syntax.pipeline.parsing.parsers import Pipeline
from ravenry.syntax.pipeline.parsing.passages import Split, split_passages
from ravenry.syntax.pipeline.parsing.sentences import CUT, corpus_sentences
from ravenry.syntax.pipeline.parsing.splitters import Splitter
from ravenry.syntax.pipeline.parsing.store import ParseStore
from ravenry.syntax.reading.table import GENERATIONS, TRAINING
from ravenry.syntax.reading.texts import Unsplit, read_generations

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


@dataclass
class Sentences:
    tables: dict[str, DataFrame] = field(default_factory=dict)
    """The sentences of the training text, each once with its `count`, and those of the generations."""
    models: dict[str, Split] = field(default_factory=dict)
    counts: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The `results` of `summary.json`."""

    @property
    def distinct(self) -> DataFrame:
        columns = [frame.select("sentence") for frame in self.tables.values()]
        return reduce(lambda left, right: left.unionAll(right), columns).distinct() if self.models else columns[0]


@dataclass
class ParsePlan:
    session: Session
    options: ParseOptions
    run: Run
    corpus: TextCorpus | None
    generations: dict[str, Unsplit | Split]
    pipeline: Pipeline
    splitter: Splitter
    limits: SentenceLimits

    @classmethod
    def check(cls, session: Session, source: Sequence[str] | DataFrame, options: ParseOptions, run: Run) -> ParsePlan:
        has_corpus = not isinstance(source, Sequence) or len(source) > 0
        if not has_corpus and not options.generations:
            raise InputError("--corpus or --generations is required.")
        if options.detokenize:
            check_detokenizer()
        corpus = TextCorpus.open(session, source, options, Tokenizer(), run) if has_corpus else None
        generations = read_generations(session, options, run)
        if corpus and TRAINING in generations:
            raise InputError(f"The name {TRAINING!r} is the corpus's. Name the generations with NAME=FILE.")
        pipeline, splitter = Pipeline.of(options), Splitter.load(options)
        run.inputs |= {"parser": pipeline.name, "splitter": splitter.name}
        if corpus:
            run.inputs[TRAINING] = {"name": corpus.name, **corpus.listing.fingerprint()}
        return cls(session, options, run, corpus, generations, pipeline, splitter, SentenceLimits.of(options))

    def split(self, store: ParseStore) -> Sentences:
        sentences = Sentences()
        if self.generations:
            with self.run.step("Splitting the generations"):
                sentences.models = {name: self._split_model(name, own) for name, own in self.generations.items()}
        spark = self.run.spark(self.session)
        if self.corpus:
            with self.run.step("Splitting the corpus", spark):
                sentences.tables[TRAINING], sentences.counts[TRAINING] = self._split_corpus(self.corpus, store)
        if sentences.models:
            sentences.tables[GENERATIONS] = placed_sentences(spark, sentences.models)
        for name, (own, counts) in sentences.models.items():
            generated = sum(place_of(sentence).generated for sentence in own)
            sentences.counts[name] = {"sentences": len(own), "generated": generated, **counts}
        return sentences

    def _split_model(self, name: str, texts: Unsplit | Split) -> Split:
        split_all = partial(self.splitter.split_all, self.session.get)
        split = texts if isinstance(texts, Split) else split_passages(*texts, split_all, self.limits, self.options)
        if not split.sentences:
            raise InputError(f"There are no sentences in the generations {name}.")
        if not any(place_of(sentence).generated for sentence in split.sentences):
            self.run.warn(
                f"No sentence of {name} counts as generated: each generation's first sentence joins its prompt, and "
                "its last is dropped. --keep-first-sentence and --keep-last-sentence change that."
            )
        return split

    def _split_corpus(self, corpus: TextCorpus, store: ParseStore) -> tuple[DataFrame, dict[str, int]]:
        from pyspark.sql import functions as F

        rows = corpus_sentences(self.session, corpus, self.splitter, self.limits, self.options)
        kept = store.keep(rows.groupBy("text", "note").agg(F.sum("count").alias("count")))
        with from_executors():
            totals = {note: sums for note, *sums in kept.groupBy("note").agg(F.sum("count"), F.count("*")).collect()}
        corpus.check_unchanged(self.session)
        if None not in totals:
            raise InputError(f"There are no sentences in the corpus {corpus.name}.")
        sentences, distinct = totals.pop(None)
        notes = Counter({note: count for note, (count, _) in totals.items()})
        counts = {"sentences": sentences, "distinct": distinct, CUT: notes.pop(CUT, 0)}
        self.run.skip(notes, "Damaged corpus records were skipped", "Their structures may be counted as novel.")
        return kept.where("note IS NULL").select(F.col("text").alias("sentence"), "count"), counts
