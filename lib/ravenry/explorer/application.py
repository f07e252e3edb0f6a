"""The web application: its routes, its page, and the guards around them."""

from __future__ import annotations

import mimetypes
from pathlib import Path

from fastapi import FastAPI
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.responses import Response
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from ravenry.corpus.config import FOLDING_TOKENIZERS
from ravenry.explorer.access import Access
from ravenry.explorer.guard import Guard
from ravenry.explorer.results.catalog import Catalog
from ravenry.explorer.routes.corpus import LONGEST_TEXT, MOST_SKIPPED, corpus_routes
from ravenry.explorer.routes.replies import ERROR_HANDLERS, reply
from ravenry.explorer.routes.results import result_routes
from ravenry.indexing.reader import Index
from ravenry.version import __version__

LARGEST_REQUEST = 1 << 20
_PAGE = Path(__file__).parent / "page"


def build_application(access: Access, index: Index | None, catalog: Catalog, example: str | None = None) -> ASGIApp:
    application = FastAPI(openapi_url=None, exception_handlers=ERROR_HANDLERS)  # its own docs load scripts from a CDN

    @application.get("/api/about")
    def about() -> Response:
        """Gives the `version`, the `example`, the `limits`, and the `index`'s `tokens`, `documents` and `tokenizer`."""
        size = index and {
            "tokens": index.tokens,
            "documents": index.documents,
            "tokenizer": index.tokenizer,
            "folds": index.tokenizer in FOLDING_TOKENIZERS,
        }
        limits = {"text": LONGEST_TEXT, "skip": MOST_SKIPPED}
        return reply({"version": __version__, "index": size, "example": example, "limits": limits})

    application.include_router(corpus_routes(index))
    application.include_router(result_routes(catalog, index))
    mimetypes.add_type("text/javascript", ".js")  # Windows may have it as plain text, which no browser runs
    application.mount("/", StaticFiles(directory=_PAGE, html=True))
    return Guard(RequestBodyLimitMiddleware(application, LARGEST_REQUEST), access)
