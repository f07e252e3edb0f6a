import functools
import json

import pyarrow.parquet as pq
import pytest

from ravenry.grammar.api import run_grammar_make
from ravenry.grammar.config import GrammarMakeConfig


@pytest.fixture(scope="session")
def small_model(tmp_path_factory):
    """The name of a small random model: gpt2 or masked."""
    from tests.models.tiny import build

    return functools.cache(lambda kind: build(tmp_path_factory.mktemp(f"grammar-{kind}"), kind))


@pytest.fixture(scope="session")
def suite(tmp_path_factory):
    """The folder of the default suite."""
    out = tmp_path_factory.mktemp("suite")
    run_grammar_make(GrammarMakeConfig(out=out))
    return out


class Folder:
    def __init__(self, path):
        self.path = path
        self.summary = json.loads((path / "summary.json").read_text())
        self.results = self.summary["results"]
        self.run = json.loads((path / "run.json").read_text())
        self.html = (path / "report.html").read_text()

    @property
    def only(self):
        (result,) = self.results.values()
        return result

    def rows(self, table):
        return pq.read_table(self.path / "tables" / table).to_pylist()


def _order(command):
    """That of the tests' own text files. A test's own flag comes later, and wins."""
    return ("--order", "bad-first") if command == "score" else ()


@pytest.fixture
def grammar(cli, tmp_path):
    """Run a grammar command that succeeds, and open its result."""

    def run(command, *arguments, out="out"):
        cli("grammar", command, *_order(command), *arguments, "--out", tmp_path / out).ok()
        return Folder(tmp_path / out)

    return run


@pytest.fixture
def refuses(cli, tmp_path):
    """Run a grammar command that must fail with a message holding every phrase of `saying`, and write nothing."""

    def run(command, *arguments, saying):
        cli("grammar", command, *_order(command), *arguments, "--out", tmp_path / "refused").refused(*saying)
        assert not (tmp_path / "refused" / "summary.json").exists()

    return run
