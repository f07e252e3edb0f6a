"""Replies in JSON.

A failure is `{"error": MESSAGE}`. Its status is 400 for a bad request, 401 for a missing token, 403 for another site,
404 for an unknown result, table or item, 409 for a result that has been run again, and 413 for a body of over 1 MiB.
"""

from __future__ import annotations

from typing import Any

import orjson
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from ravenry.explorer.results.folder import NotFound
from ravenry.runtime.errors import InputError, first_line


def reply(content: Any, status: int = 200) -> Response:
    """NaN becomes null, and what JSON has no type for becomes text."""
    return Response(orjson.dumps(content, default=str), status, media_type="application/json")


def refusal(status: int, message: str) -> Response:
    return reply({"error": message.encode(errors="backslashreplace").decode()}, status)


def _bad_input(request: Request, error: InputError) -> Response:
    return refusal(404 if isinstance(error, NotFound) else 400, str(error))


def _bad_request(request: Request, error: RequestValidationError) -> Response:
    problem = error.errors()[0]
    name = problem["loc"][-1]
    if name == "body" or problem["type"] == "json_invalid":
        return refusal(400, "The body must be a JSON object, sent with Content-Type: application/json.")
    return refusal(400, f"{name}: {problem['msg']}.")


def _refused(request: Request, error: HTTPException) -> Response:
    return refusal(error.status_code, f"{error.detail}.")


def _failed(request: Request, error: Exception) -> Response:
    return refusal(500, f"The explorer failed: {first_line(error)}. Its terminal has the details.")


ERROR_HANDLERS: dict[Any, Any] = {
    InputError: _bad_input,
    RequestValidationError: _bad_request,
    HTTPException: _refused,
    Exception: _failed,
}
