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
    "books.match_job": "match_books run_books_match",
    "books.query_job": "run_books_query",
    "books.result": "BooksResult",
    "books.score_job": "run_books_score",
    "books.windows": "run_books_windows",
    "facts.api": "answer_questions extract_triples grade_answers make_questions question_diversity "
    "question_similarity score_verdicts",
    "facts.analysis.job": "run_facts_analyze",
    "facts.asking.job": "run_facts_answer",
    "facts.grading.job": "run_facts_grade",
    "facts.graph.job": "run_facts_extract",
    "facts.questions.job": "run_facts_questions",
    "bias.analyze_job": "run_bias_analyze",
    "bias.api": "analyze_regard continue_bias_prompts label_regard make_bias_prompts",
    "bias.generate_job": "run_bias_generate",
    "bias.label_job": "run_bias_label",
    "bias.prompts_job": "run_bias_prompts",
    "bias.result": "BiasResult",
    "bias.train_job": "run_bias_train",
    "grammar.scoring.job": "run_grammar_score score_pairs",
    "grammar.scoring.result": "GrammarResult",
    "grammar.suite.job": "make_pairs run_grammar_make",
    "grammar.vocab.job": "count_vocabulary run_grammar_vocab",
    "grammar.vocab.words_job": "run_grammar_words",
    "audit.config": "AuditConfig ContaminationConfig",
    "audit.contamination.job": "find_contamination run_contamination",
    "audit.contamination.result": "ContaminationResult",
    "audit.job": "AuditFailed plan_audit run_audit",
    "audit.result": "AuditResult",
}
_STEPS = {
    "books": "Match Query Score Windows",
    "facts": "Analyze Answer Extract Grade Questions",
    "grammar": "Make Score Vocab Words",
    "bias": "Analyze Generate Label Prompts Train",
}
"""The settings of a command such as `bias label` are named like it: `BiasLabelConfig`."""

_PUBLIC = {name: (module, name) for module, names in _MODULES.items() for name in names.split()} | {
    f"{audit.capitalize()}{step}Config": (f"{audit}.config", f"{step}Config")
    for audit, steps in _STEPS.items()
    for step in steps.split()
}
__all__ = sorted(_PUBLIC)


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module 'ravenry' has no attribute {name!r}")
    module, own_name = _PUBLIC[name]
    return getattr(import_module(f"ravenry.{module}"), own_name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
