"""The public API, as an editor and a type checker see it."""

import inspect
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import ravenry
from scripts.make_keywords import STUB, stub_text

ROOT = Path(__file__).parents[1]
FUNCTIONS = {name: value for name in ravenry.__all__ if inspect.isfunction(value := getattr(ravenry, name))}
PROGRAM = """
import ravenry
import yaml
from pyspark.sql import DataFrame, SparkSession

def mistakes(spark: SparkSession) -> None:
    ravenry.no_such_name
    ravenry.audit_novelty(spark, "train/", "answers.txt", max_m=3)
    ravenry.audit_novelty(spark, "train/", "answers.txt", max_n="three")
    ravenry.NoveltyConfig(corpus=["train/"], generatons=["answers.txt"], out="out")
    ravenry.open_result("out").sumary
"""


def test_each_name_is_the_real_one():
    assert [getattr(ravenry, name).__name__ for name in ravenry.__all__] == ravenry.__all__
    assert not hasattr(ravenry, "no_such_name")


def test_the_stub_of_keyword_arguments_is_up_to_date():
    assert STUB.read_text() == stub_text(), "Run `make format`."


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_documents_its_arguments_and_some_test_calls_it(name):
    function = FUNCTIONS[name]
    arguments, _, example = function.__doc__.partition("Args:")[2].partition("Example:")
    assert re.findall(r"^ {8}\**(\w+):", arguments, re.MULTILINE) == list(inspect.signature(function).parameters)
    assert f"ravenry.{name}(" in example and function.__annotations__.get("settings") != "Any"
    tests = (path.read_text() for path in (ROOT / "tests").rglob("test_*.py") if path != Path(__file__))
    assert any(re.search(rf"\b{name}\(", text) for text in tests)


@pytest.mark.lengthy
def test_mypy_accepts_every_example_and_rejects_mistakes(tmp_path):
    examples = [
        f"def example_{name}(spark: SparkSession, frame: DataFrame) -> None:\n"
        + textwrap.indent(textwrap.dedent(function.__doc__.partition("Example:")[2]), "    ")
        for name, function in FUNCTIONS.items()
    ]
    (tmp_path / "program.py").write_text("\n".join([PROGRAM, *examples]))
    command = [sys.executable, "-m", "mypy", "--cache-dir", ROOT / ".mypy_cache" / "program", tmp_path / "program.py"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert re.findall(r"program\.py:(\d+): error", done.stdout) == ["7", "8", "9", "10", "11"], done.stdout
