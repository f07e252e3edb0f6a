"""Building an index of a corpus, and counting phrases."""

from ravenry.contract.command import CORPUS_SECTION, Command
from ravenry.indexing.config import CountConfig, IndexConfig

INDEX = Command(
    "index",
    IndexConfig,
    "ravenry.indexing.jobs.index:index",
    "Tokenize a corpus once, into tables that ravenry and SQL can query.",
    CORPUS_SECTION,
    brief=False,
    in_place=True,
)
COUNT = Command(
    "count",
    CountConfig,
    "ravenry.indexing.jobs.count:count",
    "Count phrases in a corpus, and show where they occur.",
    CORPUS_SECTION,
    positional="phrases",
    warm_up="ravenry.indexing.jobs.count:warm_up",
    tables="ravenry.indexing.jobs.count:COUNTS GROUPS",
)

COMMANDS = [INDEX, COUNT]
