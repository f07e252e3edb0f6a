"""Results equal the original RAVEN's."""

import pytest

from tests.brute_force import summary


def figures(report):
    """The report without its unseeded samples."""
    return [line for line in report.read_text().splitlines() if "***" not in line]


def run(cli, case, out, *flags):
    inputs = "--generations", case / "generations.txt", "--prompts", case / "prompts.txt"
    cli("novelty", "--corpus", case / "train.txt", *inputs, "--raven-files", "--out", out, *flags).ok()


@pytest.mark.parametrize(("name", "flags"), [("quickstart", []), ("wikitext2", ["--split-bytes", 50_000])])
def test_files_equal_the_originals(cli, reference, tmp_path, name, flags):
    case = reference / "novelty" / name
    run(cli, case, tmp_path, "--eos", "<eos>", *flags)
    expected = list((case / "expected").iterdir())
    assert len(expected) == 6
    for file in expected:
        if file.suffix == ".ngram_report":
            assert figures(tmp_path / file.name) == figures(file)
            assert (tmp_path / file.name).read_text().count("***") == file.read_text().count("***")
        else:
            assert (tmp_path / file.name).read_bytes() == file.read_bytes()


@pytest.mark.parametrize(("gold", "flags"), [("eos", ["--eos", "<eos>"]), ("no_eos", [])])
def test_gold_files(cli, reference, tmp_path, gold, flags):
    case = reference / "novelty" / "numbers"
    run(cli, case, tmp_path, *flags)
    expected = (case / "expected" / f"{gold}.training_pointwise").read_bytes()
    assert (tmp_path / "generations.txt.training_pointwise").read_bytes() == expected


def test_the_originals_pointwise_files_give_its_report(cli, reference, tmp_path):
    case = reference / "novelty" / "wikitext2"
    name = "generations.txt.context_and_training_pointwise"
    flags = "--training_file", case / "train.txt", "--eos_token", "<eos>", "--raven-files", "--out", tmp_path
    cli("novelty", "--pointwise_file", case / "expected" / name, *flags).ok()
    assert figures(tmp_path / f"{name}.ngram_report") == figures(case / "expected" / f"{name}.ngram_report")
    assert summary(tmp_path)["results"]["generations"]["context"] is None
