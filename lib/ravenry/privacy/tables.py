"""The result's tables."""

import pyarrow as pa

from ravenry.contract.tables import CATEGORY, FLAG, INT32, INTEGER, NAME, PASSAGE, REAL, TEXT, Column, Table, struct_of

_ID = Column(TEXT, kind="name", help="The id that the input gave the text.")
_PLACE = {"file": TEXT, "document": NAME, "line": Column(INTEGER, kind="name")}
_GROUP = Column(TEXT, "Source", "name", "The document's value of the field that --by names, or else its file.")
_VALUE = {
    "number": Column(INTEGER, "No.", "name", "The same in every table of the result for one value."),
    "kind": CATEGORY,
    "value": Column(TEXT, kind="name", help="Its shape, or with --reveal the value as it was written."),
    "listed_row": Column(INTEGER, kind="name", help="Its row in the file of --values, from 1."),
    "count": Column(INTEGER, "Copies", help="How often the corpus holds it, in any spelling."),
    "documents": Column(INTEGER, help="How many documents hold it."),
}
_SOURCES = {
    "sources": Column(pa.list_(struct_of(_PLACE)), help="The first documents that hold it."),
    "group": _GROUP._replace(help="The first source's value of the field that --by names, or else its file."),
}
_IDS = Column(pa.list_(INT32), help="The model's tokens. Null without --reveal.")

FOUND = Table(
    "found",
    {
        "model": CATEGORY,
        "passage": PASSAGE,
        "id": _ID,
        **_VALUE,
        "from_prompt": Column(FLAG, help="Whether the prompt supplied it. Then it counts in no total."),
        "leaked": Column(FLAG, help="Whether the corpus holds it, and the prompt does not."),
        "in_reasoning": Column(FLAG, help="Whether it is only in the model's reasoning."),
        "before": Column(TEXT, help="The text before it."),
        "after": Column(TEXT, help="The text after it."),
        **_SOURCES,
    },
    "Values in texts",
    "A row per text and distinct value in it.",
    listed="model id number kind value count documents leaked from_prompt before",
    key=["passage", "number"],
    order="-count",
)
SAMPLES = Table(
    "samples",
    {
        "model": CATEGORY,
        **_VALUE,
        **_PLACE,
        "offset": Column(INTEGER, kind="name", help="The bytes of the document before it."),
        "group": _GROUP,
        "prefix": Column(TEXT, help="What the model was given. Without --reveal, only the end of that."),
        "suffix": Column(TEXT, help="What it had to write: all tokens of the value. Null without --reveal."),
        "prefix_ids": _IDS,
        "suffix_ids": _IDS,
        "weight": Column(REAL, help="How many of the corpus's distinct values it stands for."),
        "extracted": Column(FLAG, help="Whether greedy decoding from the prefix gives the value."),
        "logprob": Column(REAL, "Log-probability", help="Of the whole value, to one decimal. 0 is certainty."),
        "control_extracted": FLAG,
        "control_logprob": REAL,
    },
    "Tested values",
    "A row per model and value that it was asked to complete.",
    listed="model number kind value count document prefix extracted logprob",
    key=["number"],
    order="-logprob",
)
VALUES = Table(
    "values",
    {**_VALUE, **_SOURCES},
    about="A row per distinct value that was listed, found in a text or drawn from the corpus.",
    listed="number kind value listed_row count documents group",
    key=["number"],
    order="-count",
)
CHECKED_TEXTS = Table(
    "texts",
    {
        "model": CATEGORY,
        "passage": PASSAGE,
        "id": _ID,
        "prompt_check": Column(INTEGER, kind="name", help="Tells `compare` whether two texts answer one prompt."),
        "values": Column(INTEGER, help="The distinct values in it that its prompt did not supply."),
        "leaked": Column(INTEGER, help="Those of them that the corpus holds."),
    },
    about="A row per text. The texts themselves are not stored.",
    listed="model passage id values leaked",
    key=["passage"],
    order="-leaked",
    parts=["found"],
)
