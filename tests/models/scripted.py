"""An OpenAI-compatible server on loopback, which replies as a test tells it to."""

import json
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Reply(NamedTuple):
    body: object
    status: int = 200
    headers: tuple = ()
    delay: float = 0


def says(content, finish_reason="stop", delay=0, **message):
    choice = {"message": {"content": content, **message}, "text": content, "finish_reason": finish_reason}
    return Reply({"choices": [choice], "usage": {"completion_tokens": 3}}, delay=delay)


def fails(status, message="trouble", code=None, headers=()):
    return Reply({"error": {"message": message, "code": code}}, status, headers)


class Call(NamedTuple):
    path: str
    prompt: str
    body: dict
    authorization: str
    time: float
    headers: dict


class Server(ThreadingHTTPServer):
    """`script` holds each prompt's next replies. When they run out, `default` gives the reply."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.script, self.calls, self.models, self.properties = {}, [], [], {}
        self.default = lambda call: says(f"re {call.prompt}")
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    @property
    def prompts(self):
        return [call.prompt for call in self.calls]

    def close(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._send(Reply(self.server.properties if self.path.startswith("/props") else {"data": self.server.models}))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        prompt = body["messages"][-1]["content"] if "messages" in body else body["prompt"]
        call = Call(self.path, prompt, body, self.headers["Authorization"], time.monotonic(), dict(self.headers))
        self.server.calls.append(call)
        waiting = self.server.script.get(prompt) if isinstance(prompt, str) else None
        reply = waiting.pop(0) if waiting else self.server.default(call)
        self._send(reply)

    def _send(self, reply):
        time.sleep(reply.delay)
        data = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        with suppress(ConnectionError):  # the client may have given up
            self.send_response(reply.status)
            for name, value in (("Content-Type", "application/json"), ("Content-Length", len(data)), *reply.headers):
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *arguments):
        pass
