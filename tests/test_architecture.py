"""The rules of docs/development.md that import-linter cannot state."""

import re
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path
from pkgutil import resolve_name

import grimp
import pytest

import ravenry
from ravenry import registry
from ravenry.runtime.config import input_mark

LIBRARY = Path(ravenry.__file__).parent
PARTS = {
    *("__init__", "config", "api", "jobs", "method", "pipeline", "reading", "originals"),
    *("tables", "doubts", "report", "terminal", "templates", "joint", "evidence"),
}


def code_of(path):
    return re.sub(r'\A""".*?"""', "", path.read_text(), flags=re.DOTALL)


def test_no_modules_import_one_another_in_a_circle():
    graph = grimp.build_graph("ravenry", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules - {"ravenry"}}
    assert len(list(TopologicalSorter(imports).static_order())) >= len(imports)


def test_the_generic_layers_name_no_audit():
    """A module's docstring may, since it gives users the rules."""
    names = [r"ravenry\.trace" if name == "trace" else name for name in registry.audits()]  # it is also a plain word
    name = re.compile(rf"(?<![a-z])({'|'.join(names)})(?![a-z])", re.IGNORECASE)
    files = [
        path
        for folder in ("cli", "audit", "explorer")
        for path in (LIBRARY / folder).rglob("*")
        if path.suffix in (".py", ".html", ".js")
    ]
    assert files and {path.name: found for path in files if (found := name.findall(code_of(path)))} == {}


@pytest.mark.parametrize("audit", registry.audits().values(), ids=lambda audit: audit.name)
def test_every_audit_has_the_one_layout(audit):
    assert {path.stem for path in (LIBRARY / audit.name).iterdir()} - {"__pycache__"} <= PARTS
    assert all(callable(resolve_name(part)) for part in filter(None, (audit.plan, audit.tracer)))


@pytest.mark.parametrize("command", registry.commands(), ids=lambda command: command.name)
def test_every_command_has_its_job_and_marks_its_inputs(command):
    assert callable(resolve_name(command.job)) and all(table.columns for table in command.declared_tables())
    for name, field in command.settings.model_fields.items():
        if name != "out" and re.search("PATH|FILE|DIR|PARSED", field.json_schema_extra["metavar"] or ""):
            assert input_mark(field), name


@pytest.mark.parametrize("audit", [*registry.audits(), "generation"])
def test_only_the_runner_makes_a_session_a_lock_or_a_result_folder(audit):
    files = list((LIBRARY / audit).rglob("*.py"))
    made = re.compile(r"\b(?:Session|run_lock|ResultFolder|AnswerStore|Run)\(")
    assert files and {path.name: found for path in files if (found := made.findall(path.read_text()))} == {}


def test_listing_the_commands_imports_nothing_heavy():
    heavy = "{'numpy', 'pyarrow', 'pyspark', 'numba', 'pandas', 'jinja2'}"
    code = f"import sys, ravenry.cli; ravenry.cli.run(['--help']); assert not {heavy} & set(sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    listed = " ".join(done.stdout.split())
    assert "Audits: audit Run several audits on several models, from one file." in listed
    assert "The corpus: index" in listed and "..." not in listed
