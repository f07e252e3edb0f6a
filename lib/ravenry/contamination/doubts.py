"""Warnings about results that usually mean a mistake. A clean benchmark is an ordinary result."""

from __future__ import annotations

from collections.abc import Iterator

import pyarrow as pa

from ravenry.contamination.config import ContaminationOptions
from ravenry.report.numbers import counted

_FEWEST_DOUBTED_ITEMS, _FEWEST_DOUBTED_TOKENS = 3, 30
_SMALL_CORPUS_TOKENS = 10_000
_CHARACTERS_OF_A_PHRASE = 15
_LEAST_TOKENS = {"palm": 8, "tulu3": 8, "llama2": 11}


def doubts_about(name: str, items: pa.Table, corpus_tokens: int, options: ContaminationOptions) -> Iterator[str]:
    flagged, tokens, longest = (items[column].to_numpy() for column in ("contaminated", "tokens", "longest"))
    if len(items) >= _FEWEST_DOUBTED_ITEMS and flagged.sum() >= 0.9 * len(items):
        yield (
            f"{flagged.sum():,} of the {len(items):,} items of {name} are flagged. Check that the corpus does not "
            "include the benchmark's own files, and that the matches are not an instruction that all items share."
        )
    expected = 2 if corpus_tokens >= _SMALL_CORPUS_TOKENS else 1
    if tokens.sum() >= _FEWEST_DOUBTED_TOKENS and longest.max() < expected:
        yield (
            f"No item of {name} shares {'two tokens in a row' if expected > 1 else 'even one token'} with the corpus. "
            "That usually means the wrong column, encoding or tokenizer, so do not take the benchmark for clean."
        )
    if empty := int((tokens == 0).sum()):
        yield f"{name} has {counted(empty, 'item')} with no words. Those count as clean."
    least = _LEAST_TOKENS.get(options.rule, 0)
    if short := int(((tokens > 0) & (tokens < least)).sum()):
        yield f"{name} has {counted(short, 'item')} of under {least} tokens, which --rule {options.rule} never flags."
    characters = sum(len(text) for text in items["text"].to_pylist())
    if characters > _CHARACTERS_OF_A_PHRASE * tokens.sum():
        yield (
            f"The tokens of {name} are whole phrases, as in Chinese or Thai, so leaks will be missed. "
            "Use --tokenizer standard."
        )
