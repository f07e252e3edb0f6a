"""Routes that ask the index.

Offsets count Unicode code points. After you change the index, start the explorer again.
"""

from typing import Annotated

from fastapi import APIRouter, Query, Request
from pydantic import BaseModel, ConfigDict, Field
from starlette.responses import Response

from ravenry.explorer.routes.replies import reply
from ravenry.explorer.routes.turns import Turns
from ravenry.indexing.reader import Index
from ravenry.runtime.errors import InputError

LONGEST_TEXT = 100_000
"""In characters."""
MOST_SKIPPED = 100_000
"""Each occurrence before a page has to be put in order too."""
Phrase = Annotated[str, Query(max_length=10_000)]
Position = Annotated[int | None, Query(ge=0, lt=1 << 48)]


class TraceRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    text: str = Field(max_length=LONGEST_TEXT)
    prompt: str = Field("", max_length=LONGEST_TEXT)
    min_words: int = Field(20, ge=5, le=LONGEST_TEXT)
    min_identity: float = Field(0.5, ge=0, le=1)
    max_sources: int = Field(10, ge=1, le=100)
    reworded: bool = True


def corpus_routes(opened: Index | None) -> APIRouter:
    router, turns = APIRouter(prefix="/api"), Turns()

    def index() -> Index:
        if opened is None:
            raise InputError("No index is open. Start the explorer again with --index DIR.")
        return opened

    @router.post("/trace")
    async def trace(asked: TraceRequest, request: Request) -> Response:
        """Takes JSON with `text`, and optionally `prompt`, `min_words`, `min_identity`, `max_sources` and `reworded`.

        It gives the `alignments` as rows of that table of `ravenry trace`, the text's `words`, `copied_words` and
        `reworded_words`, and how many `documents` hold a copy.
        """
        return await turns.take(request, lambda: reply(index().trace_with_totals(**asked.model_dump())))

    @router.get("/count")
    def count(q: Phrase) -> Response:
        """Gives a phrase's `query`, `count` and `documents`; and if it does not occur, the `longest_part` that does."""
        return reply(index().count(q))

    @router.get("/find")
    def find(
        q: Phrase,
        skip: Annotated[int, Query(ge=0, le=MOST_SKIPPED)] = 0,
        limit: Annotated[int, Query(ge=1, le=200)] = 20,
        window: Annotated[int, Query(ge=0, le=200)] = 20,
    ) -> Response:
        """Gives a phrase's `occurrences` in the order of the corpus, each with `window` tokens on both sides."""
        return reply({"occurrences": index().find(q, limit, skip, window)})

    @router.get("/document")
    def read_document(
        document: str,
        file: str | None = None,
        line: Position = None,
        start: Position = None,
        end: Position = None,
        token_offset: Position = None,
        length: Position = None,
        skip: Position = None,
        limit: Annotated[int, Query(ge=1, le=20_000)] = 2000,
    ) -> Response:
        """Gives `limit` tokens of a document: those after the first `skip`, or by default those around a match.

        `file` and `line` choose among documents of one id. The match is `start` and `end` in characters, or
        `token_offset` and `length`. The reply has the text `before`, in (`match`) and `after` it, the `start` of that
        `match`, the `skip` used, and the document's `tokens`.
        """
        match = {"start": start, "end": end, "token_offset": token_offset, "length": length}
        return reply(index().read({"document": document, "file": file, "line": line} | match, skip, limit))

    return router
