from collections import Counter

import pytest

from ravenry.report import terminal


@pytest.mark.parametrize("width", [60, 72, 80, 200])
@pytest.mark.parametrize("name", ["novelty.novel_4grams", "checkpoints/a-long-name-of-a-run/step-0004000"])
def test_a_table_loses_nothing_in_a_narrow_terminal(monkeypatch, capsys, width, name):
    header = "Figure", "Model", "Baseline", "Value", "Difference", "Interval"
    row = name, "b/generated", "100.0%", "100.0%", "+0.0", "-56.1 to +56.1"
    monkeypatch.setattr(terminal.output, "_width", width)
    terminal.print_table(header, [row], 2)
    printed = capsys.readouterr().out
    assert Counter("".join(printed.replace("─", "").split())) == Counter("".join(header + row).replace(" ", ""))
    assert max(map(len, printed.splitlines())) <= width
    assert name in printed or (len(name) > 32 and width < 200)
