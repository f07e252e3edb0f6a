"""`ravenry count`: how often phrases occur, in how many documents, and where."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from functools import partial
from typing import Any

import pyarrow as pa

from ravenry.contract.groups import doubt_field, print_groups
from ravenry.contract.result import Output
from ravenry.contract.runner import Job, run_command
from ravenry.contract.tables import GROUP, INTEGER, OWN_ID, TEXT, Column, Row, Sources, Table, struct_of
from ravenry.corpus.census import mismatch
from ravenry.corpus.index.index_corpus import open_corpus
from ravenry.corpus.places import SOURCE_TYPE
from ravenry.corpus.sequences import Sequences
from ravenry.corpus.tokens import Corpus
from ravenry.indexing import COUNT, INDEX
from ravenry.indexing.config import CountConfig, CountOptions, IndexConfig
from ravenry.indexing.phrases import longest_part, tokenize_phrases
from ravenry.io.columns import TEXT_NAMES, Wanted
from ravenry.io.passages import read_rows
from ravenry.io.sources import tell_counts
from ravenry.report.numbers import counted
from ravenry.report.sources import SourceName
from ravenry.report.terminal import print_line
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session
from ravenry.sample import FOLDER
from ravenry.search.groups import count_by_group
from ravenry.search.methods import open_search
from ravenry.search.questions import Limits, Questions

_TYPOGRAPHY = re.compile(r"['\"-]|[^\x00-\x7f]")
_NO_SPANS = 1 << 30
_PHRASES = Wanted(usual=(("phrase", "phrases", "query", "queries"), TEXT_NAMES), text_flag="a header that says phrase")


_SAMPLE = pa.struct([*SOURCE_TYPE, *(pa.field(name, TEXT) for name in ("before", "match", "after"))])
_GROUP = {"group": GROUP, "count": INTEGER, "documents": INTEGER}
COUNTS = Table(
    "counts",
    {
        "query": Column(TEXT, "Phrase"),
        "count": Column(INTEGER, "Times in the corpus"),
        "documents": Column(INTEGER, help="How many hold the phrase."),
        "samples": Column(pa.list_(_SAMPLE), help="Its first occurrences: each a source, with the text around it."),
        "longest_part": Column(
            pa.struct({"text": TEXT, "tokens": INTEGER, "of": INTEGER}),
            help="If the phrase does not occur, its longest run of tokens that does.",
        ),
        "groups": Column(pa.list_(struct_of(_GROUP)), help="The counts for --by, which take a scan of their own."),
        "id": OWN_ID,
    },
    about="A row per phrase.",
    listed="query count documents",
    sources=[Sources("match", within="samples")],
)
GROUPS = Table("groups", {"query": TEXT, **_GROUP})


def count(job: Job, config: CountConfig) -> Output:
    session, run = job.session, job.run
    corpus = open_corpus(session, config.corpus, config.index, config, run)
    phrases = list(config.phrases)
    ids: list[str | None] = [None] * len(phrases)
    if config.phrase_file:
        encoding = config.encoding_of_passages
        rows = read_rows(session, config.phrase_file, "phrase file", _PHRASES, None, "a suffix such as", encoding)
        tell_counts(rows, config.phrase_file, run)
        run.inputs["phrases"] = {"location": config.phrase_file, **rows.fingerprint()}
        filled = [row for row, text in enumerate(rows.texts) if text.strip()]
        phrases += [rows.texts[row] for row in filled]
        ids += [rows.ids[row] if rows.ids else None for row in filled]
    counts = count_with_samples(session, corpus, phrases, config, run)
    if any(ids):
        counts = [{**item, "id": id} for item, id in zip(counts, ids, strict=True)]
    tables = {COUNTS: counts}
    if config.by:
        tables[GROUPS] = [{"query": item["query"]} | group for item in counts for group in item["groups"]]
    return Output(
        {corpus.name: {"phrases": len(counts), "found": sum(item["count"] > 0 for item in counts)}},
        tables,
        job.page("counts.html", counts=counts, corpus=corpus.name),
        partial(_print_summary, counts, run.inputs["corpus"]["root"], config),
    )


def count_with_samples(
    session: Session, corpus: Corpus, phrases: Sequence[str], options: CountOptions, run: Run
) -> list[dict[str, Any]]:
    """All the phrases are counted in one pass. The samples' contexts are then read from where they lie."""
    sequences = tokenize_phrases(phrases, corpus.tokenizer)
    tokens = sequences.as_tuples()
    run.inputs["corpus"] = corpus.fingerprint()
    search = open_search(session, corpus, run)
    answers = search.answer(Questions(tokens), Limits(_NO_SPANS, options.samples))
    run.inputs["corpus"]["digest"] = corpus.digest.value
    overlaps = [answers.overlaps[own] for own in tokens]
    found = [overlap.whole for overlap in overlaps]
    matches = [(source, len(own)) for item, own in zip(found, tokens, strict=True) for source in item.sources]
    excerpts = iter(search.excerpts(matches, options.window))
    run.skip(search.skipped, "Part of the corpus was skipped", "Occurrences there are not counted.")
    if search.census and not all(item.count for item in found):
        missing = [phrase for phrase, item in zip(phrases, found, strict=True) if not item.count]
        unfound = Sequences.of_texts(missing, corpus.tokenizer)
        if warning := mismatch(search.census, unfound.census(0, len(unfound.ids)), "the query"):
            run.warn(warning)
        elif any(map(_TYPOGRAPHY.search, missing)) and not corpus.tokenizer.folds:
            run.warn(
                "A phrase with punctuation or accents was not found. If the corpus may spell it with other quotes, "
                "dashes or accents, count with --tokenizer standard, which ignores those."
            )
    rows = []
    for phrase, item, overlap in zip(phrases, found, overlaps, strict=True):
        samples = [source.as_json() | next(excerpts).shown() for source in item.sources]
        rows.append({"query": phrase, "count": item.count, "documents": item.documents, "samples": samples})
        if not item.count:
            rows[-1]["longest_part"] = longest_part(phrase, corpus.tokenizer, overlap.longest_start, overlap.longest)
    if options.by:
        by_phrase = count_by_group(search, sequences, options.by)
        for row, groups in zip(rows, by_phrase, strict=True):
            row["groups"] = [dict(zip(("group", "count", "documents"), group, strict=True)) for group in groups]
        doubt_field(options.by, (group.group for groups in by_phrase for group in groups), run)
    return rows


def _print_summary(counts: Sequence[Row], root: str | None, config: CountConfig) -> None:
    for item in counts:
        if config.json_lines:
            print(json.dumps(item))
            continue
        print_line(f"{item['query']}: {counted(item['count'], 'time')} in {counted(item['documents'], 'document')}")
        if (part := item.get("longest_part")) and part["tokens"]:
            print_line(f"  The longest part that occurs, {part['tokens']} of its {part['of']} tokens: {part['text']}")
        for sample in item["samples"]:
            print_line(f"  {SourceName.of(sample, root)}: {_with_brackets(sample)}")
        print_groups(f"By {config.by}", item.get("groups", []), {"Times": "count", "Documents": "documents"})


def _with_brackets(sample: Row) -> str:
    """The sample on one line, with its match in brackets."""
    before, match = sample["before"], sample["match"]
    rest = sample["text"].removeprefix(before).replace(match, f"[{match}]", 1)
    return " ".join(f"{before}{rest}".split())


def warm_up(folder: str) -> None:
    from ravenry.indexing.reader import open_index  # a count need not wait for all that tracing imports

    run_command(INDEX, IndexConfig(corpus=[str(FOLDER / "corpus.jsonl")], ngrams=3, out=folder), None)
    run_command(COUNT, CountConfig(index=folder, phrases=["the"]), None)
    index = open_index(folder)
    text = index.document(index.find("the")[0])
    index.trace(text)
    index.longest_matches(text)
