"""What a file's name says: its format and compression, or that it is not data."""

import os
import re
from collections.abc import Collection
from functools import lru_cache

COMPRESSIONS = {".gz": "gzip", ".gzip": "gzip", ".zst": "zstd", ".zstd": "zstd", ".bz2": "bzip2", ".xz": "xz"}
FORMATS = {
    **dict.fromkeys((".txt", ".text", ".tokens", ".raw", ".md"), "text"),
    **dict.fromkeys((".jsonl", ".json", ".ndjson", ".jsonlines"), "jsonl"),
    **dict.fromkeys((".parquet", ".pq", ".parq"), "parquet"),
    **dict.fromkeys((".arrow", ".feather"), "arrow"),
    **dict.fromkeys((".tsv", ".tab"), "tsv"),
    **dict.fromkeys((".xlsx", ".xlsm"), "xlsx"),
    ".csv": "csv",
    **dict.fromkeys((".warc", ".wet"), "warc"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    ".epub": "epub",
    ".pdf": "pdf",
    ".ipynb": "notebook",
}
_RECORD_FORMATS = ("jsonl", "csv", "tsv", "parquet", "arrow", "xlsx", "warc")
_TOKENS = re.compile(r".*\.(bin|idx|npy|ds(\.\w+)?)")
_CODE = re.compile(
    r".*\.(py[ix]?|[cm]?jsx?|tsx?|vue|svelte|java|kts?|scala|groovy|clj[sc]?|[ch]|cc|[ch]pp|[ch]xx|cu|cs|fs|vb|go|rs|zig"
    r"|swift|mm?|rb|php|p[lm]|lua|r|jl|dart|exs?|erl|hs|ml|nim|lisp|el|scm|f90|sol|sql|(ba|z)?sh|ps1|asm|s?v|vhdl?|lean)"
)
_MEDIA = re.compile(
    r".*\.(png|jpe?g|gif|webp|bmp|tiff?|ico|icns|heic|avif|psd|mp[34]|m4a|wav|flac|ogg|opus|mov|avi|mkv|webm"
    r"|woff2?|[ot]tf|eot)"
)
_PACKED = re.compile(
    r".*\.(zip|tar(\.\w+)?|tgz|7z|rar|jar|whl|egg|docx?|pptx?|xls|od[tps]|mobi|azw3?|djvu|so(\.\d+)*|dll|dylib|exe|[oa]"
    r"|py[cod]|class|wasm|mo|pkl|pickle|pt|pth|safetensors|onnx|gguf|h5|npz|db|sqlite3?)"
)
_TOOLS_OWN = re.compile(r"\.(git|hg|svn|venv|tox|nox|env|ipynb_checkpoints|\w*cache)|\.env\..*|__pycache__")
_BOOKKEEPING = re.compile(
    r"_SUCCESS|_(common_)?metadata|_(started|committed)_.*|\..*\.crc|\._.*|\.DS_Store|Thumbs\.db|desktop\.ini"
    r"|\.git.*|\.ravenry.*|~\$.*\.xls[xm]"
)
_UNFINISHED = ("_temporary", "_spark_metadata", "__MACOSX")
_PROSE = r"(?i:\.(md|markdown|txt|rst|html|pdf|cff|bib))?"
_NOTES = re.compile(
    rf"(?i:read_?me|licen[cs]e)(\.[a-z]{{2}}([-_][A-Za-z]{{2}})?)?{_PROSE}"
    rf"|(README|LICEN[CS]E|COPYING|NOTICE|CITATION|CHANGELOG|DATASHEET)([-_][\w-]+(\.\d+)*)?{_PROSE}"
)
_METADATA = re.compile(
    r"(dataset_(infos?|dict|metadata)|dataset-metadata|croissant|datapackage|metadata|manifest)\.json"
    r"|(tokenizer(_config)?|special_tokens_map)\.json|meta\.pkl|citation\.cff"
    r"|(md5|sha1|sha256|check)sums?(\.txt)?|.*\.(md5|sha1|sha256)",
    re.IGNORECASE,
)
_BESIDE_SAVED_DATA_SETS = re.compile(r"state\.json|cache-.*\.arrow")
_DOWNLOADS = (".cache", ".huggingface")


@lru_cache(64)
def suffixes(path: str) -> tuple[str | None, str | None]:
    """The format and the compression that a file's name declares."""
    stem, suffix = os.path.splitext(path.lower())
    compression = COMPRESSIONS.get(suffix)
    return FORMATS.get(os.path.splitext(stem)[1] if compression else suffix), compression


def holds_records(path: str) -> bool:
    return suffixes(path)[0] in _RECORD_FORMATS


def holds_tokens(path: str) -> bool:
    """Whether a file is named as token ids, or as what describes them."""
    return bool(_TOKENS.fullmatch(path))


def is_code(path: str) -> bool:
    return bool(_CODE.fullmatch(path.lower()))


def is_media(path: str) -> bool:
    """Whether a file is named as a picture, sound, film or font, which has no text."""
    return bool(_MEDIA.fullmatch(path.lower()))


def is_packed(path: str) -> bool:
    """Whether a file is named as an archive, a program or another binary format that is not read."""
    return bool(_PACKED.fullmatch(path.lower()))


def is_of_tools(name: str) -> bool:
    """Whether an entry of a source tree is no part of its source: a cache, an environment or version control's own."""
    return bool(_TOOLS_OWN.fullmatch(name))


def is_bookkeeping(name: str) -> bool:
    """A marker or a leftover of Spark, git, an office program or the operating system."""
    return bool(_BOOKKEEPING.fullmatch(name))


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name in _UNFINISHED


def is_note(name: str, beside: Collection[str]) -> bool:
    """A README, a licence or metadata, given the names in its folder.

    `datasets` keeps its state beside a saved data set, and caches that hold the same rows again. A download from
    the hub keeps its records in a hidden folder.
    """
    if "dataset_info.json" in beside and _BESIDE_SAVED_DATA_SETS.fullmatch(name):
        return True
    return name in _DOWNLOADS or bool(_NOTES.fullmatch(name) or _METADATA.fullmatch(name))
