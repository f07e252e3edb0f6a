"""What every request passes before it is answered, and the headers that every reply carries.

- `Host` must be `localhost`, a loopback address, `--host` or an `--allow-host`. Off loopback, the machine's name and
  any IP address pass too.
- Another site's `Origin` is refused, and so is any request to `/api/` that a browser marks as coming from another site.
- The token comes as `Authorization: Bearer TOKEN`, or in the cookie that the printed address sets.
- Results are read only inside the folders that you named, even through links. Documents come from the index alone.
- No text of a corpus or a model is read as markup or SQL. A result's report opens in a sandbox, from which it cannot
  ask the explorer anything.
"""

from __future__ import annotations

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ravenry.explorer.access import Access
from ravenry.explorer.routes.replies import refusal

_HEADERS = {
    # With trusted types, the browser itself refuses to read any string as markup.
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Guard:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self.app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        request = Request(scope)
        answer = self._refuse_other_sites(request) or self._ask_for_token(request) or self.app
        await answer(scope, receive, send_with_headers)

    def _refuse_other_sites(self, request: Request) -> Response | None:
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        if not self._access.knows_host(host):
            return refusal(403, "The explorer does not answer to this name. If it is yours, add --allow-host NAME.")
        own_origins = [f"{scheme}://{host.lower()}" for scheme in ("http", "https")]
        has_other_origin = origin is not None and origin.lower() not in own_origins
        # A browser sends no Origin when a page embeds or links to an address. It may lead to the page, not to data.
        comes_from_elsewhere = request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
        if has_other_origin or (comes_from_elsewhere and request.scope["path"].startswith("/api/")):
            return refusal(403, "The explorer does not answer other sites.")
        return None

    def _ask_for_token(self, request: Request) -> Response | None:
        cookie = f"ravenry-token-{request.scope['server'][1]}"  # browsers share a host's cookies among its ports
        if request.scope["path"] == "/" and self._access.accepts(request.query_params.get("token", "")):
            welcome = RedirectResponse("./", 303)  # which takes the token out of the address bar
            welcome.set_cookie(cookie, self._access.token, httponly=True, samesite="lax")
            return welcome
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        if self._access.accepts(bearer) or self._access.accepts(request.cookies.get(cookie, "")):
            return None
        refused = refusal(401, "The explorer needs its token. Open the address that ravenry serve printed.")
        refused.headers["WWW-Authenticate"] = "Bearer"
        return refused
