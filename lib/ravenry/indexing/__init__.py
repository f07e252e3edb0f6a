"""Building an index of a corpus, and counting phrases."""

from ravenry.contract.command import CORPUS_SECTION, Command
from ravenry.indexing import items
from ravenry.indexing.config import CountConfig, IndexConfig

_INDEX = Command(
    "index",
    IndexConfig,
    "ravenry.indexing.jobs.index:run_index",
    "Tokenize a corpus once, into tables that ravenry and SQL can query.",
    CORPUS_SECTION,
)
_COUNT = Command(
    "count",
    CountConfig,
    "ravenry.indexing.jobs.count:run_count",
    "Count phrases in a corpus, and show where they occur.",
    CORPUS_SECTION,
    positional="phrases",
    warm_up="ravenry.indexing.jobs.count:warm_up",
    tables=[items.COUNTS],
)

COMMANDS = [_INDEX, _COUNT]
