"""Where a line can be cut without changing the tokens that a Hugging Face tokenizer makes of it.

A cut is before a single space. It is safe if no added token, no normalizer, no pre-token and no merge can reach across
it. That is read from the tokenizer's definition, and a definition with a part that is not listed here gets no cuts.
"""

import json
import re
import unicodedata
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

MAY_PRECEDE, MAY_FOLLOW = 1, 2
_POINTS = 0x10000
_MARK = "\u2581"
"""SentencePiece's sign for a space."""
_BEFORE_A_SPACE = re.compile(f"([^ {_MARK}])(?=[ {_MARK}])")
_LOCAL_NORMALIZERS = {
    *("BertNormalizer", "Lowercase", "NFC", "NFD", "NFKC", "NFKD", "Nmt", "Precompiled", "StripAccents"),
    *("Prepend", "Strip"),  # these change only the ends of a text
}
_WORD_PATTERNS = {
    rf"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{{L}}\p{{N}}]?\p{{L}}+|\p{{N}}{digits}| ?[^\s\p{{L}}\p{{N}}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+"
    for digits in ("", "{1,3}")
}
"""Qwen's and Llama 3's. Like GPT-2's, they never look back, and no match has a space after another character."""

Part = dict[str, Any]


def safe_neighbours(definition: str, normalize: Callable[[str], str] | None) -> NDArray[np.uint8] | None:
    """For each code point, whether it `MAY_PRECEDE` and `MAY_FOLLOW` the space of a cut. None if no cut is safe."""
    parts = json.loads(definition)
    model, splitters = parts["model"], _steps(parts["pre_tokenizer"], "pretokenizers")
    if model.get("dropout") or not all(map(_is_local, _steps(parts["normalizer"], "normalizers"))):
        return None
    added = [token["content"] for token in parts["added_tokens"]]
    added += map(normalize, list(added)) if normalize else ()
    # What follows an added token counts as a new text.
    joining = {token[-1:] for token in added} | set(_BEFORE_A_SPACE.findall("\n".join(added)))
    if not _splits_at_spaces(splitters):
        if not _only_merges_join(model, splitters):
            return None
        tokens = [token for token in model["vocab"] if _BEFORE_A_SPACE.search(token)]
        if any("<0x" in token for token in tokens):
            return None
        joining |= {character for token in tokens for character in _BEFORE_A_SPACE.findall(token)}
    if normalize and normalize("a b") not in (f"{normalize('a')} b", f"{normalize('a')}{_MARK}b"):
        return None
    return np.array([_neighbour(chr(point), normalize, joining) for point in range(_POINTS)], np.uint8)


def _neighbour(character: str, normalize: Callable[[str], str] | None, joining: set[str]) -> int:
    if unicodedata.category(character)[0] not in "LMNPS" or character == _MARK:
        return 0
    normal = character
    if normalize:
        normal = normalize(character).removeprefix(_MARK)
        both = normalize(f"{character} {character}").replace(_MARK, " ").removeprefix(" ")
        if normal.split() != [normal] or both != f"{normal} {normal}":
            return 0
        if unicodedata.category(character)[0] == "M" and not "".join(joining).isascii():
            return MAY_FOLLOW  # with the letter before it, it may become one that joins
    return MAY_FOLLOW | MAY_PRECEDE * joining.isdisjoint((character, normal[-1]))


def _steps(part: Part | None, key: str) -> list[Part]:
    if part is None:
        return []
    return [step for inner in part[key] for step in _steps(inner, key)] if part["type"] == "Sequence" else [part]


def _is_local(normalizer: Part) -> bool:
    if normalizer["type"] != "Replace":
        return normalizer["type"] in _LOCAL_NORMALIZERS
    return normalizer["pattern"] in ({"String": " "}, {"Regex": " {2,}"}) and normalizer["content"] in (" ", _MARK)


def _splits_at_spaces(splitters: list[Part]) -> bool:
    """Whether every such space starts a pre-token or is dropped. Later steps, and the model, see one at a time."""
    first: Part = next((step for step in splitters if step["type"] != "Digits"), {"type": None})
    if first["type"] == "Split":
        return first["pattern"].get("Regex") in _WORD_PATTERNS and first["behavior"] == "Isolated"
    if first["type"] == "ByteLevel":
        return first["use_regex"]
    if first["type"] == "Metaspace":
        return first["split"]
    return first["type"] in ("BertPreTokenizer", "Whitespace", "WhitespaceSplit")


def _only_merges_join(model: Part, splitters: list[Part]) -> bool:
    """Whether it is BPE over whole lines, as Llama 2's. Two characters then join only in a token of its vocabulary."""
    by_word = any(model.get(key) for key in ("continuing_subword_prefix", "end_of_word_suffix", "ignore_merges"))
    marks_spaces = all(step["type"] == "Metaspace" and step["replacement"] == _MARK for step in splitters)
    is_plain_bpe = model["type"] == "BPE" and not by_word and bool(model["unk_token"])
    return is_plain_bpe and marks_spaces and _MARK in model["vocab"]
