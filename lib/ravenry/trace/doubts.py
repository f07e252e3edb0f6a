"""Results of a trace that usually mean a mistake, or that leave something out."""

from collections.abc import Iterator
from typing import Any

from ravenry.corpus.tokens import Corpus
from ravenry.report.numbers import counted, percent
from ravenry.trace.config import TraceOptions

_MANY_TEXTS = 20
_NEARLY_ALL = 0.98


def doubts_about_corpus(corpus: Corpus) -> Iterator[str]:
    if not corpus.tokenizer.folds:
        yield (
            f"The tokenizer is {corpus.tokenizer.name} and not standard, so each of its tokens counts as a word, and "
            "a change of case or punctuation may count as an edit."
        )
    if not corpus.has_text:
        yield (
            "This corpus keeps no spelling, so its sources are shown as tokens and have no character offsets. To see "
            "them as they were written, trace against the text itself, or an index of it that has lookup shards."
        )


def doubts_about(name: str, summary: dict[str, Any], options: TraceOptions) -> Iterator[str]:
    texts, short = summary["texts"], summary["short_texts"]
    if 2 * short >= texts:
        which = "The text has" if texts == 1 else f"Of the {texts:,} texts of {name}, {short:,} have"
        yield (
            f"{which} fewer than {counted(options.min_words, 'word')}, which is too short to count as a copy. "
            "Lower --min-words, or look up a phrase with ravenry count."
        )
    elif (
        texts >= _MANY_TEXTS
        and not summary["copying_texts"]
        and not summary["from_prompt"]
        and not summary.get("rewording_texts")
        and not summary.get("overruled", {}).get("rejected")
    ):
        yield (
            f"None of the {texts:,} texts of {name} has a near copy. Before you rely on that, trace a passage that you "
            "know the corpus to hold, which shows that both sides are read as you expect."
        )
    if texts >= _MANY_TEXTS and (summary["copied"]["value"] or 0) > _NEARLY_ALL:
        yield (
            f"Nearly all of {name} is in the corpus: {percent(summary['copied']['value'])} of its words. Check that "
            "the corpus does not include these texts."
        )
