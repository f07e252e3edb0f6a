"""As much of the Hugging Face hub as its client asks for, on loopback."""

import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

NAME = "someone/prose"


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.commits, self.branches = {}, {}
        self.refusals = 0
        """How many of the next requests are over the allowance."""
        self.endpoint = f"http://127.0.0.1:{self.server_port}"

    def commit(self, files):
        """Move `main` to a new commit with these files, and return its hash."""
        sha = self.branches["main"] = f"{len(self.commits) + 1:040x}"
        self.commits[sha] = files
        return sha


@contextmanager
def serving():
    with Hub() as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        yield hub
        hub.shutdown()


def _entries(files):
    folders = {path[: slash.start()] for path in files for slash in re.finditer("/", path)}
    listed = [{"type": "directory", "path": path, "oid": "0"} for path in sorted(folders)]
    return listed + [{"type": "file", "path": path, "size": len(data), "oid": "0"} for path, data in files.items()]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.server.refusals:
            self.server.refusals -= 1
            return self._send(429, {}, RateLimit='"api";r=0;t=200')
        url = urlsplit(self.path)
        route = re.fullmatch(rf"(?:/api)?/datasets/{NAME}(?:/([\w-]+)/([^/]+)/?(.*))?", url.path)
        if route is None:
            return self._send(404, {}, **{"X-Error-Code": "RepoNotFound"})
        verb, revision, path = route[1], unquote(route[2] or "main"), unquote(route[3] or "")
        sha = self.server.branches.get(revision, revision)
        if (files := self.server.commits.get(sha)) is None:
            return self._send(404, {}, **{"X-Error-Code": "RevisionNotFound"})
        if verb == "resolve":
            first, last = map(int, re.findall(r"\d+", self.headers["Range"]))
            return self._send(206, files[path][first : last + 1])
        if verb == "tree":
            below = [entry for entry in _entries(files) if entry["path"].startswith(f"{path}/".lstrip("/"))]
            if not below:
                return self._send(404, {}, **{"X-Error-Code": "EntryNotFound"})
            deep = parse_qs(url.query).get("recursive", [""])[0].lower() == "true"
            return self._send(200, [entry for entry in below if deep or entry["path"].rpartition("/")[0] == path])
        if verb == "paths-info":
            asked = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())["paths"]
            return self._send(200, [entry for entry in _entries(files) if entry["path"] in asked])
        return self._send(200, {"id": NAME, "sha": sha})

    do_POST = do_GET

    def _send(self, status, body, **headers):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(data), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments):
        pass
