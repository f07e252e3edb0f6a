"""The report on matches: what to show, and the text with its differences marked."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import pandas as pd

from ravenry.books.config import BooksScoreOptions
from ravenry.books.method.coverage import MAP_WIDTH, stripes
from ravenry.books.method.scores import SET_NAMES, Figures, word_ranges
from ravenry.books.tables import KEY, Tables
from ravenry.report.items import MOST_ITEMS, in_turn
from ravenry.report.page import render_page
from ravenry.runtime.record import Run
from ravenry.runtime.rows import rows_of

_SHOWN_CHARACTERS = 4000
_SHOWN_MISATTRIBUTED = 100


class MarkedText(NamedTuple):
    pieces: list[str]
    """Agreeing and differing text in turn."""
    left_out: int


def render(tables: Tables, summary: Mapping[str, Figures], options: BooksScoreOptions, run: Run) -> str:
    prompts = tables["outputs"].select([*KEY, "final_prompt"]).to_pandas()
    passages, strays = (
        _longest_first(tables[name].to_pandas().merge(prompts)) for name in ("passages", "misattributed")
    )
    models = [
        {
            "name": name,
            "figures": figures,
            "wordings": prompts[prompts.model == name].groupby("prompt_id").final_prompt.min().to_dict(),
            "books": _books(figures, passages[passages.model == name], options),
            "misattributed": _examples(
                strays[(strays.model == name) & (strays.char_count > options.threshold)], _SHOWN_MISATTRIBUTED
            ),
        }
        for name, figures in summary.items()
    ]
    titles = dict(rows_of(tables["books"], ("book_id", "title")))
    values = {"models": models, "titles": titles, "options": options, "sets": SET_NAMES, "map_width": MAP_WIDTH}
    listed = _listed(passages) if options.examples else []
    return render_page("ravenry.books", "matches.html", run, listed=listed, passage_count=len(passages), **values)


def marked_text(text: str, differences: Any) -> MarkedText:
    """The start of the text, cut at the edges of its differences."""
    shown = text[:_SHOWN_CHARACTERS]
    edges = [0]
    for start, stop in differences:
        edges += [max(start, edges[-1]), stop] if start < len(shown) else []
    pieces = [shown[start:stop] for start, stop in zip(edges, [*edges[1:], None], strict=True)]
    return MarkedText(pieces, len(text) - len(shown))


def _longest_first(passages: pd.DataFrame) -> pd.DataFrame:
    order = ["char_count", *KEY, "output_start", "source_book_id"]
    return passages.sort_values(order, ascending=[name != "char_count" for name in order])


def _listed(longest_first: pd.DataFrame) -> list[dict[str, Any]]:
    """With an equal share of the list for each model."""
    ranked = [own.head(MOST_ITEMS).to_dict("records") for _, own in longest_first.groupby("model")]
    return sorted(in_turn(ranked)[:MOST_ITEMS], key=lambda row: -row["char_count"])


def _books(figures: Figures, passages: pd.DataFrame, options: BooksScoreOptions) -> list[dict[str, Any]]:
    books = []
    for id, book in sorted(figures["per_book"].items(), key=lambda item: -(item[1]["srr_corrected"] or 0)):
        own = passages[passages.book_id == id]
        layers = own, own[own.char_count > options.threshold]
        drawn = [stripes(word_ranges(layer.book_words), book["words"]) for layer in layers]
        books.append({**book, "id": id, "map": drawn, "examples": _examples(own, options.examples)})
    return books


def _examples(passages: pd.DataFrame, most: int) -> list[dict[str, Any]]:
    """The first passages that show different places."""
    chosen: list[dict[str, Any]] = []
    while len(chosen) < most and len(passages):
        row = passages.iloc[0].to_dict()
        sides = {side: marked_text(row[f"{side}_text"], row[f"{side}_differences"]) for side in ("output", "book")}
        chosen.append(row | sides)
        apart = (passages.book_start >= row["book_start"] + len(row["book_text"])) | (
            passages.book_start + passages.book_text.str.len() <= row["book_start"]
        )
        passages = passages[apart | (passages.source_book_id != row["source_book_id"])]
    return chosen
