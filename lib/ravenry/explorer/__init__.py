"""A local web page for tracing texts, searching a corpus and reading results. It needs no Spark, and names no audit."""

from __future__ import annotations

from pydantic import model_validator

from ravenry.contract.command import START_SECTION, Command
from ravenry.runtime.config import InputPath, InputPaths, Repeated, Settings, option


class ServeConfig(Settings):
    """The whole `ravenry serve` command."""

    results: InputPaths = option([], "Folders that were a command's --out.", metavar="RESULT")
    index: InputPath | None = option(None, "An index of the corpus, to trace and search in.", metavar="DIR")
    example: InputPath | None = option(None, "A UTF-8 text that the page offers to trace.", metavar="FILE")
    port: int = option(8765, "The port to listen on. With 0, any free one.", ge=0, le=65535)
    host: str = option("127.0.0.1", "The address to listen on.", min_length=1, metavar="ADDRESS")
    allow_host: Repeated = option([], "Another name by which browsers reach the server. May repeat.", metavar="NAME")

    @model_validator(mode="after")
    def _has_something_to_show(self) -> ServeConfig:
        if not self.index and not self.results:
            raise ValueError("Give --index DIR to trace and search, result folders to read, or both.")
        return self


COMMAND = Command(
    "serve",
    ServeConfig,
    "ravenry.explorer.job:serve",
    "Explore an index and results in your browser.",
    START_SECTION,
    example="ravenry serve --index out/index out/trace",
    common={"Input": "index results", "Server": "port host"},
    positional="results",
)
