"""The order of a text file's lines is known or asked for, and never assumed."""

import pytest

import ravenry

ZORROS = "binding-principle_a.txt"
LINES = [line for number in range(30) for line in (f"bad {number} . 2.0", f"good {number} . 1.0")]


@pytest.fixture
def score(cli, tmp_path):
    return lambda *flags: cli("grammar", "score", *flags, "--out", tmp_path / "out")


def test_zorros_files_need_no_flag(score, write, tmp_path):
    score("--scores", write(ZORROS, "\n".join(LINES) + "\n")).ok()
    assert ravenry.open_result(tmp_path / "out").to_pandas().overall.tolist() == [100]


@pytest.mark.parametrize(("name", "end"), [("mine.txt", "\n"), (ZORROS, ""), (ZORROS, "\n")])
def test_any_other_file_is_refused_until_its_order_is_given(score, write, tmp_path, name, end):
    scores = write(name, "\n".join(reversed(LINES)) + end)
    score("--scores", scores).refused("--order good-first")
    score("--scores", scores, "--order", "good-first").ok()
    assert ravenry.open_result(tmp_path / "out").to_pandas().overall.tolist() == [100]


def test_a_side_file_tells_the_order(score, write):
    pairs, scores = write("mine.txt", "bad 0 .\ngood 0 ."), write("scores.txt", "\n".join(LINES))
    score("--pairs", pairs, "--scores", scores).refused("mine.txt does not show")
    write("mine.features.jsonl", '{"sentence_good": "good 0 ."}')
    score("--pairs", pairs, "--scores", scores).ok()
