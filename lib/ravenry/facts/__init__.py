"""The facts audit: which facts of a knowledge graph a model knows. After Luo et al. (Findings of EMNLP 2023)."""

from ravenry.contract.audit import Audit
from ravenry.contract.command import Command
from ravenry.facts import items
from ravenry.facts.config import (
    FactsAnalyzeConfig,
    FactsAnswerConfig,
    FactsExtractConfig,
    FactsGradeConfig,
    FactsQuestionsConfig,
)
from ravenry.facts.headlines import HEADLINES

_EXTRACT = Command(
    "facts extract",
    FactsExtractConfig,
    "ravenry.facts.jobs.extract:run_facts_extract",
    "Read a knowledge graph into a table of triples. `questions` does this too.",
    tables=[items.TRIPLES],
)
_QUESTIONS = Command(
    "facts questions",
    FactsQuestionsConfig,
    "ravenry.facts.jobs.questions:run_facts_questions",
    "Make true/false, multiple-choice and short-answer questions from a knowledge graph.",
    tables=[items.QUESTIONS, items.REJECTED],
)
_ANSWER = Command(
    "facts answer",
    FactsAnswerConfig,
    "ravenry.facts.jobs.answer:run_facts_answer",
    "Ask a model the questions. A rerun asks only for what is missing.",
    tables=[items.ANSWERS],
)
_GRADE = Command(
    "facts grade",
    FactsGradeConfig,
    "ravenry.facts.jobs.grade:run_facts_grade",
    "Grade answers, and compare models and contexts.",
    tables=[items.VERDICTS, items.FAILED],
    headlines=HEADLINES,
    units="ravenry.facts.units:read_units",
)
_ANALYZE = Command(
    "facts analyze",
    FactsAnalyzeConfig,
    "ravenry.facts.jobs.analyze:run_facts_analyze",
    "Measure how varied the questions are (Self-BLEU), and how like the templates (BERTScore).",
)

AUDIT = Audit(
    "facts",
    commands=[_EXTRACT, _QUESTIONS, _ANSWER, _GRADE, _ANALYZE],
    steps=[_QUESTIONS, _ANSWER, _GRADE],
    plan="ravenry.facts.plan:plan_facts",
    headlines=HEADLINES,
    tracer="ravenry.facts.evidence:FactsTracer",
    help="Measure which facts of a knowledge graph a model knows.",
)
