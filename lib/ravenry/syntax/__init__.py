"""The syntax audit: are the structures of generated sentences new?

| RAVEN's script | ravenry |
|---|---|
| `sentence_tokenize.py`, `parse.py` | `parse --splitter punkt-english` |
| `divide_by_linecount.py`, `combine_wikitext_parse.py` | None needed: Spark divides the work |
| `run_syntax_analyses.py` | `syntax` |

RAVEN's parsers differ from these, so figures compare only when they come from the same parses. On the same parses:

- Unlabeled paths include words that lie more than ten steps from the root, so their totals equal the labeled ones.
- Each sentence gets one parse. Several parses joined by `&` are still read.
- Text outside ASCII is kept, a generation's leading line break is honoured, and a real word `ROOT` is not the root.
- A preposition that hangs from another preposition counts in an argument structure.
- A rate over no items is null, and samples are seeded.
"""

from ravenry.contract.command import TEXT_SECTION, Audit, Command
from ravenry.contract.headlines import Headline, read_estimate
from ravenry.syntax.config import ParseConfig, SyntaxConfig, TrainConfig

MEASURES = {"novel_tag_sequences": "pos_sequences", "novel_arcs": "dependency_arcs_labeled"}
HEADLINES = {
    "novel_tag_sequences": Headline(
        "Novel tag sequences",
        read_estimate("measures", MEASURES["novel_tag_sequences"], key="rate"),
        meaning="Sentences whose parts of speech come in an order that the corpus never has",
    ),
    "novel_arcs": Headline(
        "Novel labeled arcs",
        read_estimate("measures", MEASURES["novel_arcs"], key="rate"),
        meaning="Grammatical links between two words that the corpus never has",
    ),
}


PARSE = Command(
    "parse",
    ParseConfig,
    "ravenry.syntax.jobs.parse:parse",
    "Parse the sentences of texts, for `ravenry syntax`.",
    TEXT_SECTION,
    example="ravenry parse --corpus train/ --generations answers.jsonl --out out/parses",
    common={
        "Input": "corpus generations prompts",
        "Parsing": "spacy_model constituency dependency splitter sample",
        "Output": "out",
    },
    tables="ravenry.syntax.tables:PARSED_GENERATIONS PARSED_TRAINING",
    packages=("spacy", "supar", "torch", "nltk", "spark-nlp", "sacremoses"),
    prepare_session="ravenry.syntax.jobs.parse:add_spark_nlp",
)
TRAIN = Command(
    "train-parser",
    TrainConfig,
    "ravenry.syntax.jobs.train_parser:train_parser",
    "Train a constituency or dependency parser on a treebank.",
    TEXT_SECTION,
    example="ravenry train-parser --treebank train.trees --test test.trees --out out/parser",
    common={"Input": "treebank dev test", "Training": "epochs patience device", "Output": "out"},
    packages=("supar", "torch"),
)
SYNTAX = Command(
    "syntax",
    SyntaxConfig,
    "ravenry.syntax.jobs.syntax:syntax",
    "Measure how many generated sentence structures are new.",
    example="ravenry syntax --training out/parses --generations out/parses --out out/syntax",
    common={"Input": "training generations labels", "Output": "out examples"},
    tables="ravenry.syntax.tables:EXAMPLES PASSAGES",
    headlines=HEADLINES,
    units="ravenry.syntax.joint:read_units",
)

AUDIT = Audit(
    "syntax",
    commands=[PARSE, TRAIN, SYNTAX],
    steps=[PARSE, SYNTAX],
    plan="ravenry.syntax.joint:plan_syntax",
    headlines=HEADLINES,
    uses=["generations"],
    note="Structures are compared with the parsed corpus by that audit itself, so its report has the examples.",
)
