"""Fixtures of the syntax tests."""

import json

import pytest

import ravenry.cli
from tests.syntax import treebank


@pytest.fixture
def audit(cli, tmp_path):
    """Run `ravenry syntax` into tmp_path/result, and return its `results`."""

    def audit(training, *generations, flags=()):
        named = [word for location in generations for word in ("--generations", location)]
        cli("syntax", "--training", training, *named, *flags, "--out", tmp_path / "result").ok()
        return json.loads((tmp_path / "result" / "summary.json").read_text())["results"]

    return audit


@pytest.fixture(scope="package")
def one_thread():
    """Tiny models gain nothing from threads, which slow them many times over on a busy machine."""
    import torch

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture(scope="package")
def supar_models(tmp_path_factory, one_thread):
    """Real supar parsers by kind, trained on the small treebank by the command."""
    folder = tmp_path_factory.mktemp("supar")
    for kind, (name, text) in treebank.FILES.items():
        (folder / name).write_text(text, encoding="utf-8")
        small = "--epochs", "12", "--hidden", "32", "--layers", "1", "--learning-rate", "0.02", "--batch-words", "150"
        command = ["train-parser", "--treebank", str(folder / name), *small, "--out", str(folder / kind)]
        assert ravenry.cli.run(command) == 0
    return {kind: folder / kind for kind in treebank.FILES}
