"""A local web page for tracing texts, searching a corpus and reading results. It needs no Spark, and names no audit."""

from ravenry.contract.command import START_SECTION, Command
from ravenry.explorer.config import ServeConfig

COMMAND = Command(
    "serve",
    ServeConfig,
    "ravenry.explorer.job:run_serve",
    "Explore an index and results in your browser.",
    START_SECTION,
    positional="results",
)
