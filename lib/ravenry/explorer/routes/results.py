"""Routes that read result folders."""

from pathlib import Path
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Query, Request
from starlette.responses import FileResponse, Response, StreamingResponse

from ravenry.explorer.results.catalog import Catalog
from ravenry.explorer.results.item import describe_item
from ravenry.explorer.results.listing import csv_of, page_of
from ravenry.explorer.results.overview import describe_result
from ravenry.explorer.results.selection import Selection
from ravenry.explorer.routes.replies import reply
from ravenry.indexing.reader import Index

_REPORT_POLICY = (
    "sandbox allow-scripts allow-downloads; default-src 'none'; script-src 'unsafe-inline'; "
    "style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"
)
"""A result may come from someone else, so its files count as another site's, which cannot ask the explorer anything."""
RowNumber = Annotated[int, Query(ge=0, lt=1 << 48)]


def result_routes(catalog: Catalog, index: Index | None) -> APIRouter:
    router = APIRouter()

    @router.get("/api/results")
    def list_results() -> Response:
        return reply({"results": [describe_result(folder) for folder in catalog.given()]})

    @router.get("/api/result")
    def one_result(result: str) -> Response:
        return reply(describe_result(catalog.folder(result)))

    @router.get("/api/rows")
    def rows(
        request: Request, result: str, table: str, skip: RowNumber = 0, limit: Annotated[int, Query(ge=1, le=500)] = 50
    ) -> Response:
        opened = catalog.table(result, table)
        return reply(page_of(opened, Selection.of_request(request.query_params, opened.order), skip, limit))

    @router.get("/api/rows.csv")
    def export(request: Request, result: str, table: str) -> Response:
        opened = catalog.table(result, table)
        lines = csv_of(opened, Selection.of_request(request.query_params, opened.order))
        name = quote(f"{result}-{table}.csv".replace("/", "-"))
        headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{name}"}
        return StreamingResponse(lines, media_type="text/csv", headers=headers)

    @router.get("/api/item")
    def item(result: str, table: str, row: RowNumber) -> Response:
        return reply(describe_item(catalog, index, result, table, row))

    @router.get("/files/{path:path}")
    def report_file(path: str) -> Response:
        file: Path = catalog.report_file(path)
        return FileResponse(file, headers={"Content-Security-Policy": _REPORT_POLICY})

    return router
