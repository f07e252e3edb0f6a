"""How long an exact run must be to start an alignment. In a table or a loop, a few equal words in a row are chance.

A run starts one if it has a seed's length and holds 24 bits of information, as any seed of ordinary prose does:

| A token of the text | Bits |
|---|---|
| A word | 15 |
| A number | 3.3 for each digit, up to 15 |
| A lone Latin letter | 4.7 |
| A number or letter that is `k` of the 17 tokens around it, for `k` of 3 or more | At most log2(17 / `k`) |
| One of 8 tokens in a row that have only `k` different ones, for `k` up to 3 | At most log2(`k`) |
| One that continues a loop of up to 4 tokens | 0 |

So it takes 8 digits in a row, or about 24 zeros and ones. A run that is as long as the shortest copy that counts, or
has 32 tokens, is always enough, unless it is nothing but a loop. Loops start no alignment, but in `trace` an exact run
goes on through them. All of this depends on the text alone, and not on the corpus. It is the soft masking of BLAST.
"""

from __future__ import annotations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ravenry.corpus.tokens import Ints, Longs
from ravenry.runtime.jit import inline, kernel

LONGEST_START = 32
"""No run needs more tokens. A chain's margin must hold that many beyond the longest gap."""
LONGEST_LOOP = 4
LOOP = 0
"""In place of a length, where nothing but a loop starts."""
WORD_BITS = 15.0
_ENOUGH_BITS = 24.0
_DIGIT_BITS, _LETTER_BITS = 3.3, 4.7
_REACH, _LEAST_RECURRENCES = 8, 3
_LEAST_LOOPED = 4
_STRETCH, _FEW_DIFFERENT = 8, 3
_SUBWORD_MARK = "^[\u0120\u2581]"

Bits = NDArray[np.float32]
Lengths = NDArray[np.uint8]


def word_bits(words: pa.Array) -> Bits:
    """Give the information in each word of a vocabulary. One more entry serves the unknown words."""
    bare = pc.replace_substring_regex(words, _SUBWORD_MARK, "")
    is_number = pc.utf8_is_decimal(bare).to_numpy(zero_copy_only=False)
    is_letter = pc.match_substring_regex(bare, "^[A-Za-z]$").to_numpy(zero_copy_only=False)
    of_digits = np.minimum(_DIGIT_BITS * pc.utf8_length(bare).to_numpy(), WORD_BITS)
    return np.append(np.select([is_number, is_letter], [of_digits, _LETTER_BITS], WORD_BITS), WORD_BITS).astype("f4")


@kernel
def least_lengths(ids: Ints, stops: Longs, bits: Bits, seed: int, enough: Longs, longest_loop: int) -> Lengths:
    """Give the length that a run needs if it starts at each token, or `LOOP`. No text needs more than its `enough`."""
    lengths, start = np.empty(len(ids), np.uint8), 0
    for text, stop in enumerate(stops):
        words, longest = ids[start:stop], max(min(enough[text], LONGEST_START), seed)
        information, looping = _information(words, bits), _loop_lengths(words, min(longest_loop, longest - seed))
        for first in range(len(words)):
            length, total = 0, 0.0
            while length < longest and total < _ENOUGH_BITS:
                total += information[first + length] if first + length < len(words) else 0.0
                length += 1
            lengths[start + first] = LOOP if looping[first] >= longest else max(length, seed)
        start = stop
    return lengths


@kernel
def _information(words: Ints, bits: Bits) -> Bits:
    information = bits[words]
    for at in range(len(words)):
        recurrences = 0
        for near in range(max(at - _REACH, 0), min(at + _REACH + 1, len(words))):
            recurrences += words[near] == words[at]
        if recurrences >= _LEAST_RECURRENCES and bits[words[at]] < WORD_BITS:
            information[at] = min(information[at], np.log2((2 * _REACH + 1) / recurrences))
    for first in range(len(words) - _STRETCH + 1):
        different = _count_different(words[first : first + _STRETCH])
        for at in range(first, first + _STRETCH * (different <= _FEW_DIFFERENT)):
            information[at] = min(information[at], np.log2(different))
    for period in range(1, LONGEST_LOOP + 1):
        looped = 0
        for at in range(period, len(words)):
            looped = looped + 1 if words[at] == words[at - period] else 0
            if looped >= _LEAST_LOOPED:
                information[at] = 0
    return information


@inline
def _count_different(words: Ints) -> int:
    """Count only until they are more than a few."""
    count = 0
    for at in range(len(words)):
        is_new = True
        for earlier in range(at):
            is_new &= words[earlier] != words[at]
        count += is_new
        if count > _FEW_DIFFERENT:
            break
    return count


@kernel
def _loop_lengths(words: Ints, longest_loop: int) -> Ints:
    """Give the most tokens from each on that are turns of one loop, or 0 if there is less than a second turn."""
    lengths = np.zeros(len(words), np.int32)
    for period in range(1, longest_loop + 1):
        looped = 0
        for at in range(len(words) - period - 1, -1, -1):
            looped = looped + 1 if words[at] == words[at + period] else 0
            if looped >= period:
                lengths[at] = max(lengths[at], looped + period)
    return lengths
