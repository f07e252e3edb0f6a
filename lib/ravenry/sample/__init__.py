"""The bundled sample: a small invented corpus, and three continuations of the same prompts. See its README."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).parent
PREFIX = "sample:"


def resolve_sample_paths(value: Any) -> Any:
    """Settings in which each `sample:NAME` has become the path of that file of the sample."""
    if isinstance(value, Mapping):
        return {key: resolve_sample_paths(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [resolve_sample_paths(item) for item in value]
    is_sample = isinstance(value, str) and value.startswith(PREFIX) and (FOLDER / value[len(PREFIX) :]).exists()
    return str(FOLDER / value[len(PREFIX) :]) if is_sample else value


def novelty_inputs() -> dict[str, Any]:
    """The settings that point the novelty audit at the sample."""
    return {
        "corpus": [FOLDER / "corpus.jsonl"],
        "prompts": [FOLDER / "prompts.txt"],
        "generations": [FOLDER / f"{name}.txt" for name in ("5-gram", "2-gram", "held-out")],
    }
