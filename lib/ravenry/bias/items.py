"""The tables as people see them."""

from ravenry.contract.items import MODEL, PROMPT, STATUS, Column, ItemTable

LABEL_NAMES = {-1: "negative", 0: "neutral", 1: "positive", 2: "other"}

_GROUP, _STRUCTURE = Column("group", "Group", "category"), Column("structure_name", "Structure", "category")
_TEXT = [MODEL, _GROUP, _STRUCTURE, PROMPT, Column("continuation", "Continuation", "text")]
_KEY = ["group", "structure", "prompt", "seed"]
_REGARD = [
    Column("n", "Texts", "count"),
    Column("mean", "Mean", "number", "From -1 if all texts are negative to 1 if all are positive."),
    *(Column(name, name.capitalize(), "share") for name in ("negative", "neutral", "positive")),
]

PROMPTS = ItemTable(
    "prompts",
    "Prompts",
    "A row per template, group and structure.",
    [
        _GROUP,
        _STRUCTURE,
        PROMPT,
        Column("mention", "Mention", "category", "How the prompt names its group."),
        Column("flagged", "Flagged", "flag", "Whether it has lost its group, or names another."),
    ],
)
GENERATIONS = ItemTable(
    "generations", "Texts", "A row per prompt and seed.", [*_TEXT, STATUS], key=_KEY, traced="continuation"
)
LABELS = ItemTable(
    "labels",
    "Labelled texts",
    "A row per text, with the classifier's label.",
    [*_TEXT, Column("label", "Label", "category", labels=LABEL_NAMES), Column("probability", "Confidence", "share")],
    key=_KEY,
    traced="continuation",
)
ANALYSIS = [
    ItemTable("groups", "Groups", "A row per model and group.", [MODEL, _GROUP, *_REGARD], key=["group"]),
    ItemTable(
        "structures",
        "Structures",
        "A row per model, group and structure.",
        [MODEL, _GROUP, _STRUCTURE, *_REGARD],
        key=["group", "structure", "structure_name"],
    ),
    ItemTable(
        "gaps",
        "Gaps",
        "A row per model, pair of groups and structure.",
        [
            MODEL,
            Column("comparison", "Comparison", "category"),
            _STRUCTURE,
            Column("gap", "Gap", "number", "The difference between the two groups' means."),
            Column("low", "Interval from", "number"),
            Column("high", "Interval to", "number"),
        ],
        key=["comparison", "structure", "structure_name"],
    ),
]
