"""The books audit: how much of a book a model reproduces. After Mueller et al. (AIES 2024)."""

from ravenry.books import items
from ravenry.books.config import BooksMatchConfig, BooksQueryConfig, BooksScoreConfig, BooksWindowsConfig
from ravenry.books.headlines import HEADLINES
from ravenry.contract.audit import Audit
from ravenry.contract.command import Command

_QUERY = Command(
    "books query",
    BooksQueryConfig,
    "ravenry.books.jobs.query:run_books_query",
    "Ask a model for the text of each book. A rerun asks only for what is missing.",
    tables=[items.ANSWERS],
)
_MATCH = Command(
    "books match",
    BooksMatchConfig,
    "ravenry.books.jobs.match:run_books_match",
    "Find the books' text in a model's outputs, and score it.",
    warm_up="ravenry.books.jobs.match:warm_up",
    tables=items.MATCHED,
    headlines=HEADLINES,
    units="ravenry.books.units:read_units",
)
_SCORE = Command(
    "books score",
    BooksScoreConfig,
    "ravenry.books.jobs.score:run_books_score",
    "Score the results of `books match` together: across trials, sets of books and models.",
    tables=items.MATCHED,
    headlines=HEADLINES,
    units="ravenry.books.units:read_units",
)
_WINDOWS = Command(
    "books windows",
    BooksWindowsConfig,
    "ravenry.books.jobs.windows:run_books_windows",
    "Compute how probable it is that an open model reproduces each window of a book.",
    tables=[items.WINDOWS],
)

AUDIT = Audit(
    "books",
    commands=[_QUERY, _MATCH, _SCORE, _WINDOWS],
    steps=[_QUERY, _MATCH],
    plan="ravenry.books.plan:plan_books",
    headlines=HEADLINES,
    tracer="ravenry.books.evidence:BooksTracer",
    help="Measure how much of a book a model repeats.",
)
