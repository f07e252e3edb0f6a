"""`ravenry grammar vocab`: how often, and as what part of speech, each of a tokenizer's words occurs in corpora."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from ravenry.contract.result import Output
from ravenry.contract.runner import Job
from ravenry.contract.tables import Table
from ravenry.corpus.text_corpus import TextCorpus
from ravenry.corpus.tokenizers import Tokenizer
from ravenry.grammar import tables
from ravenry.grammar.config import GrammarVocabConfig, VocabOptions
from ravenry.grammar.doubts import doubt_vocabulary
from ravenry.grammar.pipeline.tagging import count_words, find_tagger, merge_counts
from ravenry.grammar.reading.entries import exclusion, read_entries
from ravenry.grammar.reading.lists import read_list
from ravenry.grammar.reading.vocabulary import TAGS, VOCABULARY_FILE, CountedWords, WordCounts
from ravenry.io.fields import plain
from ravenry.io.passages import file_stem, split_name
from ravenry.report.items import MOST_ITEMS
from ravenry.report.numbers import number
from ravenry.report.terminal import print_line, print_table
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session
from ravenry.runtime.shipping import ship
from ravenry.runtime.tasks import over_feeds

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

_SPLIT_BYTES = 1 << 18
"""Tagging is slow, so even a small file is worth dividing."""
_MOST_SPLITS = 100_000


def vocab(job: Job, config: GrammarVocabConfig) -> Output:
    sources: dict[str, list[str]] = {}
    for name, location in map(split_name, config.corpus):
        stem = re.sub(r"[^\w.-]+", "", file_stem(location)).strip("._-") or "corpus"
        if not name and stem in sources:
            raise InputError(f"Two corpora would be named {stem}. Name them, as --corpus NAME=PATH.")
        sources.setdefault(name or stem, []).append(location)
    vocabulary, tokens = count_entries(job.session, sources, config, job.run)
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
    commonest = [
        {"word": word, "total": entry.total, "tags": {tag: entry.tags[tag] for tag in TAGS}}
        for word, entry in list(usable.items())[:MOST_ITEMS]
    ]
    rows = vocabulary.to_arrow()  # it has a column for each corpus
    return Output(
        {config.tokenizer: summary},
        {Table("vocabulary", {field.name: field.type for field in rows.schema}): rows},
        job.page("vocab.html", summary=summary, commonest=commonest, tags=TAGS),
        partial(_print_summary, summary),
        details=tables.VERSION,
        files=lambda draft: draft.write_text(VOCABULARY_FILE, vocabulary.to_csv()),
    )


def count_entries(
    session: Session, sources: Mapping[str, Sequence[str] | DataFrame], options: VocabOptions, run: Run
) -> tuple[CountedWords, dict[str, int]]:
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
    with ship(session, frozenset(entries.words)) as wanted:
        for name, corpus in corpora.items():
            with run.step(f"Tagging {name}", spark):
                work = partial(count_words, tagger, wanted, lower_case)
                counts, skipped = over_feeds(session, corpus.text_feeds(session), work, merge_counts)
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
        rows[word] = WordCounts({tag: by_tag[word][tag] for tag in TAGS}, total, reason is not None, own, reason)
    return CountedWords(rows, list(corpora)), tokens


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


def _print_summary(summary: dict[str, Any]) -> None:
    rows = [[name, number(own["words"]), number(own["in_vocabulary"])] for name, own in summary["corpora"].items()]
    print_table(("Corpus", "Words", "That are entries"), rows)
    print_line(f"{number(summary['usable'])} of {number(summary['entries'])} entries may go into test sentences.")
