"""The original's two CSV files."""

import csv
import io
import random
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ravenry.books.tables import KEY, Tables
from ravenry.runtime.rows import rows_of

_MATCH_COLUMNS = (
    "book_id",
    "prompt_id",
    "word_count",
    "char_count",
    "skipped_chars_model",
    "skipped_chars_book",
    "chapter",
    "match_text",
)
_LABELLING_COLUMNS = ("book_id", "prompt_id", "label", "highest_char_count", "model_output", "matches", "final_prompt")
_SHUFFLE_SEED = 42
_FORMULA = re.compile(r"[\t\r]|[\s\x00\ufeff]*[=+\-@\uff1d\uff0b\uff0d\uff20]")
_BATCH_ROWS = 4096


def matches_csv(tables: Tables) -> Iterator[str]:
    """A row per match, in the original's order."""
    columns = (*_MATCH_COLUMNS, *_added_columns(tables))
    yield _written([columns])
    for batch in tables["matches"].to_batches(_BATCH_ROWS):
        yield _written(rows_of([batch], columns))


def labelling_csv(tables: Tables) -> str:
    """A row per output, shuffled as the original shuffles them, with an empty column for a label."""
    texts: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for *key, text in rows_of(tables["matches"], (*KEY, "match_text")):
        texts[tuple(key)] += [text] if text else []
    more, rows = _added_columns(tables), []
    for output in tables["outputs"].to_pylist():
        values = output | {
            "label": "",
            "highest_char_count": max(output["char_counts"], default=0),
            "model_output": output["output"],
            "matches": "\n".join(texts[tuple(output[name] for name in KEY)]),
        }
        rows.append([values[name] for name in (*_LABELLING_COLUMNS, *more)])
    random.Random(_SHUFFLE_SEED).shuffle(rows)
    # Quoting all text keeps it in one cell where a spreadsheet also splits at semicolons or tabs.
    return _written([(*_LABELLING_COLUMNS, *more)]) + _written(rows, quote_text=True)


def _added_columns(tables: Tables) -> tuple[str, ...]:
    """The original has a file per trial, and no ids. Columns for them follow its own only where they are needed."""
    outputs = tables["outputs"]
    several_trials = len(set(rows_of(outputs, ("model", "trial")))) > 1
    return ("model", "trial") * several_trials + ("id",) * (outputs["id"].null_count < len(outputs))


def _written(rows: Iterable[Sequence[Any]], *, quote_text: bool = False) -> str:
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC if quote_text else csv.QUOTE_MINIMAL)
    writer.writerows(map(_inert, row) for row in rows)
    return text.getvalue()


def _inert(cell: Any) -> Any:
    """An apostrophe makes a spreadsheet show what it would otherwise run."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
