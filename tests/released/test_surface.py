"""Programs that were written against a release keep working."""

import json
from importlib import import_module
from pathlib import Path

import pytest

from tests.released.surface import command_surface, python_surface


@pytest.mark.parametrize("pinned", sorted(Path(__file__).parent.glob("surface-*.json")), ids=lambda path: path.stem)
def test_every_released_name_argument_setting_and_flag_is_still_there(pinned):
    present = python_surface() | command_surface()
    released = json.loads(pinned.read_text())
    assert set(released) - set(present) == set()
    lost = {name: set(members.split()) - set(present[name]) for name, members in released.items()}
    assert {name: members for name, members in lost.items() if members} == {}


@pytest.mark.parametrize(
    ("module", "names"),
    [
        ("ravenry.cli", "main"),
        ("ravenry.sample", "FOLDER"),
        ("ravenry.models.model", "Model open_backend"),
        ("ravenry.models.interface", "Answer Classified Continuation Decoding Request Scores Sentence"),
    ],
)
def test_the_documented_modules_still_import(module, names):
    assert [name for name in names.split() if not hasattr(import_module(module), name)] == []
