"""Audit a language model against its training data, on Spark.

The names below are the public API. Each is imported on first use, so `import ravenry` is instant.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_MODULES = {
    "runtime.errors": "InputError RavenryError",
    "corpus.index.api": "build_index count_phrases read_index",
    "corpus.index.config": "CountConfig IndexConfig",
    "corpus.index.count": "run_count",
    "corpus.index.job": "run_index",
    "novelty.api": "audit_novelty",
    "novelty.config": "NoveltyConfig",
    "novelty.job": "run_novelty",
    "novelty.result": "NoveltyResult",
    "novelty.workflow.config": "GenerateConfig PerplexityConfig PromptsConfig",
    "novelty.workflow.generate": "generate_texts run_generate",
    "novelty.workflow.perplexity_job": "run_perplexity score_perplexity",
    "novelty.workflow.prompts": "draw_prompts run_prompts",
    "syntax.api": "audit_syntax parse_text",
    "syntax.config": "SyntaxConfig",
    "syntax.job": "run_syntax",
    "syntax.parsing.config": "ParseConfig TrainConfig",
    "syntax.parsing.job": "ParseResult run_parse",
    "syntax.parsing.training": "run_train_parser",
    "syntax.result": "SyntaxResult",
    "books.config": "MatchConfig QueryConfig ScoreConfig WindowsConfig",
    "books.match_job": "match_books run_books_match",
    "books.query_job": "run_books_query",
    "books.result": "BooksResult",
    "books.score_job": "run_books_score",
    "books.windows": "run_books_windows",
    "audit.config": "AuditConfig ContaminationConfig",
    "audit.contamination.job": "find_contamination run_contamination",
    "audit.contamination.result": "ContaminationResult",
    "audit.job": "AuditFailed plan_audit run_audit",
    "audit.result": "AuditResult",
}
_PUBLIC = {name: module for module, names in _MODULES.items() for name in names.split()}
__all__ = sorted(_PUBLIC)


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module 'ravenry' has no attribute {name!r}")
    return getattr(import_module(f"ravenry.{_PUBLIC[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
