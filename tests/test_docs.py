"""The manual's examples run, and its links lead somewhere."""

import re
from pathlib import Path

import pytest

from tests.brute_force import rows, summary

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings], anchor


def test_the_python_example(spark, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "novelty.md").read_text(), re.DOTALL)
    exec(example, {"spark": spark})
    assert [span["text"] for span in rows(tmp_path / "out" / "from-python", "spans")] == ["sat on the mat"]


def test_the_example_config(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    cli("novelty", "--config", "conf/novelty.yaml", "--out", tmp_path).ok()
    assert list(summary(tmp_path)["results"]) == ["five-gram", "baseline"]
