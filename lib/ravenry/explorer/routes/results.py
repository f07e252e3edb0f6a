"""Routes that read result folders.

A `result` is named after its folder, with `-2` added if that name is taken. A step of a joint audit is
`NAME/steps/STEP`. A result that a command replaces is read again. A request that gives the `run` which it expects is
then refused with status 409.
"""

from pathlib import Path
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, HTTPException, Query, Request
from starlette.responses import FileResponse, Response, StreamingResponse

from ravenry.explorer.results.catalog import Catalog
from ravenry.explorer.results.folder import NotFound
from ravenry.explorer.results.item import describe_item
from ravenry.explorer.results.keys import find_key
from ravenry.explorer.results.listing import csv_of, page_of, review_of
from ravenry.explorer.results.overview import describe_result, describe_results
from ravenry.explorer.results.selection import Selection
from ravenry.explorer.results.table import Table
from ravenry.explorer.routes.replies import reply
from ravenry.indexing.reader import Index
from ravenry.runtime.errors import InputError

_REPORT_POLICY = (
    "sandbox allow-scripts allow-downloads; default-src 'none'; script-src 'unsafe-inline'; "
    "style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"
)
"""A result may come from someone else, so its files count as another site's, which cannot ask the explorer anything."""
RowNumber = Annotated[int, Query(ge=0, lt=1 << 48)]


def result_routes(catalog: Catalog, index: Index | None) -> APIRouter:
    router = APIRouter()

    def selected(request: Request, result: str, table: str, run: str | None) -> tuple[Table, Selection]:
        opened = catalog.table(result, table)
        if run not in (None, catalog.folder(result).run):
            raise HTTPException(409, f"{result} has been run again since this page was loaded")
        return opened, Selection.of_request(request.query_params.multi_items(), opened.order)

    @router.get("/api/results")
    def list_results() -> Response:
        """Gives the `results`, each as `/api/result` does. One that cannot be read has a `name` and an `error`."""
        return reply({"results": list(describe_results(catalog))})

    @router.get("/api/result")
    def one_result(result: str) -> Response:
        """Gives a result's `command`, `started`, `run`, `findings`, `warnings`, `problems`, `tables` and `steps`.

        Its `figures` have `values` in the order of its `models`, and `report` is the address of its report.
        """
        return reply(describe_result(catalog.folder(result)))

    @router.get("/api/rows")
    def rows(
        request: Request,
        result: str,
        table: str,
        run: str | None = None,
        skip: RowNumber = 0,
        limit: Annotated[int, Query(ge=1, le=500)] = 50,
    ) -> Response:
        """Takes a selection, and gives the `total` selected, the table's `size`, the `sort` used, `columns` and `rows`.

        Each row has its `key`, its `row` number, and its `cells`, which are formatted and shortened.
        """
        return reply(page_of(*selected(request, result, table, run), skip, limit))

    @router.get("/api/rows.csv")
    def export(request: Request, result: str, table: str, run: str | None = None) -> Response:
        """Takes a selection, and gives all its rows with every stored column in full.

        The file is UTF-8 with a byte order mark. Lists and structs are JSON, and text that a spreadsheet would run gets
        an apostrophe before it.
        """
        lines = csv_of(*selected(request, result, table, run))
        name = quote(f"{result}-{table}.csv".replace("/", "-"))
        headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{name}"}
        return StreamingResponse(lines, media_type="text/csv", headers=headers)

    @router.get("/api/item")
    def item(
        request: Request,
        result: str,
        table: str,
        run: str | None = None,
        key: str | None = None,
        row: Annotated[int | None, Query(ge=0, lt=1 << 48)] = None,
    ) -> Response:
        """Gives the item that has this `key`, or this `row` number, or else is the first of a selection.

        It has the stored `values`, up to 12 rows of the same item `side_by_side`, its `parts` in other tables, the
        `owner` that it is a part of, and up to 40 `sources`. `has_changed` is whether its values differ from the key's.
        """
        opened, selection = selected(request, result, table, run)
        has_changed = False
        if key is not None:
            row, has_changed = find_key(opened, key)
        elif row is None:
            row = _first_row(opened, selection)
        return reply(describe_item(catalog, index, result, table, row) | {"has_changed": has_changed})

    @router.get("/api/review")
    def review(request: Request, result: str, table: str, run: str | None = None) -> Response:
        """Takes a selection, and gives the `names` that a reviewer decides, and the `verdicts` that the run read."""
        return reply(review_of(*selected(request, result, table, run)))

    @router.get("/files/{path:path}")
    def report_file(path: str) -> Response:
        """Gives a result's report, or a chart or data file beside it. The path starts with the result's name."""
        file: Path = catalog.report_file(path)
        return FileResponse(file, headers={"Content-Security-Policy": _REPORT_POLICY})

    return router


def _first_row(table: Table, selection: Selection) -> int:
    if not selection.filters and not selection.search:
        raise InputError("Name the item by its key, its row or a selection.")
    numbers = table.select(selection, 0, 1).numbers
    if not numbers:
        raise NotFound("The result has no such item. It may have been run again since the link was made.")
    return numbers[0]
