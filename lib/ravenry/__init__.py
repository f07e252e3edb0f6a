"""Audit a language model against its training data, on Spark.

The names below are the public API. Each is imported on first use, so `import ravenry` is instant.
"""

import ast
import sys
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

from ravenry.version import __version__ as __version__

if TYPE_CHECKING:
    from ravenry.audit.comparison.job import CompareResult, run_compare
    from ravenry.audit.config import AuditConfig, CompareConfig
    from ravenry.audit.job import AuditFailed, plan_audit, run_audit
    from ravenry.audit.result import AuditResult
    from ravenry.bias.api import analyze_regard, continue_bias_prompts, label_regard, make_bias_prompts
    from ravenry.bias.config import (
        BiasAnalyzeConfig,
        BiasGenerateConfig,
        BiasLabelConfig,
        BiasPromptsConfig,
        BiasTrainConfig,
    )
    from ravenry.bias.jobs.analyze import run_bias_analyze
    from ravenry.bias.jobs.generate import run_bias_generate
    from ravenry.bias.jobs.label import run_bias_label
    from ravenry.bias.jobs.prompts import run_bias_prompts
    from ravenry.bias.jobs.train import run_bias_train
    from ravenry.bias.result import BiasResult
    from ravenry.books.api import match_books
    from ravenry.books.config import BooksMatchConfig, BooksQueryConfig, BooksScoreConfig, BooksWindowsConfig
    from ravenry.books.jobs.match import run_books_match
    from ravenry.books.jobs.query import run_books_query
    from ravenry.books.jobs.score import run_books_score
    from ravenry.books.jobs.windows import run_books_windows
    from ravenry.books.result import BooksResult
    from ravenry.contamination.api import find_contamination
    from ravenry.contamination.config import ContaminationConfig
    from ravenry.contamination.jobs.contamination import run_contamination
    from ravenry.contamination.result import ContaminationResult
    from ravenry.contract.result import Result
    from ravenry.contract.stored_result import open_result
    from ravenry.facts.api import (
        answer_questions,
        extract_triples,
        grade_answers,
        make_questions,
        question_diversity,
        question_similarity,
        score_verdicts,
    )
    from ravenry.facts.config import (
        FactsAnalyzeConfig,
        FactsAnswerConfig,
        FactsExtractConfig,
        FactsGradeConfig,
        FactsQuestionsConfig,
    )
    from ravenry.facts.jobs.analyze import run_facts_analyze
    from ravenry.facts.jobs.answer import run_facts_answer
    from ravenry.facts.jobs.extract import run_facts_extract
    from ravenry.facts.jobs.grade import run_facts_grade
    from ravenry.facts.jobs.questions import run_facts_questions
    from ravenry.generation.api import draw_prompts, generate_texts, score_perplexity
    from ravenry.generation.config import GenerateConfig, PerplexityConfig, PromptsConfig
    from ravenry.generation.jobs.generate import run_generate
    from ravenry.generation.jobs.perplexity import run_perplexity
    from ravenry.generation.jobs.prompts import run_prompts
    from ravenry.grammar.api import count_vocabulary, make_pairs, score_pairs
    from ravenry.grammar.config import GrammarMakeConfig, GrammarScoreConfig, GrammarVocabConfig, GrammarWordsConfig
    from ravenry.grammar.jobs.make import run_grammar_make
    from ravenry.grammar.jobs.score import run_grammar_score
    from ravenry.grammar.jobs.vocab import run_grammar_vocab
    from ravenry.grammar.jobs.words import run_grammar_words
    from ravenry.grammar.result import GrammarResult
    from ravenry.indexing.api import build_index, count_phrases, read_index
    from ravenry.indexing.config import CountConfig, IndexConfig
    from ravenry.indexing.jobs.count import run_count
    from ravenry.indexing.jobs.index import run_index
    from ravenry.indexing.reader import Index, open_index
    from ravenry.memorization.api import measure_memorization
    from ravenry.memorization.config import MemorizationConfig
    from ravenry.memorization.jobs.memorization import run_memorization
    from ravenry.memorization.result import MemorizationResult
    from ravenry.novelty.api import audit_novelty
    from ravenry.novelty.config import NoveltyConfig
    from ravenry.novelty.jobs.novelty import run_novelty
    from ravenry.novelty.result import NoveltyResult
    from ravenry.runtime.errors import InputError, RavenryError
    from ravenry.syntax.api import audit_syntax, parse_text
    from ravenry.syntax.config import ParseConfig, SyntaxConfig, TrainConfig
    from ravenry.syntax.jobs.parse import run_parse
    from ravenry.syntax.jobs.syntax import run_syntax
    from ravenry.syntax.jobs.train_parser import run_train_parser
    from ravenry.syntax.result import ParseResult, SyntaxResult
    from ravenry.trace.api import trace_texts
    from ravenry.trace.config import TraceConfig
    from ravenry.trace.jobs.trace import run_trace
    from ravenry.trace.result import TraceResult

__all__ = [
    "AuditConfig", "AuditFailed", "AuditResult", "BiasAnalyzeConfig", "BiasGenerateConfig", "BiasLabelConfig",
    "BiasPromptsConfig", "BiasResult", "BiasTrainConfig", "BooksMatchConfig", "BooksQueryConfig", "BooksResult",
    "BooksScoreConfig", "BooksWindowsConfig", "CompareConfig", "CompareResult", "ContaminationConfig",
    "ContaminationResult", "CountConfig", "FactsAnalyzeConfig", "FactsAnswerConfig", "FactsExtractConfig",
    "FactsGradeConfig", "FactsQuestionsConfig", "GenerateConfig", "GrammarMakeConfig", "GrammarResult",
    "GrammarScoreConfig", "GrammarVocabConfig", "GrammarWordsConfig", "Index", "IndexConfig", "InputError",
    "MemorizationConfig", "MemorizationResult", "NoveltyConfig", "NoveltyResult", "ParseConfig", "ParseResult",
    "PerplexityConfig", "PromptsConfig", "RavenryError", "Result", "SyntaxConfig", "SyntaxResult", "TraceConfig",
    "TraceResult", "TrainConfig", "analyze_regard", "answer_questions", "audit_novelty", "audit_syntax", "build_index",
    "continue_bias_prompts", "count_phrases", "count_vocabulary", "draw_prompts", "extract_triples",
    "find_contamination", "generate_texts", "grade_answers", "label_regard", "make_bias_prompts", "make_pairs",
    "make_questions", "match_books", "measure_memorization", "open_index", "open_result", "parse_text", "plan_audit",
    "question_diversity", "question_similarity", "read_index", "run_audit", "run_bias_analyze", "run_bias_generate",
    "run_bias_label", "run_bias_prompts", "run_bias_train", "run_books_match", "run_books_query", "run_books_score",
    "run_books_windows", "run_compare", "run_contamination", "run_count", "run_facts_analyze", "run_facts_answer",
    "run_facts_extract", "run_facts_grade", "run_facts_questions", "run_generate", "run_grammar_make",
    "run_grammar_score", "run_grammar_vocab", "run_grammar_words", "run_index", "run_memorization", "run_novelty",
    "run_parse", "run_perplexity", "run_prompts", "run_syntax", "run_trace", "run_train_parser", "score_pairs",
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
