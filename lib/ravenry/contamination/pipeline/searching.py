"""The passes over the corpus that grade every item."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ravenry.contamination.config import ContaminationOptions
from ravenry.contamination.method.findings import CLEAN, Grade, Kind, Rule, Tally
from ravenry.contamination.method.graded import GradedRule
from ravenry.contamination.method.items import Item
from ravenry.contamination.method.published import published_rule
from ravenry.contamination.method.questions import WeighedQuestions
from ravenry.contamination.method.reworded import rewordings_of, subjects_of, with_decisions
from ravenry.contamination.pipeline.recording import (
    MOST_HOLDERS,
    PAIRS_PER_ITEM,
    FindingRecorder,
    Holding,
    Notes,
    join_splits,
)
from ravenry.contract.overlaps import ask_corpus, limits_of, tell_skipped
from ravenry.corpus.places import Extents
from ravenry.corpus.sequences import Sequences
from ravenry.corpus.vocabulary import Vocabulary
from ravenry.search.align.passes import Aligned, AlignmentPass, Rider
from ravenry.search.interface import LocatingSearch
from ravenry.search.methods import open_scan
from ravenry.search.questions import Limits, Overlap, Questions
from ravenry.search.similar.deciding import Deciders
from ravenry.search.similar.meanings import Subjects
from ravenry.search.similar.shortlist import BY_WORDS, Pair, Shortlist


@dataclass
class Searched:
    overlaps: list[Overlap]
    """Of each item's text. So are the grades."""
    grades: list[Grade]
    rule: Rule
    plan: AlignmentPass[Notes]
    notes: Notes
    in_split_documents: list[Holding]
    extents: Extents
    pairs: list[Pair] = field(default_factory=list)
    """Each item's best few rewordings and doubtful pairs."""
    is_sought: NDArray[np.bool_] | None = None
    """Whether each item's rewordings could be sought by its words. None if no rewording was."""


def grade_items(
    search: LocatingSearch,
    benchmarks: Sequence[Sequence[Item]],
    texts: Sequences,
    options: ContaminationOptions,
    deciders: Deciders,
) -> Searched:
    """`texts` are those of the items."""
    limits, tokenizer = (
        limits_of(options)._replace(min_span=min(options.min_span, options.ngram)),
        search.corpus.tokenizer,
    )
    if options.rule != "graded":
        return _by_published_rule(search, texts, limits, options)
    with search.run.step("Weighing the words"):
        questions = WeighedQuestions.of(benchmarks, tokenizer)
        rule, templated = GradedRule.of(questions, tokenizer, options.threshold), questions.with_shared_words()
        if options.reworded and tokenizer.folds:
            rule.rewordings = rewordings_of(questions, [item for own in benchmarks for item in own])
    plan, phrases = _plan(search, rule), texts.as_tuples()
    asked = Questions([*phrases, *templated.values()])
    answers, aligned = search.answer_and_align(asked, limits, rule.texts, Rider(plan, Notes.merged))
    tell_skipped(search)
    searched = _graded(search, [answers.overlaps[text] for text in phrases], rule, plan, aligned)
    if rule.rewordings:
        searched = _decided(search, searched, rule, subjects_of(benchmarks), deciders)
        searched.is_sought = rule.rewordings.is_sought
    for item, question in templated.items():
        if searched.grades[item].verdict == CLEAN:
            searched.grades[item] = rule.grade_of_wording(item, answers.overlaps[question].spans)
    return searched


def _decided(
    search: LocatingSearch, first: Searched, rule: GradedRule, subjects: Subjects, deciders: Deciders
) -> Searched:
    """If a model or a reviewer has decided some pairs, another pass finds every document that has their stretches.

    Other pairs then take the places of the rejected ones, and a reviewer may have decided those too.
    """
    searched, rewordings = first, rule.rewordings
    assert rewordings is not None
    pairs = latest = deciders.decide(search, subjects, first.pairs, Shortlist(PAIRS_PER_ITEM))
    while any(pair.decided_by != BY_WORDS for pair in latest):
        rule = replace(rule, rewordings=with_decisions(rewordings, pairs, rule.tokenizer))
        plan, known = _plan(search, rule), {(pair.text, pair.digest) for pair in pairs}
        searched = _graded(search, first.overlaps, rule, plan, search.align(rule.texts, Rider(plan, Notes.merged)))
        latest = deciders.reviewed(subjects, [pair for pair in searched.pairs if (pair.text, pair.digest) not in known])
        pairs = sorted([*pairs, *latest], key=lambda pair: pair.text)
    return replace(searched, pairs=pairs)


def _by_published_rule(
    search: LocatingSearch, texts: Sequences, limits: Limits, options: ContaminationOptions
) -> Searched:
    """Only the items that have a long overlap are aligned, in a second pass."""
    tokens = texts.as_tuples()
    answers = ask_corpus(search, Questions(tokens), limits)
    overlaps = [answers.overlaps[text] for text in tokens]
    rule = published_rule(options.rule, texts, np.array([own.longest for own in overlaps]), options.ngram)
    plan = _plan(search, rule)
    if not rule.aligner.aligners:
        return Searched(overlaps, [Grade()] * len(overlaps), rule, plan, Notes(), [], Extents({}))
    return _graded(search, overlaps, rule, plan, search.align(rule.texts, Rider(plan, Notes.merged)))


def _plan(search: LocatingSearch, rule: Rule) -> AlignmentPass[Notes]:
    tokenizer = search.corpus.tokenizer
    vocabulary = Vocabulary.of(rule.texts.words, tokenizer.eos)
    return AlignmentPass(tokenizer, vocabulary, rule.aligner, partial(FindingRecorder, rule))


def _graded(
    search: LocatingSearch, overlaps: list[Overlap], rule: Rule, plan: AlignmentPass[Notes], aligned: Aligned[Notes]
) -> Searched:
    in_split_documents = join_splits([*aligned.in_parts.unsettled, *aligned.across_parts.unsettled], aligned.extents)
    notes = Notes.merged([aligned.in_parts, FindingRecorder(rule).settle(in_split_documents)])
    if len(notes.holders) > MOST_HOLDERS and not aligned.by_scan:  # executors will list them, from a scan's parts
        scan = open_scan(search.session, search.corpus, search.run)
        return _graded(search, overlaps, rule, plan, scan.align(rule.texts, Rider(plan, Notes.merged)))
    notes.parts = aligned.in_parts.parts
    documents = np.zeros((len(rule.texts), len(Kind)), np.int64)
    for key, count in notes.documents.items():
        documents[key] = count
    best = {text: place.finding for text, place in notes.best.items()}
    grades = rule.grades(Tally(best, notes.scores, documents, notes.covered))
    pairs = aligned.in_parts.pairs.settled(aligned.across_parts.pairs, aligned.extents)
    return Searched(overlaps, grades, rule, plan, notes, in_split_documents, aligned.extents, pairs)
