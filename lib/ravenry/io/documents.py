"""The text of web pages, e-books, PDF files and notebooks. Each is one document, which a library takes apart.

- HTML (`.html`, `.htm`, `.xhtml`) is the page without its tags, scripts and styles.
- An EPUB is the book in reading order. One with DRM is refused.
- A PDF loses its page numbers and running heads, and a form feed starts each new page. One that has no text, or only
  pictures on most pages, is refused, since it needs OCR.
- A Jupyter notebook is all its cells, and the text that they printed.

Each such file is held in memory whole.
"""

from __future__ import annotations

import codecs
import io
import posixpath
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple
from urllib.parse import unquote
from xml.etree import ElementTree

from ravenry.io.field_kinds import texts_in
from ravenry.io.metadata import Meta, tidied
from ravenry.io.streams import Damaged
from ravenry.runtime.errors import first_line

PAGE_BREAK = "\f"
"""Stands before each page of a PDF but the first, and nowhere else in its text."""

_BLOCKS = (
    "address, article, aside, blockquote, br, button, caption, dd, details, div, dl, dt, fieldset, figcaption, figure, "
    "footer, form, h1, h2, h3, h4, h5, h6, header, hr, label, legend, li, main, nav, ol, option, p, pre, section, "
    "summary, table, td, textarea, th, tr, ul"
)
_UNSEEN = 'script, style, rp, rt, .pagenum, [role="doc-pagebreak"], [epub\\:type="pagebreak"]'
_CLOSED_AT_ONCE = re.compile(r"<(title|script|style|textarea|iframe|span|a)\b([^<>]*)/>")
"""XHTML may close these with a slash. In HTML they would stay open, and swallow the rest of the page."""
_DECLARED_ENCODING = re.compile(rb"""(?:<meta[^<>]*charset|<\?xml[^<>]*encoding)\s*=\s*["']?([\w-]+)""", re.IGNORECASE)
_DECLARATION_BYTES = 2048
_BLANK_LINES = re.compile(r"\n\s*\n")
_PAGE_NUMBER = re.compile(r"\W*((page|p\.)\s*)?(\d{1,4}|[ivxl]{1,6})(\s*(of|/)\s*\d{1,4})?\W*", re.IGNORECASE)
_DIGITS = re.compile(r"\d+")
_LEAST_RUNNING_PAGES = 3
_RUNNING_SHARE = 0.25


class Document(NamedTuple):
    text: str
    meta: Meta


def page_of(text: str, character: int) -> int:
    """The page, from 1, of a character in a PDF's text. Such a document has `pages` in its metadata."""
    return text.count(PAGE_BREAK, 0, character) + 1


def declared_encoding(page: bytes) -> str | None:
    """The encoding that a web page names for itself, if Python knows it."""
    declared = _DECLARED_ENCODING.search(page, 0, _DECLARATION_BYTES)
    return web_encoding(declared[1].decode()) if declared else None


def web_encoding(name: str) -> str | None:
    """Python's name for an encoding. As browsers do, this takes Latin-1 and ASCII to mean Windows-1252."""
    try:
        "".encode(name)
    except (LookupError, ValueError):
        return None
    known = codecs.lookup(name).name
    if known.startswith(("utf-16", "utf-32")):  # the name could be read, so the page is in neither
        return "utf-8"
    return "cp1252" if known in ("iso8859-1", "ascii") else known


def html_document(page: str) -> Document:
    """What a browser shows, with a line break around each block."""
    from selectolax.lexbor import LexborHTMLParser

    tree = LexborHTMLParser(_CLOSED_AT_ONCE.sub(r"<\1\2></\1>", page))

    def attribute(selector: str, name: str) -> str | None:
        node = tree.css_first(selector)
        return node.attributes.get(name) if node else None

    title = tree.css_first("head title")
    meta = {
        "title": title.text() if title else None,
        "author": attribute('meta[name="author" i], meta[name="dc.creator" i]', "content"),
        "url": attribute('link[rel="canonical"]', "href"),
        "license": attribute('link[rel~="license"], a[rel~="license"]', "href"),
    }
    if tree.body is None:
        return Document("", tidied(meta))
    for node in reversed(tree.body.css(_UNSEEN)):
        node.decompose()
    for node in tree.body.css(_BLOCKS):
        if node.tag != "br":
            node.insert_before("\n")
        node.insert_after("\n")
    return Document(_BLANK_LINES.sub("\n\n", tree.body.text()).strip(), tidied(meta))


def with_title(page: Document) -> Document:
    """A page whose title is searched too. It goes last, so that the body starts the document."""
    title = page.meta.get("title", "")
    return page if title in page.text else page._replace(text=f"{page.text}\n\n{title}".strip())


def epub_document(data: bytes) -> Document:
    """The book's pages in their reading order, and then any that are outside it, such as notes."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as book:
            return _epub_document(book)
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, RuntimeError, SyntaxError) as error:
        raise Damaged(f"not a whole EPUB book ({first_line(error)})") from None


def _epub_document(book: zipfile.ZipFile) -> Document:
    def elements(member: str, tag: str) -> list[ElementTree.Element]:
        return ElementTree.fromstring(book.read(member)).findall(f".//{{*}}{tag}")

    package = next((root.attrib["full-path"] for root in elements("META-INF/container.xml", "rootfile")), "")
    pages = {
        item.attrib["id"]: posixpath.normpath(posixpath.join(posixpath.dirname(package), unquote(item.attrib["href"])))
        for item in elements(package, "item")
        if "html" in item.get("media-type", "") and "nav" not in item.get("properties", "").split()
    }
    order = dict.fromkeys([*(item.attrib["idref"] for item in elements(package, "itemref")), *pages])
    if "META-INF/encryption.xml" in book.namelist():
        locked = {unquote(own.get("URI", "")) for own in elements("META-INF/encryption.xml", "CipherReference")}
        if not locked.isdisjoint(pages.values()):
            raise Damaged("the book is encrypted", "Give a copy that has no DRM.")
    texts = []
    for page in (book.read(pages[id]) for id in order if id in pages):
        is_utf16 = page.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        encoding = "utf-16" if is_utf16 else declared_encoding(page) or "utf-8"
        texts.append(html_document(page.decode(encoding).removeprefix("\ufeff")).text)
    if not any(texts):
        raise Damaged("the book has no text, only pictures", "Run OCR on it, or leave it out with a glob.")
    fields = {"title": "title", "author": "creator", "publisher": "publisher", "license": "rights"}
    meta = {name: ", ".join(own.text or "" for own in elements(package, tag)) for name, tag in fields.items()}
    return Document("\n\n".join(filter(None, texts)), tidied(meta))


def pdf_document(data: bytes) -> Document:
    """The pages, without their numbers and running heads, which would interrupt a copy."""
    import pypdfium2

    pages, scanned = [], 0
    try:
        with pypdfium2.PdfDocument(data) as pdf:
            for page in pdf:
                pages.append(_page_lines(page.get_textpage().get_text_range()))
                scanned += not pages[-1] and any(page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]))
                page.close()
            fields = {"title": pdf.get_metadata_value("Title"), "author": pdf.get_metadata_value("Author")}
    except (pypdfium2.PdfiumError, UnicodeError) as error:
        cause = f"the PDF cannot be opened ({first_line(error)})"
        raise Damaged(cause, "Restore the file, or save it without a password.") from None
    if not any(pages) or 2 * scanned > len(pages):
        where = f" on {scanned} of its {len(pages)} pages, only pictures" if any(pages) else ""
        raise Damaged(f"the PDF has no text{where}", "Run OCR on it, as ocrmypdf does, or leave it out with a glob.")
    for edge in (0, -1, 0, -1):  # a page may have both a head and a number at either edge
        _drop_running_lines(pages, edge)
    return Document(f"\n{PAGE_BREAK}".join(map("\n".join, pages)), tidied(fields | {"pages": str(len(pages))}))


def _page_lines(text: str) -> list[str]:
    """PDFium joins the lines around a hyphen, and marks its place with a character that is no letter."""
    text = text.replace("\ufffe", "-\n").replace("\x02", "-\n").replace(PAGE_BREAK, " ").replace("\r", "")
    return [line for line in text.split("\n") if line.strip()]


def _drop_running_lines(pages: list[list[str]], edge: int) -> None:
    """Remove first or last lines that recur from page to page, but not in the middle of pages, as a table's rows do.

    The first of each stays, unless it is a number.
    """
    filled = [lines for lines in pages if len(lines) > 1]
    forms = [_form_of(lines[edge]) for lines in filled]
    at_edge, seen = Counter(forms), {""}
    inside = Counter(_form_of(lines[len(lines) // 2]) for lines in filled if len(lines) > 2)
    for lines, form in zip(filled, forms, strict=True):
        least = max(_LEAST_RUNNING_PAGES if form else 2, _RUNNING_SHARE * len(filled), 2 * inside[form])
        if at_edge[form] >= least and form in seen:
            del lines[edge]
        seen.add(form)


def _form_of(line: str) -> str:
    """What a running line has on every page. It is blank for a page's number."""
    return "" if _PAGE_NUMBER.fullmatch(line) else _DIGITS.sub("0", line.strip())


def notebook_document(data: bytes) -> Document:
    """Each cell's source, and the text that it printed."""
    import nbformat

    try:
        notebook = nbformat.convert(nbformat.reader.reads(data.decode("utf-8-sig")), 4)
        texts = [text for cell in notebook.cells for text in (cell.source, *map(_printed, cell.get("outputs", ())))]
        text = "\n\n".join(filter(None, texts))
    except (ValueError, KeyError, AttributeError, TypeError, RecursionError, nbformat.ValidationError) as error:
        raise Damaged(f"not a whole Jupyter notebook ({first_line(error)[:80]})") from None
    authors = notebook.metadata.get("authors") or ()
    names = (author.get("name", "") if isinstance(author, dict) else str(author) for author in authors)
    return Document(text, tidied({"title": notebook.metadata.get("title"), "author": ", ".join(names)}))


def _printed(output: Any) -> str:
    """A table is shown in full only as HTML, and shortened in plain text."""
    shown = output.get("data", {})
    if "text/html" in shown:
        return html_document(shown["text/html"]).text or shown.get("text/plain", "")
    texts = [output.get("text"), output.get("evalue"), *(shown[kind] for kind in shown if kind.startswith("text/"))]
    return "\n".join(texts_in("answer", [*texts, shown.get("application/json")]))


BINARY_DOCUMENTS: dict[str, Callable[[bytes], Document]] = {
    "pdf": pdf_document,
    "epub": epub_document,
    "notebook": notebook_document,
}
"""The formats that fix their own encoding."""
DOCUMENT_FORMATS = ("html", *BINARY_DOCUMENTS)
