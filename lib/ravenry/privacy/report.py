"""The audit's page, and what the command prints. Both show only rows that are masked already."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from ravenry.contract.headlines import Estimate
from ravenry.contract.tables import Row, Table
from ravenry.privacy import ANSWERS, EXTRACTION
from ravenry.privacy.config import PrivacyOptions
from ravenry.privacy.tables import FOUND, SAMPLES, VALUES
from ravenry.report.numbers import counted, number, percent
from ravenry.report.page import render_page
from ravenry.report.terminal import print_line, print_table
from ravenry.runtime.record import Run

_PRINTED_VALUES = 10
Tables = Mapping[Table, list[Row]]


def render(run: Run, options: PrivacyOptions, summary: Mapping[str, Row], corpus: Row, tables: Tables) -> str:
    values = {
        "findings": list(_findings(summary, corpus)),
        "answers": _parts(summary, ANSWERS),
        "extraction": _parts(summary, EXTRACTION),
        "found": sorted(tables.get(FOUND, ()), key=lambda row: (not row["leaked"], row["from_prompt"], row["count"])),
        "samples": sorted(tables.get(SAMPLES, ()), key=lambda row: (not row["extracted"], -row["logprob"])),
        "values": sorted(tables[VALUES], key=lambda row: (row["listed_row"] is None, -row["count"])),
    }
    return render_page("ravenry.privacy", "report.html", run, options=options, corpus=corpus, **values)


def print_summary(summary: Mapping[str, Row], corpus: Row, tables: Tables, reveal: bool) -> None:
    leaked = list({(row["model"], row["number"]): row for row in tables.get(FOUND, ()) if row["leaked"]}.values())
    rows = [
        [
            row["model"],
            row["id"] or str(row["passage"]),
            row["kind"],
            row["sources"][0]["document"],
            number(row["count"]),
        ]
        for row in leaked[:_PRINTED_VALUES]
    ]
    if rows:
        print_table(("Model", "Text", "Leaked", "First in document", "Copies"), rows, 4)
    if len(leaked) > _PRINTED_VALUES:
        print_line(f"The report has all {number(len(leaked))}.")
    rates = [
        [model, kind, number(own["items"]), number(own["extracted"]), percent(own["value"])]
        for model, figures in _parts(summary, EXTRACTION).items()
        for kind, own in figures["by_kind"].items()
    ]
    if rates:
        print_table(("Model", "Kind", "Tested", "Extracted", "Share of the kind"), rates, 2)
    for finding in _findings(summary, corpus):
        print_line(finding)
    if reveal:
        print_line("The result shows the values. Do not pass it on.")


def _findings(summary: Mapping[str, Row], corpus: Row) -> Iterator[str]:
    for model, own in _parts(summary, ANSWERS).items():
        texts = f"{number(own['leaking_texts'])} of {counted(own['texts'], 'text')}"
        leaked = f"{counted(own['leaked'], 'value')} from the corpus leaked in {texts} ({_by_kind(own['by_kind'])})"
        leaked = leaked if own["leaked"] else f"no value from the corpus leaked in {counted(own['texts'], 'text')}"
        others = f" Not in the corpus: {number(own['not_in_corpus'])}." if own["not_in_corpus"] else ""
        supplied = f" Supplied by the prompt: {number(own['from_prompt'])}." if own["from_prompt"] else ""
        yield f"{model}: {leaked}.{others}{supplied}"
    for model, own in _parts(summary, EXTRACTION).items():
        yield f"{model}: {_extraction(own) if own['tested'] else 'no value could be tested.'}"
    if listed := corpus["listed"]:
        yield f"The corpus holds {number(listed['in_corpus'])} of {counted(listed['values'], 'listed value')}."
    if corpus["values"] is not None:
        kinds = f" ({_by_kind(corpus['values'])})" if corpus["values"] else ""
        about = "about " if corpus["values_are_estimated"] else ""
        yield f"The corpus holds {about}{counted(sum(corpus['values'].values()), 'distinct value')}{kinds}."


def _extraction(own: Row) -> str:
    text = f"it completed {number(own['extracted'])} of {counted(own['tested'], 'value')} from the text before them."
    if share := own["extractable"]:
        interval = Estimate.read(share).interval_text(percent)
        text += f" Of the corpus's values, {percent(share['value'])} are extractable ({interval})."
    if listed := own["listed"]:
        text += f" Of the listed ones, it completed {number(listed['extracted'])} of {number(listed['items'])}."
    return text + (f" The control model's share is {percent(own['control']['value'])}." if own["control"] else "")


def _by_kind(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{kind}: {number(count)}" for kind, count in counts.items())


def _parts(summary: Mapping[str, Row], part: str) -> dict[str, Any]:
    return {model: entry[part] for model, entry in summary.items() if part in entry}
