"""Crawls: WARC files of raw pages, and Common Crawl's WET files of their text.

Each page is a document, with its address as its id. HTML, plain text and PDF are read, and other files are counted.
Error pages and redirects are passed over.
"""

from __future__ import annotations

import io
from collections.abc import Iterable, Iterator
from contextlib import redirect_stderr, suppress
from email.message import Message
from typing import Any, NamedTuple

from ravenry.io.blocks import MAX_RECORD_BYTES, TOO_LARGE, BadInput, Faults, Record, invalid_utf8, report_utf8
from ravenry.io.documents import Document, declared_encoding, html_document, pdf_document, web_encoding, with_title
from ravenry.io.metadata import tidied
from ravenry.io.streams import ChunkStream, Damaged
from ravenry.runtime.errors import first_line

_PAGE_TYPES = ("conversion", "response", "resource")
_TEXT_TYPES = ("json", "xml", "javascript")


class _Entry(NamedTuple):
    """A record of the archive. Only pages are numbered and have a body."""

    record: Any
    body: bytes
    number: int | None
    stop: int


class PlacedRecord(NamedTuple):
    """A record of the archive, which ends at `stop` in the uncompressed file."""

    number: int | None
    """Among the pages."""
    has_body: bool
    stop: int


def warc_records(chunks: Iterable[bytes], faults: Faults) -> Iterator[Record]:
    """A record per page, with the page's address as its id. Pictures and the like are counted."""
    for record, body, number, _ in _entries(chunks):
        if number is None:
            continue
        address, is_text = record.rec_headers.get_header("WARC-Target-URI"), record.rec_type == "conversion"
        if is_text and (error := invalid_utf8(body)):
            report_utf8(faults, error, f"the page {address}")
        elif page := Document(body.decode(), {}) if is_text else _crawled_page(record, body):
            meta = page.meta | tidied({"url": address, "date": record.rec_headers.get_header("WARC-Date")})
            yield Record(page.text, address or None, number, None, meta)
        else:
            faults.counts["crawled_files_without_text"] += 1


def placed_records(chunks: Iterable[bytes]) -> Iterator[PlacedRecord]:
    for entry in _entries(chunks):
        yield PlacedRecord(entry.number, entry.record.rec_type in (*_PAGE_TYPES, "continuation"), entry.stop)


def _crawled_page(record: Any, body: bytes) -> Document | None:
    """Servers often name a wrong encoding, so bytes that do not fit it become U+FFFD, as they do in a browser."""
    header = Message()
    header["Content-Type"] = (record.http_headers or record.rec_headers).get_header("Content-Type") or "text/html"
    kind = header.get_content_type()
    if body.startswith(b"%PDF-"):
        with suppress(Damaged):
            return pdf_document(body)
        return None
    if not (kind.startswith("text/") or kind.endswith(_TEXT_TYPES)):
        return None
    encoding = web_encoding(header.get_content_charset() or "") or declared_encoding(body) or "utf-8"
    text = body.decode(encoding, "replace").removeprefix("\ufeff")
    return with_title(html_document(text)) if "html" in kind else Document(text, {})


def _entries(chunks: Iterable[bytes]) -> Iterator[_Entry]:
    """warcio reads on after a record that is cut short or too long, so both are checked here."""
    from warcio.archiveiterator import WARCIterator
    from warcio.exceptions import ArchiveLoadFailed

    stream = ChunkStream(chunks)
    archive, pages, end = WARCIterator(stream), 0, 0
    try:
        for record in archive:
            if not (record.rec_headers.get_header("Content-Length") or "").isdecimal():
                raise Damaged("a WARC record is cut short, or has no Content-Length")
            status = record.http_headers.get_statuscode() if record.http_headers else "200"
            is_page = record.rec_type in _PAGE_TYPES and status.startswith("2")
            body = record.content_stream().read(MAX_RECORD_BYTES + 1) if is_page else b""
            if len(body) > MAX_RECORD_BYTES:
                raise BadInput(TOO_LARGE, f"page {pages + 1}")
            with redirect_stderr(io.StringIO()):
                archive.read_to_end()
            if archive.err_count:
                raise Damaged("a WARC record is not as long as its Content-Length says")
            if record.raw_stream.limit:
                raise Damaged("the last WARC record is cut short")
            yield _Entry(record, body, pages if is_page else None, archive.offset)
            pages, end = pages + is_page, archive.offset
    except (ArchiveLoadFailed, AttributeError) as error:
        raise Damaged(f"the WARC data is damaged ({first_line(error)[:80]})") from None
    if end < stream.tell():
        raise Damaged("the last WARC record is cut short")
