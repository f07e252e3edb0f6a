"""Settings of `ravenry serve`."""

from __future__ import annotations

from pydantic import model_validator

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
