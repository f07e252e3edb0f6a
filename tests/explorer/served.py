"""A `ravenry serve` of the tests' own, and the material that it shows."""

import http.client
import json
import random
import subprocess
import sys
from contextlib import closing, contextmanager
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

import pyarrow as pa

from ravenry.runtime.config import Settings
from ravenry.runtime.record import Run
from ravenry.runtime.results import ResultFolder, summary_json
from ravenry.runtime.session import Session
from tests.search.rewordings import BAKER

MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>"


def prose(seed, words):
    rng = random.Random(seed)
    return " ".join("".join(rng.choices("bdfgklmnprstv", k=2)) + rng.choice("aeiou") + "x" for _ in range(words))


EXACT = f"{prose(1, 12)} {MARKUP} {prose(2, 12)}"
ORIGINAL = f"{prose(3, 20)} original {prose(4, 20)}"
EDITED = ORIGINAL.replace("original", "altered")
NOTICE, DEEP = prose(5, 25), prose(6, 25)
DOCUMENTS = {
    "<b>bold</b>": f"🦉🦉 {prose(7, 30)} {EXACT} {prose(8, 30)}",
    "baker": BAKER,
    "edited": f"{prose(9, 30)} {ORIGINAL}",
    **{f"notice-{number:02}": f"{prose(100 + number, 9)}, {NOTICE}." for number in range(45)},
}
BOOK = f"“{prose(10, 9000)}\n{DEEP}\n{prose(11, 3000)}!”\n"
PASTED = f"🦉 {prose(12, 9)} {EXACT} {prose(13, 40)} {EDITED} {prose(14, 9)}"
ANSWERS = {
    "parrot": [PASTED, f"=1+1 {DEEP}", prose(15, 30)],
    "poet": [prose(16, 30), prose(17, 30), f"{NOTICE} {prose(18, 5)}"],
}


def write_result(out, job, summary=None, **tables):
    with ResultFolder(Session(), str(out), job).writing(Run(job, Settings())) as draft:
        for name, rows in tables.items():
            draft.write_table(name, rows if isinstance(rows, pa.Table) else pa.Table.from_pylist(rows))
        draft.write_text("summary.json", summary_json(summary or {}))
    return out


class Reply(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def json(self):
        assert self.status == 200, self.body
        return json.loads(self.body)

    def refused(self, status, *phrases):
        assert self.status == status, self.body
        assert all(phrase in json.loads(self.body)["error"] for phrase in phrases), self.body


class Served(NamedTuple):
    process: subprocess.Popen
    url: str

    @property
    def port(self):
        return urlsplit(self.url).port

    @property
    def token(self):
        return urlsplit(self.url).query.removeprefix("token=")

    def request(self, path, headers=None, body=None):
        headers = {"Authorization": f"Bearer {self.token}"} | (headers or {})
        with closing(http.client.HTTPConnection("127.0.0.1", self.port)) as connection:
            connection.request("GET" if body is None else "POST", path, body, headers)
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())

    def get(self, route, **parameters):
        return self.request(f"/api/{route}?{urlencode(parameters)}")

    def trace(self, **asked):
        return self.request("/api/trace", {"Content-Type": "application/json"}, json.dumps(asked))


@contextmanager
def serving(*arguments, program=(sys.executable, "-m", "ravenry"), **options):
    command = [*map(str, program), "serve", "--port", "0", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            announced = process.stdout.readline()
            assert announced.startswith("The explorer is at "), announced
            yield Served(process, announced.split()[-1])
        finally:
            process.terminate()
            process.communicate()
