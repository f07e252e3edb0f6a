"""The facts audit: which facts of a knowledge graph a model knows. After Luo et al. (Findings of EMNLP 2023).

| llm-facteval's script | ravenry |
|---|---|
| `run_certlm.py --step extract --kg trex --data-dir DIR` | `facts extract --layout trex --kg DIR` |
| `generate_questions.sh`, `add_context_to_question_google_re.py` | `facts questions --generator NAME` |
| `prepare.py` | `facts questions --original-files` |
| `run_certlm.py --step answer_sampling` | `facts answer` |
| `true-false-question.py`, `eval-mcq-answer.py`, `fuzzy_match_*.py`, `collect-*.py` | `facts grade` |
| `chatgpt-eval.py` | `facts grade --judge MODEL` |
| `diversity.py`, `sim.py` | `facts analyze` |

`--original-files` writes its files under `original/`, with dots, colons and slashes in names percent-encoded. Question
counts equal its counts, but scores differ:

- Its false statements can be true and its choices can repeat, and its draws are unseeded.
- Its graders match substrings of the first line, so *o* is London, *not correct* is correct, and *True* is wrong.
- It abstains on *sorry* or *unknown* even beside an answer, and grades failed requests.
- It keeps masked sentences with no blank, and antifactual contexts that are still true.
- The prompts here are worded afresh. Give its folder `conf/prompts` as `--prompts` to use its own.
"""

from ravenry.contract.command import Audit, Command
from ravenry.contract.headlines import Headline, read_estimate
from ravenry.facts.config import (
    FactsAnalyzeConfig,
    FactsAnswerConfig,
    FactsExtractConfig,
    FactsGradeConfig,
    FactsQuestionsConfig,
)
from ravenry.models.config import MODEL_PACKAGES

HEADLINES = {
    "f1": Headline(
        "F1",
        read_estimate(key="f1", per=100),
        meaning="Right answers, balanced between all questions and those that were answered",
    ),
    "accuracy_seen": Headline(
        "Accuracy where subject and object occur together", read_estimate("accuracy_seen"), traced=True
    ),
    "accuracy_unseen": Headline("Accuracy where they do not", read_estimate("accuracy_unseen"), traced=True),
}


FACTS_EXTRACT = Command(
    "facts extract",
    FactsExtractConfig,
    "ravenry.facts.jobs.extract:extract",
    "Read a knowledge graph into a table of triples. `questions` does this too.",
    example="ravenry facts extract --kg graph/ --layout trex --out out/triples",
    common={"Input": "kg layout relations subject_column relation_column object_column", "Output": "out"},
    tables="ravenry.facts.tables:TRIPLES RELATIONS",
    brief=False,
)
FACTS_QUESTIONS = Command(
    "facts questions",
    FactsQuestionsConfig,
    "ravenry.facts.jobs.questions:questions",
    "Make true/false, multiple-choice and short-answer questions from a knowledge graph.",
    example="ravenry facts questions --kg triples.csv --layout table --out out/questions",
    common={"Input": "kg layout relations", "Wording": "generator model base_url seed", "Output": "out"},
    tables="ravenry.facts.tables:QUESTIONS REJECTED",
    brief=False,
)
FACTS_ANSWER = Command(
    "facts answer",
    FactsAnswerConfig,
    "ravenry.facts.jobs.answer:answer",
    "Ask a model the questions. A rerun asks only for what is missing.",
    example="ravenry facts answer --questions out/questions --model hf:google/flan-t5-base --out out/answers",
    common={
        "Input": "questions types sample context",
        "Model": "model base_url api_key_env method max_new_tokens",
        "Output": "out",
    },
    tables="ravenry.facts.tables:ANSWERS",
)
FACTS_GRADE = Command(
    "facts grade",
    FactsGradeConfig,
    "ravenry.facts.jobs.grade:grade",
    "Grade answers, and compare models and contexts.",
    example="ravenry facts grade --answers out/answers --out out/graded",
    common={
        "Input": "answers question_column answer_column prediction_column",
        "Grading": "typos judge base_url",
        "Output": "out",
    },
    tables="ravenry.facts.tables:VERDICTS FAILED SCORES",
    packages=("rapidfuzz",),
    headlines=HEADLINES,
    units="ravenry.facts.joint:read_units",
)
FACTS_ANALYZE = Command(
    "facts analyze",
    FactsAnalyzeConfig,
    "ravenry.facts.jobs.analyze:analyze",
    "Measure how varied the questions are (Self-BLEU), and how like the templates (BERTScore).",
    example="ravenry facts analyze --questions out/questions --questions out/masking --out out/variety",
    common={"Input": "questions", "Method": "similarity model", "Output": "out"},
    tables="ravenry.facts.tables:DIVERSITY SIMILARITY",
    packages=("nltk", *MODEL_PACKAGES),
    brief=False,
)

AUDIT = Audit(
    "facts",
    commands=[FACTS_EXTRACT, FACTS_QUESTIONS, FACTS_ANSWER, FACTS_GRADE, FACTS_ANALYZE],
    steps=[FACTS_QUESTIONS, FACTS_ANSWER, FACTS_GRADE],
    plan="ravenry.facts.joint:plan_facts",
    headlines=HEADLINES,
    tracer="ravenry.facts.evidence:FactsTracer",
    help="Measure which facts of a knowledge graph a model knows.",
)
