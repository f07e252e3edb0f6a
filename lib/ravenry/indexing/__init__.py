"""Building an index of a corpus, and counting phrases."""

from ravenry.contract.command import CORPUS_SECTION, Command
from ravenry.indexing.config import CountConfig, IndexConfig

INDEX = Command(
    "index",
    IndexConfig,
    "ravenry.indexing.jobs.index:index",
    "Read a corpus once, so that later questions are quick.",
    CORPUS_SECTION,
    example="ravenry index --corpus train/ --out out/index",
    common={
        "Input": "corpus text_column keep skip_bad_records",
        "Method": "tokenizer lookup",
        "Output": "out append replace",
    },
    brief=False,
    in_place=True,
)
COUNT = Command(
    "count",
    CountConfig,
    "ravenry.indexing.jobs.count:count",
    "Count phrases in a corpus, and show where they occur.",
    CORPUS_SECTION,
    example='ravenry count --index out/index "a pickle jar" "the old mill"',
    common={"Input": "corpus index phrases phrase_file", "Method": "tokenizer", "Output": "samples by json_lines out"},
    positional="phrases",
    warm_up="ravenry.indexing.jobs.count:warm_up",
    tables="ravenry.indexing.jobs.count:COUNTS GROUPS",
)

COMMANDS = [INDEX, COUNT]
