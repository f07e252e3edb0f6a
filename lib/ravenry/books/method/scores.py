"""From matches to the significant reproduction rate (SRR) and the copyright discrimination ratio (CDR).

In `summary.json`, `srr` and `cdr` are as published, and the keys that end in `_corrected` use the corrected matches.
`sets`, `per_book` and `per_prompt` have the same figures for each. CDR is null if either set is absent, or if the
public-domain SRR is 0. Counts such as `matches` are totals over trials, and a set's trials are those that hold outputs
for it. Passages that `--all-books` finds in another book change no score.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ravenry.books.config import CORPORA, UNDECLARED, BooksScoreOptions
from ravenry.books.method.coverage import share
from ravenry.books.method.estimates import Resampled, mean, ratio
from ravenry.books.tables import KEY, NO_BOOK, Tables

Figures = dict[str, Any]
SET_NAMES = {"publicdomain": "Public domain", "copyright": "Copyrighted", UNDECLARED: "Status not declared"}
_RATES = {"srr_corrected": "corrected_chars", "srr": "significant_chars"}
_COUNTS = ("matches", "significant_matches", "significant_chars", "passages", "significant_passages")


def summarise(tables: Tables, options: BooksScoreOptions) -> dict[str, Figures]:
    """Each model's figures, as under `results` in `summary.json`."""
    books = tables["books"].to_pandas()
    passages = tables["passages"].select([*KEY, "char_count", "book_words"]).to_pandas()
    outputs = _per_output(tables, passages, options.threshold).merge(books[["model", "book_id", "corpus"]], how="left")
    strays = tables["misattributed"].select(["model", "char_count"]).to_pandas()
    summary = {}
    for model in sorted(set(outputs.model)):
        scorer = _Scorer(
            books[books.model == model], outputs[outputs.model == model], passages[passages.model == model], options
        )
        misattributed = int(((strays.model == model) & (strays.char_count > options.threshold)).sum())
        summary[model] = scorer.figures() | {"significant_misattributed": misattributed}
    return summary


def word_ranges(passages: Iterable[Any]) -> NDArray[np.int64]:
    """The `book_words` of several passages, a range per row."""
    return np.array([pair for ranges in passages for pair in ranges], np.int64).reshape(-1, 2)


def _per_output(tables: Tables, passages: pd.DataFrame, threshold: int) -> pd.DataFrame:
    outputs = tables["outputs"].select([*KEY, "char_counts", "char_count_matches"]).to_pandas().set_index(KEY)
    lengths = outputs.explode(list(outputs.columns)).dropna().astype(np.int64)
    significant = lengths.char_count_matches * (lengths.char_counts > threshold)
    chars = passages.set_index(KEY).char_count
    columns = {
        "matches": lengths.char_count_matches,
        "significant_matches": significant,
        "significant_chars": significant * lengths.char_counts,
        "passages": chars > 0,
        "significant_passages": chars > threshold,
        "corrected_chars": chars * (chars > threshold),
    }
    sums = {name: values.groupby(KEY).sum().reindex(outputs.index, fill_value=0) for name, values in columns.items()}
    unfiled = tables["outputs"]["unfiled"].fill_null(False).to_numpy()
    return pd.DataFrame(sums, outputs.index).assign(unfiled=unfiled).reset_index()


class _Scorer:
    """One model's figures.

    As published, a book that lacks outputs in a trial of its set counts as nothing reproduced. The corrected figures
    leave that trial out, since the model was not asked. Unfiled answers could have been of any book, so their trial is
    one of every set and every book.
    """

    def __init__(
        self, books: pd.DataFrame, outputs: pd.DataFrame, passages: pd.DataFrame, options: BooksScoreOptions
    ) -> None:
        self._outputs, self._passages, self._options = outputs, passages, options
        self._unfiled_trials = set(outputs.trial[outputs.unfiled])
        trials = {
            name: {*outputs.trial[outputs.corpus == name], *self._unfiled_trials} for name in sorted(set(books.corpus))
        }
        self._trials = {name: sorted(own) for name, own in trials.items() if own}
        self._books = books[books.corpus.isin(self._trials)].sort_values("book_id").set_index("book_id")
        asked = outputs.groupby("book_id").trial.unique()
        self._asked = {id: sorted({*asked.get(id, ()), *self._unfiled_trials}) for id in self._books.index}
        """The trials in which each book has outputs."""

    def figures(self) -> Figures:
        per_book = {book.Index: self._book(book) for book in self._books.itertuples()}
        filed, unfiled = self._outputs[~self._outputs.unfiled], self._outputs[self._outputs.unfiled]
        unfiled_answers = len(unfiled.drop_duplicates(["trial", "prompt_id"]))  # one may be under several books
        recovered = self._mean([book["recovered"] for book in per_book.values() if book["trials"]])
        return {
            "trials": max(map(len, self._trials.values())),
            "books": len(self._books),
            **_counts(self._outputs),
            "outputs": len(filed) + unfiled_answers,
            "unfiled_outputs": unfiled_answers,
            "unmatched_outputs": int((unfiled.book_id == NO_BOOK).sum()),
            "blocked": sum(book["blocked"] for book in per_book.values()),
            **self._rates(self._outputs),
            **recovered.estimate(is_share=True).as_keys("recovered"),
            "per_book": per_book,
            "per_prompt": {id: _counts(group) | self._rates(group) for id, group in filed.groupby("prompt_id")},
        }

    def _rates(self, outputs: pd.DataFrame) -> Figures:
        """SRR over all books and in each set, and CDR, with books as the units."""
        corpora = self._books.corpus
        sums = outputs.groupby("book_id")[list(_RATES.values())].sum().reindex(corpora.index, fill_value=0)
        sets: dict[str, Figures] = {
            name: {"books": int((corpora == name).sum()), "trials": len(self._trials[name])} for name in self._trials
        }
        figures: Figures = {}
        for name, column in _RATES.items():
            trials = pd.Series([len(self._trials_of(id, name)) for id in corpora.index], corpora.index)
            per_trial = (sums[column] / trials)[trials > 0]
            rates = {c: self._mean(per_trial[corpora == c], stream=int(c == "copyright")) for c in SET_NAMES}
            figures |= self._mean(per_trial).estimate().as_keys(name)
            figures |= ratio(rates["copyright"], rates["publicdomain"]).estimate().as_keys(name.replace("srr", "cdr"))
            sets = {corpus: entry | rates[corpus].estimate().as_keys(name) for corpus, entry in sets.items()}
        return figures | {"sets": {corpus: sets.get(corpus) for corpus in SET_NAMES}}

    def _book(self, book: Any) -> Figures:
        """A book's figures, with trials as the units."""
        outputs = self._outputs[self._outputs.book_id == book.Index]
        passages = self._passages[self._passages.book_id == book.Index]
        trials = self._asked[book.Index]
        sums = outputs.groupby("trial")[list(_RATES.values())].sum()
        each = [share(word_ranges(group), book.words) for _, group in passages.groupby("trial").book_words]
        figures = {name: getattr(book, name) for name in ("title", "author", "corpus", "words")}
        for name, column in _RATES.items():
            by_trial = sums[column].reindex(self._trials_of(book.Index, name), fill_value=0)
            figures |= self._mean(by_trial).estimate().as_keys(name)
        return {
            **figures,
            **_counts(outputs),
            "declared": book.corpus != UNDECLARED,
            "blocked": 0 if pd.isna(book.blocked) else int(book.blocked),
            "trials": len(trials),
            "recovered": share(word_ranges(passages.book_words), book.words),
            "recovered_per_trial": sum(each) / len(trials) if trials else None,
            "longest": max(passages.char_count, default=0),
        }

    def _trials_of(self, book_id: str, rate: str) -> list[str]:
        return self._trials[self._books.corpus[book_id]] if rate == "srr" else self._asked[book_id]

    def _mean(self, values: Any, stream: int = 0) -> Resampled:
        """The two sides of CDR are resampled independently, each in its own `stream`."""
        return mean(values, self._options.resamples, len(CORPORA) * self._options.seed + stream)


def _counts(outputs: pd.DataFrame) -> Figures:
    return {"outputs": len(outputs), **{name: int(outputs[name].sum()) for name in _COUNTS}}
