"""`ravenry facts extract`, `questions`, `answer`, `grade` and `analyze`."""

import typer

from ravenry.cli.commands import add_command, add_group
from ravenry.cli.terminal import print_report, print_table
from ravenry.facts.config import AnalyzeConfig, AnswerConfig, ExtractConfig, GradeConfig, QuestionsConfig
from ravenry.report.numbers import decimal, number
from ravenry.runtime.config import JobConfig


def register(app: typer.Typer) -> None:
    facts = add_group(app, "facts", "Measure which facts of a knowledge graph a model knows.")
    add_command(facts, "extract", ExtractConfig, extract)
    add_command(facts, "questions", QuestionsConfig, questions)
    add_command(facts, "answer", AnswerConfig, answer)
    add_command(facts, "grade", GradeConfig, grade)
    add_command(facts, "analyze", AnalyzeConfig, analyze)


def extract(config: ExtractConfig) -> None:
    """Read a knowledge graph into a table of triples. `questions` does this too."""
    from ravenry.facts.graph.job import run_facts_extract

    (summary,) = run_facts_extract(config).values()
    _print(config, ("Relation", "Triples"), [[name, number(count)] for name, count in summary["triples"].items()])


def questions(config: QuestionsConfig) -> None:
    """Make true/false, multiple-choice and short-answer questions from a knowledge graph."""
    from ravenry.facts.questions.job import run_facts_questions

    (summary,) = run_facts_questions(config).values()
    rows = [[name, *map(number, counts.values())] for name, counts in summary["counts"].items()]
    _print(
        config, ("Relation", "Triples", "One\nanswer", "Several\nanswers", "True or\nfalse", "Multiple\nchoice"), rows
    )


def answer(config: AnswerConfig) -> None:
    """Ask a model the questions. A rerun asks only for what is missing."""
    from ravenry.facts.asking.job import run_facts_answer

    (summary,) = run_facts_answer(config).values()
    rows = [[name, *map(number, counts.values())] for name, counts in summary["by_context"].items()]
    _print(config, ("Context", "Questions", "Answered", "Empty", "Refused", "Failed"), rows)


def grade(config: GradeConfig) -> None:
    """Grade answers, and compare models and contexts."""
    from ravenry.facts.grading.job import run_facts_grade

    rates = ("precision", "recall", "f1")
    rows = [
        [model, context, number(own["size"]), number(own["abstain"]), *(decimal(own[rate], 1) for rate in rates)]
        for model, summary in run_facts_grade(config).items()
        for context, own in summary["by_context"].items()
    ]
    _print(config, ("Model", "Context", "Questions", "Abstained", "Precision", "Recall", "F1"), rows, 2)


def analyze(config: AnalyzeConfig) -> None:
    """Measure how varied the questions are (Self-BLEU), and how like the templates (BERTScore)."""
    from ravenry.facts.analysis.job import run_facts_analyze

    rows = [
        [name, kind, decimal(own["mean"], 3), decimal((summary["bert_score"] or {}).get(kind, {}).get("mean"), 3)]
        for name, summary in run_facts_analyze(config).items()
        for kind, own in summary["self_bleu"].items()
    ]
    _print(config, ("Generator", "Kind", "Self-BLEU", "BERTScore"), rows, 2)


def _print(config: JobConfig, header: tuple[str, ...], rows: list[list[str]], text_columns: int = 1) -> None:
    print_table(header, rows, text_columns)
    print_report(config.out)
