"""Audit a language model against its training data, on Spark.

Everything is imported from `ravenry`. Each name is loaded on first use, so `import ravenry` is instant.

| To | Call | It takes | It gives |
|---|---|---|---|
| Read what exists | `open_result`, `open_index` | A folder | A result or an index. Neither starts Spark. |
| Work on data in memory | A function such as `trace_texts` | DataFrames, lists or paths | A result or a DataFrame |
| Run a whole command | A `run_*` function | Its settings, such as `TraceConfig` | A result, also written to `out` |

A function takes its command's flags as keywords, with underscores for hyphens. Where it takes a Spark session, `None`
means the running one, or else a new local one. Using a result twice never calls a model twice. Bad input or settings
raise `ravenry.InputError`.

In a settings class, a type checker expects a list of strings for a flag that may repeat, though one string or path
works too. `make docs` builds a page for every function, class and setting, and `help()` gives the same text.
"""

import ast
import sys
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

from ravenry.version import __version__ as __version__

if TYPE_CHECKING:
    from ravenry.audit.api import AuditResult, CompareResult, plan_audit, run_audit, run_compare
    from ravenry.audit.config import AuditConfig, CompareConfig
    from ravenry.audit.job import AuditFailed, ThresholdCrossed
    from ravenry.bias.api import (
        BiasResult,
        analyze_regard,
        continue_bias_prompts,
        label_regard,
        make_bias_prompts,
        run_bias_analyze,
        run_bias_generate,
        run_bias_label,
        run_bias_prompts,
        run_bias_train,
    )
    from ravenry.bias.config import (
        BiasAnalyzeConfig,
        BiasGenerateConfig,
        BiasLabelConfig,
        BiasPromptsConfig,
        BiasTrainConfig,
    )
    from ravenry.books.api import (
        BooksResult,
        match_books,
        run_books_match,
        run_books_query,
        run_books_score,
        run_books_windows,
    )
    from ravenry.books.config import BooksMatchConfig, BooksQueryConfig, BooksScoreConfig, BooksWindowsConfig
    from ravenry.contamination.api import ContaminationResult, find_contamination, run_contamination
    from ravenry.contamination.config import ContaminationConfig
    from ravenry.contract.result import Result, open_result
    from ravenry.facts.api import (
        answer_questions,
        extract_triples,
        grade_answers,
        make_questions,
        question_diversity,
        question_similarity,
        run_facts_analyze,
        run_facts_answer,
        run_facts_extract,
        run_facts_grade,
        run_facts_questions,
        score_verdicts,
    )
    from ravenry.facts.config import (
        FactsAnalyzeConfig,
        FactsAnswerConfig,
        FactsExtractConfig,
        FactsGradeConfig,
        FactsQuestionsConfig,
    )
    from ravenry.generation.api import (
        draw_prompts,
        generate_texts,
        run_generate,
        run_perplexity,
        run_prompts,
        score_perplexity,
    )
    from ravenry.generation.config import GenerateConfig, PerplexityConfig, PromptsConfig
    from ravenry.grammar.api import (
        GrammarResult,
        count_vocabulary,
        make_pairs,
        run_grammar_make,
        run_grammar_score,
        run_grammar_vocab,
        run_grammar_words,
        score_pairs,
    )
    from ravenry.grammar.config import GrammarMakeConfig, GrammarScoreConfig, GrammarVocabConfig, GrammarWordsConfig
    from ravenry.indexing.api import IndexResult, build_index, count_phrases, read_index, run_count, run_index
    from ravenry.indexing.config import CountConfig, IndexConfig
    from ravenry.indexing.reader import Index, open_index
    from ravenry.memorization.api import MemorizationResult, measure_memorization, run_memorization
    from ravenry.memorization.config import MemorizationConfig
    from ravenry.novelty.api import NoveltyResult, audit_novelty, run_novelty
    from ravenry.novelty.config import NoveltyConfig
    from ravenry.privacy.api import PrivacyResult, audit_privacy, run_privacy
    from ravenry.privacy.config import PrivacyConfig
    from ravenry.runtime.errors import InputError, RavenryError
    from ravenry.syntax.api import (
        ParseResult,
        SyntaxResult,
        audit_syntax,
        parse_text,
        run_parse,
        run_syntax,
        run_train_parser,
    )
    from ravenry.syntax.config import ParseConfig, SyntaxConfig, TrainConfig
    from ravenry.trace.api import TraceResult, run_trace, trace_texts
    from ravenry.trace.config import TraceConfig

__all__ = [
    "AuditConfig", "AuditFailed", "AuditResult", "BiasAnalyzeConfig", "BiasGenerateConfig", "BiasLabelConfig",
    "BiasPromptsConfig", "BiasResult", "BiasTrainConfig", "BooksMatchConfig", "BooksQueryConfig", "BooksResult",
    "BooksScoreConfig", "BooksWindowsConfig", "CompareConfig", "CompareResult", "ContaminationConfig",
    "ContaminationResult", "CountConfig", "FactsAnalyzeConfig", "FactsAnswerConfig", "FactsExtractConfig",
    "FactsGradeConfig", "FactsQuestionsConfig", "GenerateConfig", "GrammarMakeConfig", "GrammarResult",
    "GrammarScoreConfig", "GrammarVocabConfig", "GrammarWordsConfig", "Index", "IndexConfig", "IndexResult",
    "InputError", "MemorizationConfig", "MemorizationResult", "NoveltyConfig", "NoveltyResult", "ParseConfig",
    "ParseResult", "PerplexityConfig", "PrivacyConfig", "PrivacyResult", "PromptsConfig", "RavenryError", "Result",
    "SyntaxConfig", "SyntaxResult", "ThresholdCrossed", "TraceConfig", "TraceResult", "TrainConfig", "analyze_regard",
    "answer_questions", "audit_novelty", "audit_privacy", "audit_syntax", "build_index", "continue_bias_prompts",
    "count_phrases", "count_vocabulary", "draw_prompts", "extract_triples", "find_contamination", "generate_texts",
    "grade_answers", "label_regard", "make_bias_prompts", "make_pairs", "make_questions", "match_books",
    "measure_memorization", "open_index", "open_result", "parse_text", "plan_audit", "question_diversity",
    "question_similarity", "read_index", "run_audit", "run_bias_analyze", "run_bias_generate", "run_bias_label",
    "run_bias_prompts", "run_bias_train", "run_books_match", "run_books_query", "run_books_score", "run_books_windows",
    "run_compare", "run_contamination", "run_count", "run_facts_analyze", "run_facts_answer", "run_facts_extract",
    "run_facts_grade", "run_facts_questions", "run_generate", "run_grammar_make", "run_grammar_score",
    "run_grammar_vocab", "run_grammar_words", "run_index", "run_memorization", "run_novelty", "run_parse",
    "run_perplexity", "run_privacy", "run_prompts", "run_syntax", "run_trace", "run_train_parser", "score_pairs",
    "score_perplexity", "score_verdicts", "trace_texts",
]  # fmt: skip


@cache
def _modules_by_name() -> dict[str, str]:
    """Read from the imports above, so that Python and the type checker go by one list."""
    source = ast.parse(sys.modules[__name__].__loader__.get_source(__name__))  # type: ignore[union-attr]
    imports = (node for node in ast.walk(source) if isinstance(node, ast.ImportFrom))
    return {alias.name: str(node.module) for node in imports for alias in node.names}


if not TYPE_CHECKING:  # or else a type checker would accept any name

    def __getattr__(name: str) -> Any:
        if name not in __all__:
            raise AttributeError(f"module 'ravenry' has no attribute {name!r}")
        return getattr(import_module(_modules_by_name()[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
