"""What `ravenry trace` prints."""

import json
import re
from collections.abc import Mapping
from typing import Any

from rich.text import Text

from ravenry.contract.groups import print_groups
from ravenry.contract.rewordings import review_notes
from ravenry.contract.tables import Row
from ravenry.report.numbers import MISSING, counted, decimal, number, percent
from ravenry.report.pairs import Pair, fold_pairs
from ravenry.report.sources import SourceName
from ravenry.report.terminal import harmless_text, output, print_line, print_table
from ravenry.trace.config import TraceConfig
from ravenry.trace.method.figures import Traced
from ravenry.trace.tables import ALIGNMENTS, ModelRows

_SHOWN_DOCUMENTS = 5


def print_summary(result: Traced, config: TraceConfig) -> None:
    if config.json_lines:
        _print_json_lines(result)
    elif config.text is not None:
        _print_one_text(result, config.by)
        _print_notes(result)
    else:
        _print_totals(result, config.by)
        _print_notes(result)
        if not config.out:
            print_line("Add --out DIR for the report, which shows every copy beside its source.")


def _print_notes(result: Traced) -> None:
    for note in (*review_notes(result.summary), result.not_sought):
        print_line(note)


def _print_json_lines(result: Traced) -> None:
    for rows in result.rows.values():
        for row in rows.alignments:
            print(json.dumps({name: row[name] for name in ALIGNMENTS.columns}))


def _print_one_text(result: Traced, by: str | None) -> None:
    """Each source, and how the text differs from it."""
    (rows,) = result.rows.values()
    (text,) = rows.texts
    if not rows.alignments and any(row["verdict"] == "no" for row in rows.pairs):
        print_line("No near copy is left after the review.")
        return
    if not rows.alignments:
        print_line(
            f"No near copy: the text has no passage with {counted(result.rule.min_words, 'word')} in common with one "
            f"of the corpus's {counted(result.corpus['documents'], 'document')}."
        )
        return
    if text["documents"] or not text["reworded_words"]:
        print_line(
            f"{number(text['copied_words'])} of the text's {counted(text['words'], 'word')} ({percent(text['share'])}) "
            f"are copied from {counted(text['documents'], 'document')}."
        )
    if text["reworded_words"]:
        print_line(
            f"{number(text['reworded_words'])} of the text's {counted(text['words'], 'word')} are in reworded "
            "passages. Those are not counted as copied."
        )
    pairs = fold_pairs(rows.alignments)
    if any(pair.row["kind"] == "edited" for pair in pairs):
        print_line("[-Only the source has this.-] {+Only the text has this.+}")
    for pair in pairs:
        print_line("")
        for source in pair.sources.values():
            output.print(harmless_text(_describe_source(source, result)), style="bold", soft_wrap=True)
        repeats = f" The text has it {counted(len(pair.starts), 'time')}." * (len(pair.starts) > 1)
        print_line(_describe_copy(pair.row) + repeats)
        output.print(_mark_shared(pair) if pair.row["kind"] == "reworded" else _mark_differences(pair), soft_wrap=True)
    _print_groups(rows, by)


def _print_totals(result: Traced, by: str | None) -> None:
    header: tuple[str, ...] = ("Model", "Texts", "With a\ncopy", "Words\ncopied", "Documents", "Longest,\nin words")
    print_table(header, [_totals_row(name, own) for name, own in result.summary.items()])
    if result.search["sought"]:
        header = ("Model", "With a\nrewording", "Words\nreworded", "Documents")
        print_table(header, [_rewordings_row(name, own) for name, own in result.summary.items()])
    for name, rows in result.rows.items():
        if len(rows.documents):
            print_line(f"The documents that {name} reproduces most:")
        for row in rows.documents.slice(0, _SHOWN_DOCUMENTS).to_pylist():
            recovered = f"{counted(row['recovered_words'], 'word')} ({percent(row['share'])} of it)"
            print_line(f"  {_describe_source(row, result)}: {recovered} in {counted(row['texts'], 'text')}")
        _print_groups(rows, by)


def _print_groups(rows: ModelRows, by: str | None) -> None:
    columns = {"Texts": "texts", "Documents": "documents", "Words copied": "copied_words"}
    print_groups(f"By {by}", rows.groups or [], columns)


def _totals_row(name: str, figures: Row) -> list[str]:
    texts, copying, documents = (number(figures[key]) for key in ("texts", "copying_texts", "documents"))
    longest = number(figures["longest"]["words"]) if figures["longest"] else MISSING
    return [name, texts, copying, percent(figures["copied"]["value"]), documents, longest]


def _rewordings_row(name: str, figures: Row) -> list[str]:
    texts, documents = number(figures["rewording_texts"]), number(figures["reworded_documents"])
    return [name, texts, percent(figures["reworded"]["value"]), documents]


def _describe_copy(row: Mapping[str, Any]) -> str:
    if row["kind"] == "reworded":
        prompted = " The prompt has it, so it is not counted." * row["from_prompt"]
        return f"A reworded passage, with a score of {decimal(row['score'])}. [Both sides have this.]{prompted}"
    if row["kind"] == "exact":
        return f"An exact copy of {counted(row['words'], 'word')}."
    return f"An edited copy: {counted(row['words'], 'word')} in common, {percent(row['identity'])} identical."


def _describe_source(row: Mapping[str, Any], result: Traced) -> str:
    name = SourceName.of(row, result.root)
    if row.get("source_start") is not None:
        characters = f"characters {number(row['source_start'] + 1)} to {number(row['source_end'])}"
        name = name._replace(position=", ".join(filter(None, (name.position, characters))))
    return str(name)


def _mark_differences(pair: Pair) -> Text:
    """The text as it was written, with the source's own words put in where they differ."""
    marked = Text()
    for text, source_text, differs in pair.pieces:
        if differs and source_text:
            space = " " * (not text and " " in pair.row["text"])
            _append(marked, space + "[-" + re.sub(r"\s+", " ", source_text) + "-]", "red")
        if text:
            _append(marked, f"{{+{text}+}}" if differs else text, "green" if differs else "")
    return marked


def _mark_shared(pair: Pair) -> Text:
    marked = Text()
    for label, side in (("Text:   ", ""), ("\nSource: ", "source_")):
        marked.append(label, "bold")
        for at, piece in enumerate(pair.shared_pieces(side)):
            _append(marked, f"[{piece}]" if at % 2 else piece, "green" if at % 2 else "")
    return marked


def _append(marked: Text, text: str, style: str) -> None:
    marked.append(harmless_text(text.replace("\r\n", "\n")).plain, style)
