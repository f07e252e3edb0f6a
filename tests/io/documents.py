"""Writing a text as a web page, an e-book, a PDF file, a notebook and a crawl."""

import ctypes
import html
import io
import json
import textwrap
import zipfile

import pypdfium2
from pypdfium2 import raw


def web_page(text, title="The Mill", head=""):
    paragraphs = "".join(f"<p>{html.escape(paragraph)}</p>" for paragraph in text.split("\n\n"))
    return f"<html><head>{head}<title>{title}</title><style>p {{ margin: 0 }}</style></head><body>{paragraphs}</body>"


def epub(chapters, title="The Mill", author="Ann Orwick", locked=False):
    """The manifest lists the chapters backwards, so that only the spine has their order."""
    numbers = range(len(chapters))
    items = "".join(
        f'<item id="c{n}" href="text/ch%20{n}.xhtml" media-type="application/xhtml+xml"/>' for n in numbers[::-1]
    )
    spine = "".join(f'<itemref idref="c{n}"/>' for n in numbers)
    package = (
        '<package xmlns="http://www.idpf.org/2007/opf" xmlns:dc="http://purl.org/dc/elements/1.1/"><metadata>'
        f"<dc:title>{title}</dc:title><dc:creator>{author}</dc:creator></metadata>"
        f"<manifest>{items}</manifest><spine>{spine}</spine></package>"
    )
    with zipfile.ZipFile(out := io.BytesIO(), "w") as book:
        book.writestr("mimetype", "application/epub+zip")
        book.writestr("META-INF/container.xml", '<container><rootfile full-path="OPS/book.opf"/></container>')
        book.writestr("OPS/book.opf", package)
        for number, chapter in enumerate(chapters):
            page = web_page(chapter).replace("<title>The Mill</title>", "<title/>")
            book.writestr(f"OPS/text/ch {number}.xhtml", page, zipfile.ZIP_DEFLATED)
        if locked:
            book.writestr("META-INF/encryption.xml", '<e><CipherReference URI="OPS/text/ch%200.xhtml"/></e>')
    return out.getvalue()


def pdf(text, lines_per_page=45, head=None):
    """Each page has its number at the foot, and any running `head` at the top."""
    lines = [line for paragraph in text.split("\n\n") for line in textwrap.wrap(" ".join(paragraph.split()), 90)]
    document = pypdfium2.PdfDocument.new()
    for number, start in enumerate(range(0, len(lines) or 1, lines_per_page), 1):
        page = document.new_page(612, 792)
        shown = [*filter(None, [head]), *lines[start : start + lines_per_page], str(number)] if lines else []
        for row, line in enumerate(shown):
            piece = raw.FPDFPageObj_NewTextObj(document, b"Times-Roman", 11)
            units = ctypes.create_string_buffer(f"{line}\0".encode("utf-16-le"))
            raw.FPDFText_SetText(piece, ctypes.cast(units, raw.FPDF_WIDESTRING))
            raw.FPDFPageObj_Transform(piece, 1, 0, 0, 1, 60, 750 - 14 * row)
            raw.FPDFPage_InsertObject(page, piece)
        page.gen_content()
    document.save(out := io.BytesIO())
    return out.getvalue()


def notebook(*cells):
    return json.dumps({"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": list(cells)}, indent=1)


def warc_record(kind, address, body):
    head = f"WARC/1.0\r\nWARC-Type: {kind}\r\nWARC-Target-URI: {address}\r\nContent-Length: {len(body)}\r\n\r\n"
    return head.encode() + body + b"\r\n\r\n"


def response(address, body, kind="text/html", status="200 OK"):
    return warc_record("response", address, f"HTTP/1.1 {status}\r\nContent-Type: {kind}\r\n\r\n".encode() + body)
