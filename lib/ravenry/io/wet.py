"""Common Crawl's WET files: WARC records that each hold the text of a page."""

from collections.abc import Iterable, Iterator

from ravenry.io.blocks import BadInput, Faults, Record, invalid_utf8, report_utf8
from ravenry.io.plain_text import Numbered
from ravenry.io.streams import Damaged

_Lines = Iterator[tuple[int, bytes]]
_CRAWLED = (b"response", b"request", b"resource", b"metadata")


def wet_records(pieces: Numbered, faults: Faults) -> Iterator[Record]:
    """A record per page, with the page's address as its id."""
    row = -1
    for number, headers, body in warc_records(line for own, _, _ in pieces for line in own.splitlines(keepends=True)):
        kind = headers.get(b"warc-type")
        if kind in _CRAWLED:
            raise BadInput("it is a crawl of raw pages, not their text", number, "Give the crawl's WET files.")
        if kind == b"conversion":
            row += 1
            if error := invalid_utf8(body):
                report_utf8(faults, error, number)
            else:
                address = headers.get(b"warc-target-uri", b"").decode(errors="replace")
                yield Record(body.decode(), address or None, row, number)


def warc_records(lines: Iterable[bytes]) -> Iterator[tuple[int, dict[bytes, bytes], bytes]]:
    """The first line, the headers and the body of each record."""
    numbered = enumerate(lines)
    for number, first in numbered:
        if first.isspace():
            continue
        if not first.startswith(b"WARC/"):
            raise BadInput("a WARC record should start here", number, "Restore the file.")
        headers = _headers(numbered)
        yield number, headers, _body(numbered, headers.get(b"content-length", b""))


def _headers(lines: _Lines) -> dict[bytes, bytes]:
    headers = {}
    for _, line in lines:
        if line.isspace():
            break
        name, _colon, value = line.partition(b":")
        headers[name.lower()] = value.strip()
    return headers


def _body(lines: _Lines, length: bytes) -> bytes:
    if not length.isdigit():
        raise Damaged("a WARC record has no Content-Length")
    body, size = bytearray(), int(length)
    while len(body) < size:
        if (numbered := next(lines, None)) is None:
            raise Damaged("the last WARC record is cut short")
        body += numbered[1]
    if body[size:].strip():
        raise Damaged("a WARC record is not as long as its Content-Length says")
    return bytes(body[:size])
