"""The sequence in docs/models.md, run as it is written but with fewer prompts."""

import json
import re
import shlex
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_from_held_out_text_to_a_novelty_report(cli, tmp_path, monkeypatch):
    script = re.search(r"```sh\n(.*?)```", (ROOT / "docs/models.md").read_text(), re.DOTALL)[1]
    commands = [shlex.split(line)[1:] for line in script.replace("\\\n", " ").splitlines()]
    assert [command[0] for command in commands] == ["prompts", "generate", "novelty"]
    (tmp_path / "lib").symlink_to(ROOT / "lib")
    monkeypatch.chdir(tmp_path)
    for command in [[*commands[0], "--count", 3], *commands[1:]]:
        cli(*command).ok()

    results = json.loads((tmp_path / "out/novelty/summary.json").read_text())["results"]
    assert list(results) == ["human", "distilgpt2 (top-k=10)", "distilgpt2 (top-k=800)"]
    human, narrow, wide = results.values()
    assert all(result["passages"] == 3 and result["tokens"] > 30 for result in results.values())
    assert narrow["perplexity"]["value"] < min(wide["perplexity"]["value"], human["perplexity"]["value"])
    page = (tmp_path / "out/novelty/report.html").read_text()
    assert all(name in page for name in results)
