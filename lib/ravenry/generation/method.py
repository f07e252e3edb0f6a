"""Drawing prompts and their human continuations from held-out documents, as in RAVEN (McCoy et al., 2021).

Starting points are distinct and drawn at random, and no draw crosses documents. With the same seed, a larger draw
begins with the smaller one. Too few starting points is an error that says how many there are. The held-out text must
fit in the driver's memory.

At `--prompt-length 0` the prompt is the token of `--after` or `--eos` alone, or empty. No other prompt starts with the
token of `--after`. Under an `hf:` tokenizer, only prompts that end on a whole word are drawn. The result also has
`prompts.txt` and `continuations.txt`, with a text on each line.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from ravenry.corpus.config import TokenizerSettings
from ravenry.corpus.detokenize import detokenize, with_line_breaks
from ravenry.corpus.tokenizers import Tokenizer
from ravenry.generation.config import PromptsOptions
from ravenry.runtime.errors import InputError
from ravenry.runtime.seeding import generator

TokenEnds = Callable[[str], list[int]]
"""Where each token of a line ends, in characters."""


class Document(NamedTuple):
    name: str
    text: str
    is_record: bool
    """A prompt may start a record. It may start a file only if it need not follow an `eos` token."""
    id: str | None = None


class Drawn(NamedTuple):
    prompt: str
    text: str
    document: str
    token_offset: int
    id: str | None


class _Place(NamedTuple):
    document: int
    token: int
    start: int
    join: int
    stop: int


def token_ends(tokenizer: str) -> TokenEnds:
    """Load the tokenizer whose tokens the lengths count."""
    definition = Tokenizer.load(TokenizerSettings(tokenizer=tokenizer)).definition
    if not definition:
        return lambda line: [word.end() for word in re.finditer(r"\S+", line)]
    import tokenizers

    subwords = tokenizers.Tokenizer.from_str(definition)
    return lambda line: [end for _, end in subwords.encode(line.rstrip(), add_special_tokens=False).offsets]


def draw(documents: Sequence[Document], ends_of: TokenEnds, options: PromptsOptions) -> tuple[list[Drawn], int]:
    """Passages at distinct starting points, in random order, and how many points there were to draw from."""
    texts = [with_line_breaks(re.sub(r"\r\n?", "\n", document.text), options.eos) + "\n" for document in documents]
    places = [
        place
        for number, (text, document) in enumerate(zip(texts, documents, strict=True))
        for place in _places(number, text, document.is_record, ends_of, options)
    ]
    if len(places) < options.count:
        where = f"just after {options.after}" if options.after else "at the start of a line"
        hint = f" If {options.after} stands for a line end, give it as --eos." * bool(options.after and not options.eos)
        raise InputError(
            f"The held-out text has {len(places):,} places {where} with {options.prompt_length:,} + "
            f"{options.continuation_length:,} tokens of one document after them, and --count is {options.count:,}. "
            f"Lower --count or --continuation-length, choose another --after, or give more text.{hint}"
        )
    chosen = (places[at] for at in generator(options.seed, "prompts").permutation(len(places))[: options.count])
    drawn = []
    for place in chosen:
        document = documents[place.document]
        drawn.append(Drawn(*_cut(texts[place.document], place, options), document.name, place.token, document.id))
    return drawn, len(places)


def one_line(text: str, eos: str | None) -> str:
    """The text's tokens with single spaces between them. A line break becomes `eos`, if there is one."""
    return " ".join(text.replace("\n", f" {eos or ''} ").split())


def _places(number: int, text: str, is_record: bool, ends_of: TokenEnds, options: PromptsOptions) -> Iterator[_Place]:
    bounds, line_starts, offset = [0], [], 0  # token i lies between bounds[i] and bounds[i + 1]
    for line in text.split("\n")[:-1]:
        ends = ends_of(line)
        if ends and (offset or is_record or not options.eos):
            line_starts.append(len(bounds) - 1)
        bounds += [offset + end for end in ends]
        offset += len(line) + 1
        if options.eos:
            bounds.append(offset)
    starts = line_starts
    if options.after not in (None, options.eos):
        is_mark = [text[start:stop].strip() == options.after for start, stop in pairwise(bounds)]
        starts = [token for token, (before, own) in enumerate(pairwise(is_mark), 1) if before and not own]
    for token in starts:
        join = token + options.prompt_length
        if join + options.continuation_length >= len(bounds):
            break
        at = bounds[join]
        # Pieces of one character end at the same place.
        ends_a_word = (text[at].isspace() or text[at - 1] == "\n") and bounds[join + 1] > at
        if ends_a_word or not options.prompt_length:
            yield _Place(number, token, bounds[token], at, bounds[join + options.continuation_length])


def _cut(text: str, place: _Place, options: PromptsOptions) -> tuple[str, str]:
    """The prompt and the continuation. The continuation has the space between them, as generated text does."""
    prompt, rest = text[place.start : place.join].lstrip(" \t" if options.eos else None), text[place.join : place.stop]
    if options.eos:
        prompt, rest = one_line(prompt, options.eos), one_line(rest, options.eos)
    if not options.prompt_length:
        prompt, rest = options.after or options.eos or "", rest.lstrip()
    if prompt and not rest[:1].isspace() and prompt.split()[-1] != options.eos:
        rest = f" {rest}"
    if not options.detokenize:
        return prompt, rest
    plain, whole = detokenize(prompt, options.eos), detokenize(f"{prompt} {rest}", options.eos)
    return plain, whole[len(plain) :] if whole.startswith(plain) else f" {detokenize(rest, options.eos)}"


def lost_their_spaces(pairs: Sequence[tuple[str, str]]) -> bool:
    """Whether no text has a space after its prompt, although most begin with a word and the language has spaces."""
    firsts = [text[0] for prompt, text in pairs if prompt[-1:].strip() and text]
    spaces_words = any(" " in text for _, text in pairs)
    return spaces_words and " " not in firsts and 2 * sum(map(str.isalnum, firsts)) > len(firsts)
