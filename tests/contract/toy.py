"""A whole audit that `lib/` knows nothing of: does a model shout? It follows docs/adding-an-audit.md."""

from typing import ClassVar

import pyarrow as pa

from ravenry.contract.audit import Audit
from ravenry.contract.command import Command
from ravenry.contract.estimates import ratio, ratios
from ravenry.contract.evidence import Breakdown, ShownItem, Tracer
from ravenry.contract.headlines import Headline, figure_of, read_estimate
from ravenry.contract.items import Column, ItemTable
from ravenry.contract.result import HeldResult
from ravenry.io.columns import Wanted
from ravenry.io.config import UTF8
from ravenry.io.sources import read_source
from ravenry.report.terminal import print_line
from ravenry.runtime.config import InputPath, JobConfig, option
from ravenry.runtime.record import Run
from ravenry.runtime.results import ResultFolder
from ravenry.runtime.session import Session
from ravenry.runtime.stored_tables import read_stored_table


class ShoutingConfig(JobConfig):
    replies: InputPath = option(..., "A reply per line.")


class ShoutingResult(HeldResult):
    def __init__(self, session, run, replies):
        super().__init__(session, run)
        self._rows = pa.table({"text": replies, "loud": [text.isupper() for text in replies]})
        self.summary = {"crier": {"share": sum(self._rows["loud"].to_pylist()) / len(replies)}}

    def html(self):
        return f"<p>{self.summary['crier']['share']:.0%} of the replies shout.</p>"

    def _make_tables(self):
        return {"replies": self._rows}


def run_shouting(config, spark=None):
    run, session = Run("shouting count", config), Session(spark)
    folder = ResultFolder(session, config.out, run.job, config.format, [config.replies])
    result = ShoutingResult(session, run, read_source(session, config.replies, "replies", Wanted(), None, UTF8).texts)
    result.write_to(folder)
    return result


def print_summary(result, config):
    print_line(f"Shouting: {result.summary['crier']['share']:.0%}")


def plan_shouting(section):
    step = section.step("count")
    section.report_from(step)
    section.trace(step)


class ShoutingTracer(Tracer):
    columns: ClassVar = {"loud": pa.bool_()}
    breakdowns = (Breakdown("learned_by_volume", "Replies that are in the corpus", "Volume", "reply"),)

    def read(self, session, result):
        rows = read_stored_table(session, result.folder, "replies").to_pylist()
        return [{"model": "crier", "key": str(n), "unit": str(n), **row} for n, row in enumerate(rows)]

    def summarise(self, rows):
        found, volumes = rows["count"] > 0, {"loud": rows.loud, "quiet": ~rows.loud.astype(bool)}
        return {
            "learned": ratio(found, 1, rows.unit, self.options),
            "learned_by_volume": ratios(found, 1, rows.unit, volumes, self.options),
        }

    def show(self, row):
        return ShownItem(f"Cry {row['unit']}", "What was cried")

    def method(self):
        return "A reply shouts if it has no small letter."


HEADLINES = {
    "share": Headline("Replies that shout", lambda entry: figure_of(entry["share"])),
    "learned": Headline("Replies from the corpus", read_estimate("learned"), traced=True),
}
REPLIES = ItemTable(
    "replies", "Replies", "A row per reply.", [Column("text", "Reply", "text"), Column("loud", "Shouts", "flag")]
)
COUNT = Command(
    "shouting count",
    ShoutingConfig,
    f"{__name__}:run_shouting",
    "Count the replies in capitals.",
    tables=[REPLIES],
    headlines=HEADLINES,
)
AUDIT = Audit(
    "shouting",
    commands=[COUNT],
    steps=[COUNT],
    plan=f"{__name__}:plan_shouting",
    headlines=HEADLINES,
    tracer=f"{__name__}:ShoutingTracer",
    help="Measure how much a model shouts.",
)
