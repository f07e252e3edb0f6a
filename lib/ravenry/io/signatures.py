"""What the first bytes of a file show it to be, and refusing one that is not what it would be read as."""

import codecs
import json
import re
from functools import cache

from ravenry.io import streams
from ravenry.io.blocks import BadInput
from ravenry.io.config import Encoding
from ravenry.io.streams import Damaged

HEAD_BYTES = 1 << 16
_BINARY_FORMATS = {
    "parquet": rb"PAR1[\x15\x00]",
    "arrow": rb"(?s)ARROW1\x00\x00|\xff\xff\xff\xff..\x00\x00\x10\x00\x00\x00",
}
_DOCUMENT_FORMATS = {"pdf": rb"%PDF-\d", "epub": rb"(?s)PK\x03\x04.{26}mimetypeapplication/epub"}
_NOT_TEXT = {
    "a zip archive or an Office file": rb"PK\x03\x04",
    "an old or password-protected Office file": rb"\xd0\xcf\x11\xe0",
    "a tar archive": rb"(?s).{257}ustar[\x00 ]",
    "a PDF file": rb"%PDF-\d",
    "an LZ4, 7z or RAR archive": rb"\x04\x22\x4d\x18|7z\xbc\xaf|Rar!\x1a",
}
_compiled = cache(re.compile)
_LFS_POINTER = b"version https://git-lfs"
_OBJECT_START = re.compile(r'\s*\{\s*"[^"\n]*"\s*:')
_CONTROL_BYTES = bytes([*range(0x09), *range(0x0E, 0x1B)])
_CONTROL = re.compile(f"[{_CONTROL_BYTES.decode()}]")
_SAMPLED_CHARACTERS = 4096
_AS_TOKENS = "If it holds token ids, give --corpus-format tokens and --tokenizer hf:NAME."


def binary_format(head: bytes) -> str | None:
    """Parquet or Arrow, whatever the file is called."""
    return next((name for name, magic in _BINARY_FORMATS.items() if _compiled(magic).match(head)), None)


def document_format(head: bytes) -> str | None:
    """PDF or EPUB, whatever the file is called."""
    return next((name for name, magic in _DOCUMENT_FORMATS.items() if _compiled(magic).match(head)), None)


def is_binary(head: bytes, encoding: str) -> bool:
    """Whether content that starts like this is no text in any encoding that keeps ASCII as it is."""
    return any(_compiled(magic).match(head) for magic in _NOT_TEXT.values()) or _has_control_characters(head, encoding)


def _has_control_characters(head: bytes, encoding: str) -> bool:
    sample = head[:_SAMPLED_CHARACTERS]
    if encoding == "utf-8" and len(sample.translate(None, _CONTROL_BYTES)) == len(sample):  # most files, and quicker
        return False
    text = sample.decode(encoding, "replace")
    return len(_CONTROL.findall(text)) * 16 > max(len(text), 16)


def refuse_pointer(head: bytes) -> None:
    if head.startswith(_LFS_POINTER):
        raise BadInput("it is a Git LFS pointer, not the data itself", remedy="Fetch the data with `git lfs pull`.")


def refuse_other_than_text(head: bytes, encoding: Encoding, missing_compression: str | None, is_corpus: bool) -> None:
    """`head` is the start of the file's content. `missing_compression` is one that only its name has."""
    kind = next((kind for kind, magic in _NOT_TEXT.items() if _compiled(magic).match(head)), None)
    if kind is None and streams.compression_of(head):
        kind = "compressed twice"
    if kind is None and (packed := binary_format(head)):
        kind = f"{packed.capitalize()} data inside a compressed file"
    if kind:
        remedy = "Unpack it, or save it as text, JSON Lines, CSV, .xlsx, Parquet or PDF, or leave it out with a glob."
        raise BadInput(f"it is {kind}", remedy=remedy)
    text = head[:_SAMPLED_CHARACTERS].decode(encoding.name, "replace")
    has_controls = _has_control_characters(head, encoding.name)
    if has_controls and missing_compression:
        raise Damaged(f"it is named as {missing_compression} data but does not start like it")
    # This is not left to --skip-bad-records, which would turn the whole file into U+FFFD.
    is_undecodable = (text.count("\ufffd") - head.count("\ufffd".encode())) * 4 > max(len(text), 32)
    if has_controls or is_undecodable:
        cause = f"it is binary data, or text in another encoding than {encoding.name.upper()}"
        raise BadInput(cause, remedy=f"{encoding.remedy} {_AS_TOKENS}" if is_corpus else encoding.remedy)
    if encoding.name != "utf-8" and is_utf8_beyond_ascii(head):
        remedy = f"Leave out {encoding.flag}, and save any file that needed it as UTF-8."
        raise BadInput(f"it is UTF-8, which would be garbled if it were read as {encoding.name}", remedy=remedy)


def looks_like_json(head: str, is_whole: bool) -> bool:
    """Whether text starts with a JSON object, or with an array of objects or strings, and not just with a bracket."""
    text = head.lstrip()
    if not (_OBJECT_START.match(text) or re.match(r'\[\s*(\{\s*"|")', text)):
        return False
    try:
        _, stop = json.JSONDecoder(strict=False).raw_decode(text)
    except json.JSONDecodeError as error:  # the head may end inside the first value
        return not is_whole and (error.msg.startswith("Unterminated") or error.pos > len(text) - 16)
    except RecursionError:
        return True
    rest = text[stop:].lstrip()
    return not rest or rest[0] in "{[\ufeff"


def starts_with_object(head: str) -> bool:
    return bool(_OBJECT_START.match(head))


def is_utf8_beyond_ascii(head: bytes) -> bool:
    """One flag names the encoding of several files, and may be wrong for some. The head may end inside a character."""
    try:
        return not codecs.getincrementaldecoder("utf-8")().decode(head).isascii()
    except UnicodeDecodeError:
        return False
