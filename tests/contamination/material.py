"""Items and helpers that several of these tests use."""

import csv
import io
import json

from ravenry import find_contamination
from ravenry.contamination.config import ContaminationOptions
from ravenry.contamination.reading.benchmark import read_benchmarks
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session

BAKER = (
    "A baker in Orwick lights her oven at four and bakes 60 loaves before dawn. She sells half of them to the inn, "
    "and 12 more to passing carters. How many loaves are left on her shelf when the church bell rings at noon?"
)
FERRY = (
    "The ferry across the Wend carries 18 sheep on each crossing and makes 7 crossings on a calm day. A drover "
    "arrives with 200 sheep and two tired dogs. How many sheep must wait on the bank until tomorrow?"
)
ORCHARD = (
    "Nine rows of pear trees stand behind the old mill, with 14 trees in every row. A late frost kills 11 of them "
    "and a storm fells 5 others. How many trees will still bear fruit in the coming autumn?"
)
PROSE = "Rain had fallen all week and nobody in the valley remembered such a spring."


def page(text):
    return f"{PROSE}\n\n{text}\n\n{PROSE}"


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def delimited(records, separator=","):
    writer = csv.DictWriter(text := io.StringIO(), list(records[0]), delimiter=separator)
    writer.writeheader()
    writer.writerows(records)
    return text.getvalue()


def read(path, **settings):
    """The one file of a benchmark."""
    options = ContaminationOptions(**settings)
    (benchmark,) = read_benchmarks(Session(), {"b": str(path)}, options, Run("contamination", options))
    (file,) = benchmark.files
    return file


def graded(spark, documents, items, **settings):
    """The rows of the items, for a corpus of these texts."""
    result = find_contamination(spark, [{"text": text} for text in documents], items, **settings)
    return result.to_pandas("items")
