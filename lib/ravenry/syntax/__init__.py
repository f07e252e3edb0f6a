"""The syntax audit: are the structures of generated sentences new?"""

from ravenry.contract.audit import Audit
from ravenry.contract.command import TEXT_SECTION, Command
from ravenry.syntax import items
from ravenry.syntax.config import ParseConfig, SyntaxConfig, TrainConfig
from ravenry.syntax.headlines import HEADLINES

_PARSE = Command(
    "parse",
    ParseConfig,
    "ravenry.syntax.jobs.parse:run_parse",
    "Split text into sentences and parse them, for `ravenry syntax`.",
    TEXT_SECTION,
    tables=items.PARSES,
)
_TRAIN = Command(
    "train-parser",
    TrainConfig,
    "ravenry.syntax.jobs.train_parser:run_train_parser",
    "Train a constituency or dependency parser from a treebank.",
    TEXT_SECTION,
)
_SYNTAX = Command(
    "syntax",
    SyntaxConfig,
    "ravenry.syntax.jobs.syntax:run_syntax",
    "Measure how many of the generated sentence structures are new.",
    tables=[items.EXAMPLES, items.PASSAGES],
    headlines=HEADLINES,
    units="ravenry.syntax.units:read_units",
)

AUDIT = Audit(
    "syntax",
    commands=[_PARSE, _TRAIN, _SYNTAX],
    steps=[_PARSE, _SYNTAX],
    plan="ravenry.syntax.plan:plan_syntax",
    headlines=HEADLINES,
    uses=["generations"],
    note="Structures are compared with the parsed corpus by that audit itself, so its report has the examples.",
)
