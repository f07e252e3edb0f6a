"""The manual's examples run, and its links lead somewhere."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from importlib.metadata import metadata
from itertools import takewhile
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from ravenry.sample import FOLDER as SAMPLE
from tests.brute_force import rows, summary
from tests.command_lines import parse

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]


def commands_in(script):
    """Each command's words, up to any pipe or redirection."""
    lines = (shlex.split(line, comments=True) for line in script.replace("\\\n", " ").splitlines())
    return [list(takewhile(lambda word: word not in ("|", "<", ">", "&", "&&"), words)) for words in lines if words]


def commands_of(page):
    return commands_in("".join(re.findall(r"```sh\n(.*?)```", page.read_text(), re.DOTALL)))


def serve_once(arguments):
    """Start the explorer on a free port, and count a phrase of the sample through it."""
    command = [sys.executable, "-m", "ravenry", *arguments, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address, token = server.stdout.readline().split()[-1].split("?token=")
            request = Request(f"{address}api/count?q=a+pickle+jar", headers={"Authorization": f"Bearer {token}"})
            with build_opener(ProxyHandler({})).open(request) as reply:
                assert json.load(reply)["count"] == 8
        finally:
            server.terminate()


@pytest.mark.parametrize("command", commands_of(PAGES[0]), ids=lambda command: " ".join(command[:2]))
def test_the_readmes_commands_run(command, cli, tmp_path, monkeypatch):
    """Nothing is installed here: `make test-install` does that. Of a Make target, the ravenry commands run."""
    steps = [command]
    if command[:2] == ["pip", "install"]:
        extras = set(",".join(re.findall(r"\[(.*?)\]", command[-1])).split(","))
        assert extras <= {"", *metadata("ravenry").get_all("Provides-Extra")}
        return
    if command[0] == "make":
        dry_run = ["make", "--dry-run", *command[1:], "ARGS="]  # or else it would inherit those of `make test`
        planned = subprocess.run(dry_run, cwd=ROOT, capture_output=True, text=True)
        assert planned.returncode == 0, planned.stderr
        steps = commands_in("\n".join(re.findall(r"^\S*bin/(ravenry (?!warm).*)", planned.stdout, re.MULTILINE)))
    for name, source in {"train.txt": "held-out.txt", "prompts.txt": "prompts.txt", "model.txt": "5-gram.txt"}.items():
        shutil.copy(SAMPLE / source, tmp_path / name)
    for folder in ("conf", "lib"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    monkeypatch.chdir(tmp_path)
    for program, *arguments in steps:
        assert Path(program).name == "ravenry", "This test does not know how to run that."
        if arguments[0] == "serve":
            serve_once(arguments)
        else:
            cli(*arguments).ok()
            assert Path(arguments[arguments.index("--out") + 1], "report.html").exists()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_command_in_the_manual_parses(page, monkeypatch):
    monkeypatch.chdir(ROOT)
    for program, *arguments in commands_of(page):
        if program == "ravenry":
            parse(arguments)
        for at, word in enumerate(arguments):
            if launcher := re.search(r"jobs/(\w+)\.py$", word):
                assert (ROOT / launcher[0]).exists()
                parse([launcher[1].replace("_", "-"), *arguments[at + 1 :]])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings], anchor


@pytest.mark.parametrize("page", sorted(ROOT.glob("docs/tutorials/*.md")), ids=lambda page: page.stem)
def test_a_tutorial_gives_what_it_shows(page, cli, tmp_path, monkeypatch):
    for folder in ("docs", "lib"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    monkeypatch.chdir(tmp_path)
    printed = []
    for language, block in re.findall(r"```(\w+)\n(.*?)```", page.read_text(), re.DOTALL):
        if block.startswith("ravenry serve"):
            serve_once(block.split()[1:])
        elif language == "sh":
            printed = "".join(cli(*words[1:]).ok().out for words in commands_in(block)).splitlines()
        elif language == "text":
            assert all(line.split() in [own.split() for own in printed] for line in block.splitlines()), printed
        elif language == "python":
            exec(block, {})
        else:
            assert block == (page.parent / "audit.yaml").read_text()
    for path in re.findall(r"`(out/\S+)`", page.read_text()):
        assert Path(path).exists()
    for item, verdict in re.findall(r"^\| `(q\d+)` \|.*\| `(\w+)`", page.read_text(), re.MULTILINE):
        assert {row["id"]: row["verdict"] for row in rows(Path("out/leaks"), "items")}[item] == verdict


def test_the_audit_demos_config_is_in_order(cli):
    assert "The config is in order" in cli("audit", "--config", ROOT / "conf/audit-demo.yaml", "--dry-run").ok().out


def test_the_python_example(spark, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "novelty.md").read_text(), re.DOTALL)
    exec(example, {"spark": spark})
    assert [span["text"] for span in rows(tmp_path / "out" / "from-python", "spans")] == ["sat on the mat"]


def test_the_example_config(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    cli("novelty", "--config", "conf/novelty.yaml", "--out", tmp_path).ok()
    assert list(summary(tmp_path)["results"]) == ["five-gram", "baseline"]
