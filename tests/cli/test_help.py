"""`--help` fits a screen and has an example that parses. `--help-all` has every flag but the original tools'."""

import re
import shlex
from collections import defaultdict

import pytest

import ravenry.cli
from ravenry.cli.application import all_commands
from ravenry.cli.flags import flags_of
from tests.command_lines import parse

SCREEN_LINES, SCREEN_COLUMNS = 40, 80
every_command = pytest.mark.parametrize("command", all_commands(), ids=lambda command: command.name)


@pytest.fixture
def printed(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", str(SCREEN_COLUMNS))

    def run(line):
        assert ravenry.cli.run(line.split()) == 0
        return capsys.readouterr().out

    return run


def listed_flags(help):
    return {flag.replace("[no-]", "") for flag in re.findall(r"^  (--\S+)", help, re.MULTILINE)}


def assert_fits_a_screen_with_an_example(help):
    assert len(help.splitlines()) <= SCREEN_LINES and max(map(len, help.splitlines())) <= SCREEN_COLUMNS, help
    example = help.partition("Example:\n")[2].partition("\n\n")[0]
    program, *arguments = shlex.split(example.replace("\\\n", ""))
    assert program == "ravenry"
    parse(arguments)
    return " ".join(arguments)


def test_the_list_of_commands(printed):
    assert_fits_a_screen_with_an_example(printed("--help"))
    listing = printed("--help-all")
    assert all(f"\n  {command.name} " in listing for command in all_commands())
    assert "\n  grade " in printed("facts --help") and "A rerun asks" in printed("facts --help-all")


@every_command
def test_help_has_an_example_and_the_common_flags(command, printed):
    help = printed(f"{command.name} --help")
    assert assert_fits_a_screen_with_an_example(help).startswith(command.name)
    needed = {flag.spelling for flag in flags_of(command) if flag.required} | set(re.findall(r"--\S+", command.example))
    assert needed <= listed_flags(help) and len(listed_flags(help)) <= 13


@every_command
def test_help_all_has_every_flag_but_the_original_tools(command, printed):
    ours = {flag.spelling for flag in flags_of(command) if not flag.positional and not flag.original_only}
    assert listed_flags(printed(f"{command.name} --help-all")) == ours


def test_the_original_tools_spellings_work_unlisted(printed):
    assert not re.search("--training_file|first.pass", printed("novelty --help-all"))
    line = "novelty --training_file a --generation_file b --first_pass_only --max_ngram_first_pass 4 --out c"
    settings = parse(line.split())
    assert (settings.corpus, settings.generations, settings.max_ngram_first_pass) == (["a"], ["b"], 4)
    assert parse(["books", "match", "--books", "a", "--outputs", "b", "--corpus", "copyright", "--out", "c"]).book_set


def test_a_flag_has_one_default():
    """The exceptions follow a published method, or count different things in different audits."""
    by_method = {"--max-new-tokens", "--seed", "--resamples"}
    by_audit = {"--examples", "--samples", "--threshold", "--window", "--context", "--method", "--max-sources"}
    by_model = {"--epochs", "--learning-rate", "--max-words", "--tokenizer"}
    defaults = defaultdict(set)
    for flag in (flag for command in all_commands() for flag in flags_of(command)):
        if not flag.required and flag.default not in (None, []) and flag.field != "out":
            defaults[flag.spelling].add(str(flag.default))
    assert {flag for flag, values in defaults.items() if len(values) > 1} == by_method | by_audit | by_model
