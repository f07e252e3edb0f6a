"""What `ravenry contamination` prints."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ravenry.contamination.config import ContaminationConfig
from ravenry.contamination.reading.benchmark import Benchmark
from ravenry.contract.groups import print_groups
from ravenry.contract.rewordings import review_notes
from ravenry.contract.tables import Row
from ravenry.report.numbers import MISSING, counted, decimal, number
from ravenry.report.terminal import print_line, print_table
from ravenry.runtime.results import CLEAN_CORPUS

_SHOWN_CHARACTERS = 200


def print_summary(
    summary: Mapping[str, Any],
    benchmarks: Sequence[Benchmark],
    groups: Mapping[str, Sequence[Row]],
    cleaned: Mapping[str, int] | None,
    limits: Sequence[str],
    config: ContaminationConfig,
) -> None:
    for benchmark, (name, own) in zip(benchmarks, summary.items(), strict=True):
        print_line(f"The first item of {name}, as it was read (layout: {', '.join(own['layouts'])})")
        for part, text in _parts_of_first_item(benchmark).items():
            print_line(f"  {part + ':':<9} {_one_line(text)}")
    counts = {name: _counts(own) for name, own in summary.items()}
    header = ("Benchmark", *next(iter(counts.values())))
    print_table(header, [[name, *map(number, own.values())] for name, own in counts.items()])
    for note in (*review_notes(summary), *limits):
        print_line(note)
    for name, own in summary.items():
        print_groups(f"{name} by {config.by}", groups[name], {"Flagged": "items", "Documents": "documents"})
        if own["scores"]:
            print_table((f"Scores on {name}", "All", "Kept", "Flagged", "Gain", "95% interval"), _score_rows(own))
    print_line(f"Clean subset: {os.path.join(config.out, 'clean')}")
    if cleaned:
        left_out = [f"{number(cleaned['removed'])} of {counted(cleaned['documents'], 'document')}"]
        left_out += [f"{counted(cleaned['removed_lines'], 'line')} of text files"] * bool(cleaned["removed_lines"])
        left_out += [f"{counted(cleaned['unchecked'], 'piece')} that could not be checked"] * bool(cleaned["unchecked"])
        print_line(f"Clean corpus: {os.path.join(config.out, CLEAN_CORPUS)}, without {' and '.join(left_out)}")
    elif os.path.isdir(earlier := os.path.join(config.out, CLEAN_CORPUS)):
        print_line(f"{earlier} is from an earlier run, and was left as it is.")


def _parts_of_first_item(benchmark: Benchmark) -> dict[str, str]:
    item = benchmark.items[0]
    parts = {"id": item.id, "passage": item.passage, "question": item.question}
    parts |= {"choices": " | ".join(item.choices), "answer": item.answer}
    return {name: text for name, text in parts.items() if text}


def _counts(figures: dict[str, Any]) -> dict[str, int]:
    verdicts, counts = figures["verdicts"], {"Items": figures["items"], "Flagged": figures["contaminated"]}
    if "reworded_rate" in figures:
        counts |= {"Of these,\nreworded": verdicts["reworded"]}
    return counts | {
        "Kept": figures["clean"],
        "Of these,\npartial": verdicts["partial"],
        "Shared\nwording": verdicts["shared"],
    }


def _one_line(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _SHOWN_CHARACTERS else f"{text[: _SHOWN_CHARACTERS - 64]} … {text[-60:]}"


def _score_rows(figures: dict[str, Any]) -> Iterator[list[str]]:
    for metric, own in figures["scores"].items():
        interval = " to ".join(decimal(bound, 3) for bound in own["intervals"]["gain"] or ()) or MISSING
        yield [metric, *(decimal(own[key], 3) for key in ("all", "clean", "flagged", "gain")), interval]
