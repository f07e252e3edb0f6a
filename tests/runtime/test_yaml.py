"""Settings from YAML files."""

import pytest

from ravenry.audit.config import AuditConfig
from ravenry.contract.planner import Planner
from ravenry.contract.section import Section
from ravenry.facts.config import FactsAnswerConfig
from ravenry.registry import audits
from ravenry.runtime.config import load_settings
from ravenry.runtime.errors import InputError
from ravenry.runtime.session import Session
from ravenry.runtime.yaml_files import load_yaml

LOOKALIKES = ["1.10", "007", "no", "true", "1e3", "1.0e+3", "12:30", "0x1F", "1_000", "2026-03-02", "0.5", "0", ".inf"]


@pytest.fixture
def audit(write):
    return lambda text: load_settings(AuditConfig, {"corpus": "c"}, str(write("a.yaml", text)))


def answer_step(config, model=None):
    """The settings that the audit gives to `facts answer`, with an input that exists."""
    planner = Planner(config, audits(), Session(), "out")
    fixed = {"questions": __file__} | ({} if model else {"model": "hf:m"})
    step = Section(planner, audits()["facts"]).step("answer", fixed, model=model)
    assert not planner.problems
    return step.config


@pytest.mark.parametrize("text", LOOKALIKES)
def test_text_stays_as_it_was_written(audit, text):
    config = audit(
        f"label: {text}\nmodels:\n  m:\n    model: hf:m\n    revision: {text}\n"
        f"audits:\n  facts:\n    relation:\n    - {text}\n    answer:\n      name: {text}\n"
    )
    step = answer_step(config, "m")
    assert (config.label, step.revision, step.relation, step.name) == (text, text, [text], text)


def test_names_stay_as_they_were_written(audit):
    config = audit("models: {1.10: hf:a, 1.1: hf:b, no: hf:c, a-b: hf:d, a_b: hf:e}\naudits: {facts: {models: [1.10]}}")
    assert list(config.models) == ["1.10", "1.1", "no", "a-b", "a_b"]
    planner = Planner(config, audits(), Session(), "out")
    planner.identities = {name: {} for name in config.models}
    assert Section(planner, audits()["facts"]).models() == ["1.10"]
    assert list(audit("models: [{model: hf:a, name: 007}]\naudits: [facts]").models) == ["007"]


def test_numbers_and_switches_still_work(audit):
    config = audit(
        "batch_tokens: 8.0e+6\nseed: 010\nwindow: 0x10\ncasefold: Yes\nlabel: null\n"
        "audits:\n  books: no\n  syntax: false\n  grammar: {pairs: 1_000}\n  bias: {train: off}\n"
        "  facts: {chat: off, timeout: 1.50, sample: 1_000}\n"
    )
    assert (config.batch_tokens, config.seed, config.window, config.casefold) == (8_000_000, 10, 16, True)
    assert config.label is None and list(config.audits) == ["facts", "grammar", "bias"]
    step, planner = answer_step(config), Planner(config, audits(), Session(), "out")
    assert (step.chat, step.timeout, step.sample) == (False, 1.5, 1000)
    assert (
        Section(planner, audits()["grammar"]).take("pairs") == 1000
        and Section(planner, audits()["bias"]).take("train") is False
    )
    for text in ("window: yes", "window: 12:30"):
        with pytest.raises(InputError, match="--window: input should be a valid integer"):
            audit(f"{text}\naudits: [facts]")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("thresholds: {}\naudits: [facts]\nthresholds: {}", "line 3: 'thresholds' is already given on line 1"),
        ("audits:\n  facts:\n    sample: 1\n    'sample': 2", "line 4: 'sample' is already given on line 3"),
        ("min_span: 1\nmin-span: 2", "line 2: 'min-span' is already given on line 1, as 'min_span'"),
        ("eos: a\neos_token: b", "line 2: 'eos_token' is already given on line 1, as 'eos'"),
        ("audits:\n  facts:\n    rank-by: mean\n    rank_by: total", "line 4: 'rank_by' is already given on line 3"),
        ("models:\n- base-url: a\n  base_url: b", "line 3: 'base_url' is already given on line 2"),
        ("audits:\n  facts:\n    answer:\n      rank-by: a\n      rank_by: b", "line 5: 'rank_by' .* line 4"),
        ("audits: &a {facts: *a}", "line 1: this anchor holds an alias of itself"),
        ("audits: &a {<<: *a}", "line 1: this anchor holds an alias of itself"),
        ("audits: {<<: facts}", "line 1: `<<` takes a mapping"),
        ("label: {{date}}", "line 1: a key must be a name"),
        ("label: !important", "line 1: a value that starts with ! is read as a YAML tag"),
        ("label: café".encode("cp1252"), "Save it as UTF-8"),
    ],
)
def test_faults_are_refused_with_their_place(audit, text, message):
    with pytest.raises(InputError, match=rf"a\.yaml.*{message}"):
        answer_step(audit(text))


@pytest.mark.parametrize(
    "value",
    ["hunter2: x", '"hunter2', "[hunter2", "@hunter2", "*hunter2", "!hunter2", "!hunter2!x y", "&hunter2 [&hunter2 x]"],
)
def test_a_fault_is_placed_and_its_line_is_not_quoted(value):
    with pytest.raises(InputError, match=r"a\.yaml.* line 2\b") as refusal:
        load_yaml("a.yaml", f"model: m\napi_key: {value}\n")
    assert "hunter" not in str(refusal.value)


@pytest.mark.parametrize("level", ["[{}]", "{{<<: [{}]}}"])
def test_nested_aliases_are_refused_at_once(level):
    lines = [f"a{n}: &a{n} " + level.format(", ".join([f"*a{n - 1}"] * 9)) for n in range(1, 12)]
    with pytest.raises(InputError, match=r"a\.yaml: its aliases stand for more than"):
        load_yaml("a.yaml", "\n".join(["a0: &a0 {x: y}", *lines]))


def test_anchors_and_merges(write):
    text = "a: &a {x: 1, y: 2}\nb: &b {y: 3, z: 4}\nc: {x: 5, <<: [*a, *b]}\nd: *b"
    values = load_yaml("a.yaml", text)
    assert (values["c"], values["d"]) == ({"x": 5, "y": 2, "z": 4}, {"y": 3, "z": 4})
    path = write("a.yaml", "max-new-tokens: 8\n<<: {max_new_tokens: 4, model: hf:m, questions: q, out: o}")
    assert load_settings(FactsAnswerConfig, {}, str(path)).max_new_tokens == 8
