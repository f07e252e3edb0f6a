"""`ravenry grammar vocab`: how often, and as what part of speech, each of a tokenizer's words occurs in corpora."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from ravenry.corpus.tasks import over_feeds
from ravenry.corpus.text_corpus import TextCorpus
from ravenry.corpus.tokenizers import Tokenizer
from ravenry.grammar import tables
from ravenry.grammar.config import VocabConfig, VocabOptions
from ravenry.grammar.doubts import doubt_vocabulary
from ravenry.grammar.vocab import table
from ravenry.grammar.vocab.entries import exclusion, read_entries
from ravenry.grammar.vocab.lists import read_list
from ravenry.grammar.vocab.table import TAGS, Entry, Vocabulary
from ravenry.grammar.vocab.tagging import count_words, find_tagger, merge_counts
from ravenry.io.columns import plain
from ravenry.io.in_memory import is_spark_frame, spark_frame
from ravenry.io.passages import file_stem, split_name
from ravenry.report.page import render_page
from ravenry.runtime.config import load_settings
from ravenry.runtime.errors import InputError
from ravenry.runtime.frames import as_frame
from ravenry.runtime.record import Run
from ravenry.runtime.results import ResultFolder
from ravenry.runtime.session import Session
from ravenry.runtime.shipping import ship

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

_JOB = "grammar vocab"
_PACKAGES = ("spacy", "tokenizers")
_SPLIT_BYTES = 1 << 18
"""Tagging is slow, so even a small file is worth dividing."""
_MOST_SPLITS = 100_000
_SHOWN_WORDS = 40


def run_grammar_vocab(config: VocabConfig, spark: SparkSession | None = None) -> dict[str, Any]:
    """Run the job, and return its summary. Paths with the same name form one corpus."""
    run, session = Run(_JOB, config, _PACKAGES), Session(spark, config.spark_conf, brief=True)
    sources: dict[str, list[str]] = {}
    for name, location in map(split_name, config.corpus):
        stem = re.sub(r"[^\w.-]+", "", file_stem(location)).strip("._-") or "corpus"
        if not name and stem in sources:
            raise InputError(f"Two corpora would be named {stem}. Name them, as --corpus NAME=PATH.")
        sources.setdefault(name or stem, []).append(location)
    paths = [path for own in sources.values() for path in own]
    folder = ResultFolder(session, config.out, run.job, config.format, paths)
    vocabulary, tokens = _count(session, sources, config, run)
    usable = {word: entry for word, entry in vocabulary.entries.items() if not entry.is_excluded}
    summary = {
        "entries": len(vocabulary.entries),
        "usable": len(usable),
        "excluded": dict(Counter(entry.reason for entry in vocabulary.entries.values() if entry.reason).most_common()),
        "corpora": {
            name: {"words": total, "in_vocabulary": sum(entry.corpora[name] for entry in vocabulary.entries.values())}
            for name, total in tokens.items()
        },
    }
    with folder.writing(run) as draft:
        draft.write_table("vocabulary", vocabulary.to_arrow())
        draft.write_text(table.FILE, vocabulary.to_csv())
        draft.write_summary({config.tokenizer: summary}, **tables.VERSION)
        values = {"summary": summary, "commonest": list(usable.items())[:_SHOWN_WORDS], "tags": TAGS}
        draft.write_text("report.html", render_page("ravenry.grammar", "vocab.html", run, **values))
    return summary


def count_vocabulary(corpora: Mapping[str, Any], tokenizer: str, **settings: Any) -> DataFrame:
    """The vocabulary table of named tables of documents. `settings` are those of `VocabOptions`.

    Each table may be a Spark or pandas DataFrame, an Arrow table or a list of dicts.
    """
    options = load_settings(VocabOptions, {"tokenizer": tokenizer, **settings})
    if not isinstance(corpora, Mapping) or not corpora:
        raise InputError("Give at least one corpus, as {name: DataFrame}.")
    spark = Session(next((given.sparkSession for given in corpora.values() if is_spark_frame(given)), None)).get()
    frames = {name: spark_frame(given, f"corpus {name}", spark) for name, given in corpora.items()}
    return as_frame(spark, _count(Session(spark), frames, options, Run(_JOB, options))[0].to_arrow())


def _count(
    session: Session, sources: Mapping[str, Sequence[str] | DataFrame], options: VocabOptions, run: Run
) -> tuple[Vocabulary, dict[str, int]]:
    """The vocabulary, and the number of words in each corpus."""
    _check_names(list(sources))
    corpora = {name: _open(session, source, options, run) for name, source in sources.items()}
    encoding = options.encoding_of_passages
    lists = [read_list(session, getattr(options, name), name, encoding) for name in ("stop_words", "non_dictionary")]
    tagger = find_tagger(options.spacy_model)
    run.inputs["tagger"] = tagger.name
    entries = read_entries(options.tokenizer)
    lower_case = entries.lower_cases if options.lower_case is None else options.lower_case
    run.inputs["tokenizer"] = {"name": options.tokenizer, "sha256": entries.sha256, "lower_case": lower_case}
    run.inputs["corpora"] = {name: corpus.listing.fingerprint() for name, corpus in corpora.items()}

    spark, tokens = run.spark(session), {}
    by_tag: dict[str, Counter[str]] = defaultdict(Counter)
    by_corpus: dict[str, Counter[str]] = defaultdict(Counter)
    with ship(spark, frozenset(entries.words)) as wanted:
        for name, corpus in corpora.items():
            with run.step(f"Tagging {name}", spark):
                work = partial(count_words, tagger, wanted, lower_case)
                counts, skipped = over_feeds(spark, corpus.text_feeds(spark), work, merge_counts)
            run.skip(skipped, f"Damaged parts of the corpus {name} were skipped", "Its counts are too low.")
            if not counts.tokens:
                raise InputError(f"The corpus {name} holds no words.")
            tokens[name] = counts.tokens
            for (word, tag), count in counts.words.items():
                by_tag[word][tag] += count
                by_corpus[word][name] += count

    for name, total in tokens.items():
        doubt_vocabulary(
            name, total, sum(own[name] for word, own in by_corpus.items() if any(map(str.isalpha, word))), run
        )
    rows = {}
    for word in sorted(entries.words, key=lambda word: (-by_tag[word].total(), word)):
        total = by_tag[word].total()
        reason = exclusion(word, entries.words[word], total > 0, *lists)
        own = {name: by_corpus[word][name] for name in corpora}
        rows[word] = Entry({tag: by_tag[word][tag] for tag in TAGS}, total, reason is not None, own, reason)
    return Vocabulary(rows, list(corpora)), tokens


def _check_names(names: list[str]) -> None:
    """Each becomes a column, beside `total-frequency`."""
    taken = Counter(["total", *map(plain, names)])
    for name in names:
        if taken[plain(name)] > 1 or not re.fullmatch(r"[\w.-]+", name):
            raise InputError(
                f"A corpus cannot be named {name!r}. Give it a name of its own in letters, digits, dots and hyphens, "
                "as --corpus NAME=PATH."
            )


def _open(session: Session, source: Sequence[str] | DataFrame, options: VocabOptions, run: Run) -> TextCorpus:
    corpus = TextCorpus.open(session, source, options, Tokenizer(), run)
    size = max(_SPLIT_BYTES, sum(file.size for file in corpus.listing.files) // _MOST_SPLITS)
    corpus.settings = options.model_copy(update={"split_bytes": options.split_bytes or size})
    return corpus
