from collections import Counter

import pytest

from ravenry.audit.job import _print_figures
from ravenry.report import terminal


@pytest.mark.parametrize("width", [60, 72, 80, 200])
@pytest.mark.parametrize("name", ["novelty.novel_4grams", "checkpoints/a-long-name-of-a-run/step-0004000"])
def test_a_table_loses_nothing_in_a_narrow_terminal(monkeypatch, capsys, width, name):
    header = "Figure", "Model", "Baseline", "Value", "Difference", "Interval"
    row = name, "b/generated", "100.0%", "100.0%", "+0.0", "-56.1 to +56.1"
    monkeypatch.setattr(terminal.output, "_width", width)
    terminal.print_table(header, [row], 2)
    printed = capsys.readouterr().out
    assert Counter("".join(printed.replace("─", "").split())) >= Counter("".join(header + row).replace(" ", ""))
    assert {*header, "100.0%", "-56.1", "+56.1"} <= set(printed.split())
    assert max(map(len, printed.splitlines())) <= width
    assert name in printed or (len(name) > 32 and width < 200)


def test_six_decodings_are_readable_at_80_columns(monkeypatch, capsys):
    keys = "novel_4grams", "copied", "near_copied", "longest_copy"
    names = [f"distilgpt2 (top_k={k}, temperature={t})" for k in (10, 40) for t in (0.5, 0.7, 1.0)]
    summary = {name: {"figures": {f"novelty.{key}": {"value": 1} for key in keys}} for name in names}
    monkeypatch.setattr(terminal.output, "_width", 80)
    _print_figures(summary | {"distilgpt2": {"figures": {"grammar.accuracy": {"value": 0.5}}}})
    printed = capsys.readouterr().out
    assert {*keys, "accuracy", *" ".join(names).split()} <= set(printed.split())
    assert printed.count("100.0%") == 18 and "–" not in printed and max(map(len, printed.splitlines())) <= 80


def test_no_text_changes_the_terminals_direction(capsys):
    terminal.print_line("a\u202eb\u2067c")
    terminal.print_table(["x\u202e"], [["y\u202e"]])
    printed = capsys.readouterr().out
    assert "a\\u202eb\\u2067c" in printed and "\u202e" not in printed
