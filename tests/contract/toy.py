"""A whole audit that `lib/` knows nothing of: does a model shout? It follows docs/development.md."""

from typing import ClassVar

import pyarrow as pa

from ravenry.contract.command import Audit, Command
from ravenry.contract.estimates import ratio, ratios
from ravenry.contract.evidence import Breakdown, ShownItem, Tracer
from ravenry.contract.headlines import Estimate, Headline, read_estimate
from ravenry.contract.result import Output
from ravenry.contract.tables import FLAG, TEXT, Column, Table
from ravenry.io.columns import Wanted
from ravenry.io.config import UTF8
from ravenry.io.sources import read_source
from ravenry.report.terminal import print_line
from ravenry.runtime.config import InputPath, JobConfig, option


class ShoutingConfig(JobConfig):
    replies: InputPath = option(..., "A reply per line.")


REPLIES = Table("replies", {"text": Column(TEXT, "Reply"), "loud": Column(FLAG, "Shouts")}, about="A row per reply.")


def count_shouts(job, config):
    replies = read_source(job.session, config.replies, "replies", Wanted(), None, UTF8).texts
    rows = [{"text": text, "loud": text.isupper()} for text in replies]
    share = sum(row["loud"] for row in rows) / len(rows)
    line = f"Shouting: {share:.0%}"
    return Output({"crier": {"share": share}}, {REPLIES: rows}, lambda: f"<p>{line}</p>", lambda: print_line(line))


def plan_shouting(section):
    step = section.step("count")
    section.report_from(step)
    section.trace(step)


class ShoutingTracer(Tracer):
    columns: ClassVar = {"loud": pa.bool_()}
    breakdowns = (Breakdown("learned_by_volume", "Replies that are in the corpus", "Volume", "reply"),)

    def read(self, session, result):
        rows = REPLIES.stored(session, result.folder).arrow().to_pylist()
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
    "share": Headline("Replies that shout", lambda entry: Estimate(entry["share"])),
    "learned": Headline("Replies from the corpus", read_estimate("learned"), traced=True),
}
COUNT = Command(
    "shouting count",
    ShoutingConfig,
    f"{__name__}:count_shouts",
    "Count the replies in capitals.",
    tables=f"{__name__}:REPLIES",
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
