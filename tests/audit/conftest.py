"""One audit of a planted corpus, by a scripted model that knows whatever occurs ten times or more."""

from pathlib import Path
from typing import Any, NamedTuple

import pytest
import yaml

import ravenry.cli
from benchmarks.planted import Planted, plant, prompt_of
from tests.models.scripted import Server, says

MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>"


class Audited(NamedTuple):
    planted: Planted
    server: Server
    config: dict[str, Any]
    out: Path

    def file(self, **changes):
        """The config as a file, with some settings changed."""
        path = self.out.parent / "audit.yaml"
        path.write_text(yaml.safe_dump(self.config | changes, sort_keys=False))
        return path


def as_yaml(value):
    if isinstance(value, dict):
        return {key: as_yaml(item) for key, item in value.items()}
    return str(value) if isinstance(value, Path) else value


@pytest.fixture(scope="package")
def setting(tmp_path_factory):
    folder, server = tmp_path_factory.mktemp("audit"), Server()
    planted = plant(folder, 2, 3)
    known = {
        prompt_of(text): f"{text.removeprefix(prompt_of(text))} {MARKUP}"
        for text, n in planted.passages.items()
        if n >= 10
    }
    known |= {name: f"{city} {MARKUP}" for (name, city), times in planted.facts.items() if times >= 10}
    server.default = lambda call: says(
        next((text for cue, text in known.items() if cue in call.prompt), "I do not know.")
    )
    models = {"parrot": {"model": "openai:parrot", "base_url": server.url, "retries": 0}}
    config = as_yaml(planted.config) | {"models": models, "history": str(folder / "history"), "label": "first"}
    yield Audited(planted, server, config, folder / "out")
    server.close()


@pytest.fixture(scope="package")
def audited(setting, spark):
    assert ravenry.cli.run(["audit", "--config", str(setting.file()), "--out", str(setting.out)]) == 0
    return setting
