"""Audit a language model against its training data, on Spark.

The names below are the public API. Each is imported on first use, so `import ravenry` is instant.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_PUBLIC = {
    "InputError": "runtime.errors",
    "RavenryError": "runtime.errors",
    "CountConfig": "corpus.index.config",
    "IndexConfig": "corpus.index.config",
    "build_index": "corpus.index.api",
    "count_phrases": "corpus.index.api",
    "read_index": "corpus.index.api",
    "run_count": "corpus.index.count",
    "run_index": "corpus.index.job",
    "NoveltyConfig": "novelty.config",
    "NoveltyResult": "novelty.result",
    "audit_novelty": "novelty.api",
    "run_novelty": "novelty.job",
}
__all__ = sorted(_PUBLIC)


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module 'ravenry' has no attribute {name!r}")
    return getattr(import_module(f"ravenry.{_PUBLIC[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
