"""A scan of several batches goes on from those that have finished."""

import pytest

from ravenry.runtime.errors import RavenryError
from ravenry.search.scan import search
from tests.brute_force import rows, summary

WORDS = [f"w{number}" for number in range(330)]


@pytest.fixture
def novelty(cli, write, monkeypatch):
    """Runs the command on three batches, which may be stopped before one of them. Gives the passes that it made."""
    corpus = write("corpus.jsonl", f'{{"id": "one", "text": "{" ".join(WORDS)}"}}\n')
    texts = write("texts.txt", "".join(" ".join(WORDS[start : start + 110]) + " new\n" for start in (0, 110, 220)))
    scan = search.scan

    def run(out, *flags, stop_at=None):
        passes = []

        def counted(*arguments):
            if len(passes) == stop_at:
                raise RavenryError("The cluster has gone.")
            passes.append(1)
            return scan(*arguments)

        monkeypatch.setattr(search, "scan", counted)
        outcome = cli(
            "novelty", "--corpus", corpus, "--generations", texts, "--batch-tokens", 120, "--out", out, *flags
        )
        assert outcome.status == (stop_at is not None), outcome.err
        return len(passes)

    return run


def test_a_stopped_run_repeats_no_finished_batch(novelty, tmp_path):
    whole, resumed = tmp_path / "whole", tmp_path / "resumed"
    assert [novelty(whole), novelty(resumed, stop_at=2), novelty(resumed)] == [3, 2, 1]
    assert summary(resumed) == summary(whole) and len(rows(whole, "spans")) == 3
    assert all(rows(resumed, table) == rows(whole, table) for table in ("passages", "spans"))
    assert not (resumed / ".ravenry-scans").exists()


@pytest.mark.parametrize("changed", ["corpus.jsonl", "texts.txt", "settings"])
def test_batches_are_not_served_to_another_question(novelty, tmp_path, changed):
    novelty(tmp_path / "out", stop_at=1)
    if changed != "settings":
        (tmp_path / changed).write_text((tmp_path / changed).read_text().replace("w5 ", "other "))
    assert novelty(tmp_path / "out", *["--min-span", 9] * (changed == "settings")) == 3
