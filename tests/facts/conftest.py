import pytest

from ravenry.facts.api import run_facts_questions
from ravenry.facts.config import FactsQuestionsConfig
from ravenry.sample import FOLDER
from tests.models.conftest import server, tiny  # noqa: F401


@pytest.fixture(scope="session")
def sample_questions(spark, tmp_path_factory):
    """The template questions of the bundled graph, with the original's files."""
    out = tmp_path_factory.mktemp("facts") / "questions"
    run_facts_questions(FactsQuestionsConfig(kg=FOLDER / "facts", layout="table", original_files=True, out=out), spark)
    return out
