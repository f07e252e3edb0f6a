"""An audit that is only registered takes part in everything."""

import pytest
import yaml

import ravenry
from ravenry import registry
from tests.brute_force import rows, summary
from tests.contract.toy import AUDIT


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setattr(registry, "_audits", dict(registry.audits()))
    registry.register(AUDIT)


@pytest.fixture
def replies(write):
    return write("replies.txt", "HEAR YE HEAR YE\ngood day\nMAKE WAY\nwell met\n")


@pytest.fixture
def config(write, replies):
    settings = {
        "corpus": str(write("corpus.txt", "He cried HEAR YE HEAR YE in the square.")),
        "audits": {"shouting": {"replies": str(replies)}},
        "thresholds": {"shouting.share": {"max": 0.4}, "shouting.learned": {"max": 0.3}},
    }
    return write("audit.yaml", yaml.safe_dump(settings, sort_keys=False))


def test_it_is_a_command(cli, replies, tmp_path):
    assert "Measure how much a model shouts." in cli("--help").ok().out
    assert "Shouting: 50%" in cli("shouting", "count", "--replies", replies, "--out", tmp_path / "out").ok().out
    assert ravenry.open_result(tmp_path / "out").to_pandas("replies").loud.sum() == 2


def test_it_is_in_the_evidence_the_thresholds_and_the_report(cli, config, tmp_path):
    done = cli("audit", "--config", config, "--out", tmp_path / "out")
    assert done.status == 3 and "shouting.share of crier is 0.5, above the maximum of 0.4" in done.err
    assert [(check["value"], check["passed"]) for check in summary(tmp_path / "out")["thresholds"]] == [
        (0.5, False),
        (0.25, True),
    ]
    evidence = [(row["audit"], row["item"], row["loud"], row["count"]) for row in rows(tmp_path / "out", "evidence")]
    assert evidence[:2] == [("shouting", "crier/0", True, 1), ("shouting", "crier/1", False, 0)]
    page = (tmp_path / "out/report.html").read_text()
    shown = ("Replies that shout", "in the corpus, by volume", "Cry 0", "What was cried", "no small letter", "He cried")
    assert [text for text in shown if text not in page] == []


def test_a_dry_run_knows_that_its_input_changed(cli, config, replies, tmp_path):
    def actions():
        lines = cli("audit", "--config", config, "--out", tmp_path / "out", "--dry-run").ok().out.splitlines()
        return [line.split()[1] for line in lines if line.split()[:1] in (["shouting/count"], ["evidence"])]

    assert actions() == ["run", "run"]
    cli("audit", "--config", config, "--out", tmp_path / "out")
    assert actions() == ["reuse", "reuse"]
    replies.write_text("hush\n")
    assert actions() == ["run", "run"]


def test_a_name_is_registered_once():
    with pytest.raises(ValueError, match="'shouting' already"):
        registry.register(AUDIT)
