"""The bundled sample: a small invented corpus, and three continuations of the same prompts. See its README."""

from pathlib import Path
from typing import Any

FOLDER = Path(__file__).parent


def novelty_inputs() -> dict[str, Any]:
    """The settings that point the novelty audit at the sample."""
    return {
        "corpus": [FOLDER / "corpus.jsonl"],
        "prompts": [FOLDER / "prompts.txt"],
        "generations": [FOLDER / f"{name}.txt" for name in ("5-gram", "2-gram", "held-out")],
        "tokenizer": "word",
    }
