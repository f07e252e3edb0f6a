"""The original's two CSV files."""

import random
from collections import defaultdict
from collections.abc import Iterator

from ravenry.books.tables import KEY, Tables
from ravenry.report.spreadsheets import rows_as_csv, table_as_csv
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


def matches_csv(tables: Tables) -> Iterator[str]:
    """A row per match, in the original's order."""
    return table_as_csv(tables["matches"], (*_MATCH_COLUMNS, *_added_columns(tables)))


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
    return rows_as_csv([(*_LABELLING_COLUMNS, *more)]) + rows_as_csv(rows, quote_text=True)


def _added_columns(tables: Tables) -> tuple[str, ...]:
    """The original has a file per trial, and no ids. Columns for them follow its own only where they are needed."""
    outputs = tables["outputs"]
    several_trials = len(set(rows_of(outputs, ("model", "trial")))) > 1
    return ("model", "trial") * several_trials + ("id",) * (outputs["id"].null_count < len(outputs))
