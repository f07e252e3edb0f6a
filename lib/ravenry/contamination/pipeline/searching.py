"""The passes over the corpus that grade every item."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from importlib import import_module

import numpy as np

from ravenry.contamination.config import ContaminationOptions
from ravenry.contamination.method.findings import CLEAN, Grade, Kind, Rule, Tally
from ravenry.contamination.method.graded import GradedRule
from ravenry.contamination.method.items import Item
from ravenry.contamination.method.published import published_rule
from ravenry.contamination.method.questions import WeighedQuestions
from ravenry.contamination.pipeline.recording import FindingRecorder, Holding, Notes, join_splits
from ravenry.contract.overlaps import ask_corpus, limits_of
from ravenry.corpus.places import Extents
from ravenry.corpus.sequences import Sequences
from ravenry.corpus.vocabulary import Vocabulary
from ravenry.search.align.passes import WARM, AlignmentPass, align_corpus
from ravenry.search.interface import LocatingSearch
from ravenry.search.questions import Overlap, Questions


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


def grade_items(
    search: LocatingSearch, benchmarks: Sequence[Sequence[Item]], texts: Sequences, options: ContaminationOptions
) -> Searched:
    """`texts` are those of the items. One pass finds their exact overlaps, and a second one the rule's findings."""
    tokens, tokenizer = texts.as_tuples(), search.corpus.tokenizer
    limits = limits_of(options)._replace(min_span=min(options.min_span, options.ngram))
    if options.rule != "graded":
        answers = ask_corpus(search, Questions(tokens), limits)
        overlaps = [answers.overlaps[text] for text in tokens]
        longest = np.array([overlap.longest for overlap in overlaps])
        return _aligned(search, published_rule(options.rule, texts, longest, options.ngram), overlaps)
    with search.run.step("Weighing the words"):
        questions = WeighedQuestions.of(benchmarks, tokenizer)
        templated, cores = questions.with_shared_words(), questions.core_phrases()
    answers = ask_corpus(search, Questions([*tokens, *templated.values()], list(cores.values())), limits)
    occurring = [item for item, core in cores.items() if answers.counts[core]]
    rule = GradedRule.of(questions, occurring, tokenizer, options.threshold)
    searched = _aligned(search, rule, [answers.overlaps[text] for text in tokens])
    for item, question in templated.items():
        if searched.grades[item].verdict == CLEAN:
            searched.grades[item] = rule.grade_of_wording(item, answers.overlaps[question].spans)
    return searched


def _aligned(search: LocatingSearch, rule: Rule, overlaps: list[Overlap]) -> Searched:
    tokenizer, run = search.corpus.tokenizer, search.run
    vocabulary = Vocabulary.of(rule.texts.words, tokenizer.eos)
    plan = AlignmentPass[Notes](tokenizer, vocabulary, rule.aligner, partial(FindingRecorder, rule))
    if not rule.aligner.aligners:
        return Searched(overlaps, [Grade()] * len(overlaps), rule, plan, Notes(), [], Extents({}))
    import_module(WARM)  # or else the driver and each worker would compile the same kernels
    with run.step("Aligning with the corpus", run.spark(search.session)):
        aligned = align_corpus(search.session.get(), search.corpus, plan, Notes.merged)
    in_split_documents = join_splits([*aligned.in_parts.unsettled, *aligned.across_parts.unsettled], aligned.extents)
    notes = Notes.merged([aligned.in_parts, FindingRecorder(rule).settle(in_split_documents)])
    notes.parts = aligned.in_parts.parts
    documents = np.zeros((len(rule.texts), len(Kind)), np.int64)
    for key, count in notes.documents.items():
        documents[key] = count
    best = {text: place.finding for text, place in notes.best.items()}
    grades = rule.grades(Tally(best, notes.scores, documents, notes.covered))
    return Searched(overlaps, grades, rule, plan, notes, in_split_documents, aligned.extents)
