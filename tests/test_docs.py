"""The manual is short, its links lead somewhere, and its examples give what it shows.

| A block fenced as | Is |
|---|---|
| `sh` | Run in the page's order, in a copy of the repository's root. Only lines that start with `ravenry` are. |
| `bash` | Only parsed, since it needs a server, a cluster or the reader's own files. |
| `python` | Run. A fragment that cannot be is fenced as `py`. |
| `text` | Output: each of its lines was printed by the block before it. Spacing is free, and `...` is any text. |
| Any language with `title="PATH"` | Lines of that file. |

From the first block that loads a model, a page is run only among the `lengthy` tests.
"""

import json
import re
import shlex
import subprocess
import sys
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from scripts import make_reference
from tests.brute_force import summary
from tests.command_lines import parse

ROOT = Path(__file__).parents[1]
MANUAL = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
MOST_WORDS = 22_000
LOADS_A_MODEL = re.compile(r"hf:|ravenry (parse|train-parser|grammar vocab|bias (label|train)) ")
every_page = pytest.mark.parametrize(
    "page", [*MANUAL, ROOT / "CHANGELOG.md"], ids=lambda page: str(page.relative_to(ROOT))
)
reference = cache(make_reference.pages)


class Block(NamedTuple):
    language: str
    file: str
    text: str

    @property
    def runs(self):
        return not self.file and (self.language == "python" or (self.language == "sh" and "ravenry " in self.text))

    @property
    def loads_a_model(self):
        configs = [ROOT / name for name in re.findall(r"--config (\S+)", self.text) if "--dry-run" not in self.text]
        texts = [self.text, *(config.read_text() for config in configs if config.exists())]
        return self.runs and any(map(LOADS_A_MODEL.search, texts))


def blocks_of(page):
    fenced = re.findall(r'^```(\w*)(?: title="(.*?)")?\n(.*?)^```', page.read_text(), re.DOTALL | re.MULTILINE)
    return [Block(*block) for block in fenced]


def commands_in(script):
    """Each command's words, up to any pipe or redirection."""
    lines = (shlex.split(line, comments=True) for line in script.replace("\\\n", " ").splitlines())
    return [list(takewhile(lambda word: word not in ("|", "<", ">", "&", "&&"), words)) for words in lines if words]


def runs_of_pages():
    for page in MANUAL:
        blocks, name = blocks_of(page), str(page.relative_to(ROOT))
        quick = list(takewhile(lambda block: not block.loads_a_model, blocks))
        if any(block.runs for block in quick):
            yield pytest.param(quick, id=name)
        if quick != blocks:
            yield pytest.param(blocks, id=f"{name} with models", marks=pytest.mark.lengthy)


def serve_once(arguments):
    """Start the explorer on a free port, and see that it answers."""
    command = [sys.executable, "-m", "ravenry", *arguments, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address, token = server.stdout.readline().split()[-1].split("?token=")
            request = Request(f"{address}api/about", headers={"Authorization": f"Bearer {token}"})
            with build_opener(ProxyHandler({})).open(request) as reply:
                assert bool(json.load(reply)["index"]) == ("--index" in arguments)
        finally:
            server.terminate()


def output_of(script, cli):
    """A command that crosses a threshold says so in a comment."""
    printed = ""
    for program, *arguments in commands_in(script):
        if program == "ravenry" and arguments[0] == "serve":
            serve_once(arguments)
        elif program == "ravenry":
            done = cli(*arguments)
            assert done.status == 0 or (done.status == 3 and "# exits with 3" in script), done.err
            printed += done.out + done.err
    return printed


def assert_shown(shown, whole):
    lines = [" ".join(line.split()) for line in whole.splitlines()]
    for line in filter(str.strip, shown.splitlines()):
        pattern = ".*".join(map(re.escape, " ".join(line.split()).split("...")))
        assert any(re.fullmatch(pattern, own) for own in lines), f"{line!r} is not in:\n{whole}"


@pytest.fixture
def in_a_copy_of_the_root(tmp_path, monkeypatch):
    for folder in ("conf", "docs", "lib"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("blocks", list(runs_of_pages()))
def test_a_page_gives_what_it_shows(blocks, cli, spark, capsys, in_a_copy_of_the_root):
    printed, variables = "", {"spark": spark}
    for block in blocks:
        if block.runs and block.language == "sh":
            printed = output_of(block.text, cli)
        elif block.runs:
            exec(block.text, variables)
            printed = capsys.readouterr().out
        elif block.language == "text" and not block.file:
            assert_shown(block.text, printed)


@every_page
def test_the_files_that_are_shown(page):
    for block in blocks_of(page):
        if block.file:
            assert_shown(block.text, (ROOT / block.file).read_text())


@every_page
def test_every_command_parses(page, monkeypatch):
    monkeypatch.chdir(ROOT)
    script = "".join(block.text for block in blocks_of(page) if block.language in ("sh", "bash"))
    for program, *arguments in commands_in(script):
        if program == "ravenry":
            parse(arguments)
        elif program == "make":
            assert re.search(rf"^{arguments[0]}:", (ROOT / "Makefile").read_text(), re.MULTILINE)
        elif program == "pip":
            extras = ",".join(re.findall(r"(?:\.|ravenry)\[(.*?)\]", " ".join(arguments))).split(",")
            assert all(f"\n{extra} = [" in (ROOT / "pyproject.toml").read_text() for extra in filter(None, extras))
        for at, word in enumerate(arguments):
            if launcher := re.search(r"jobs/(\w+)\.py$", word):
                assert (ROOT / launcher[0]).exists()
                parse([launcher[1].replace("_", "-"), *arguments[at + 1 :]])


@every_page
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = (page.parent / target).resolve() if target else page
        is_generated = linked.parent == make_reference.FOLDER.resolve()
        assert linked.name in reference() if is_generated else linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", reference()[linked.name] if is_generated else linked.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings], anchor


def test_the_pages_that_the_code_names_exist():
    files = [path for folder in ("lib", "conf", "deploy", "notebooks", "tests") for path in (ROOT / folder).rglob("*")]
    texts = [path.read_text() for path in files if path.suffix in (".py", ".yaml", ".yml", ".ipynb", ".html", ".sh")]
    named = {name for text in texts for name in re.findall(r"(?<![\w/])docs/[\w/-]+\.md", text)}
    assert named and [name for name in sorted(named) if not (ROOT / name).exists()] == []


def test_the_manual_is_short():
    words = {page.name: len(page.read_text().split()) for page in MANUAL[1:]}
    assert len(MANUAL[0].read_text().split()) + sum(words.values()) <= MOST_WORDS, words


def test_the_reference_has_flags_columns_routes_formats_and_rules():
    assert "| `--corpus PATH` |" in reference()["novelty.md"] and "`--training_file`" in reference()["novelty.md"]
    assert "| `--base-url URL` |" in reference()["cli.md"] and "`--base-url`" in reference()["trace.md"]
    assert "### tables/alignments" in reference()["trace.md"] and "| `identity` |" in reference()["trace.md"]
    assert "### POST /api/trace" in reference()["explorer.md"] and "| `min_words` |" in reference()["explorer.md"]
    assert "`ravenry-index.json`" in reference()["formats.md"] and "### io/field_kinds" in reference()["io.md"]


def test_the_reference_is_current():
    stored = {path.name: path.read_text() for path in make_reference.FOLDER.glob("*.md")}
    stale = [name for name in sorted({*stored, *reference()}) if stored.get(name) != reference().get(name)]
    assert not stale, "Run `make docs`, and commit docs/reference."


def test_the_audit_demos_config_is_in_order(cli):
    assert "The config is in order" in cli("audit", "--config", ROOT / "conf/audit-demo.yaml", "--dry-run").ok().out


def test_the_example_config(cli, in_a_copy_of_the_root):
    cli("novelty", "--config", "conf/novelty.yaml", "--out", "out").ok()
    assert list(summary(Path("out"))["results"]) == ["five-gram", "baseline"]
