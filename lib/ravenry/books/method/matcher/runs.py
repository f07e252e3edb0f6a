"""The published matching rule, compiled.

A run's parent depends only on the words around it. So each tree of runs can be walked from its root with a stack,
and a match can be traced from its end: no run is ever stored, however repetitive the texts are.
"""

from collections.abc import Iterator

import numpy as np

from ravenry.books.method.matcher.pairs import STEPS, Ids, Seeds
from ravenry.books.method.matcher.rewriting import Positions
from ravenry.runtime.jit import inline, kernel

_COLUMNS = 6
_BATCH_ROWS = (256, 1 << 16)


def find_matches(seeds: Seeds, letters: Positions, min_length: int) -> Iterator[Positions]:
    """Every match, in batches. `letters` counts the output's letters before each word.

    The columns are: start and stop in the output, start and stop in the book, matched words, matched letters.
    """
    stack, cursor = np.empty((len(seeds.output), _COLUMNS), np.int64), np.zeros(3, np.int64)
    rows, most = _BATCH_ROWS
    while True:
        batch = np.empty((rows, _COLUMNS), np.int64)
        if found := _walk(*seeds, letters, min_length, stack, cursor, batch):
            yield batch[:found]
        if found < rows:
            return
        rows = most


@inline
def _parent_step(output: Ids, book: Ids, i: int, j: int) -> int:
    """Which of the steps leads back to the parent of the run that starts here; -1 if none does."""
    for step in range(len(STEPS)):
        end_i, end_j = i - STEPS[step][0], j - STEPS[step][1]
        if (
            output[end_i] == book[end_j]
            and output[end_i - 1] == book[end_j - 1]
            and output[end_i + 1] != book[end_j + 1]
        ):
            return step
    return -1


@inline
def _put(rows: Positions, row: int, values: tuple[int, int, int, int, int, int]) -> None:
    for column in range(_COLUMNS):
        rows[row, column] = values[column]


@kernel
def _walk(
    output: Ids,
    book: Ids,
    places: Ids,
    first: Positions,
    last: Positions,
    letters: Positions,
    min_length: int,
    stack: Positions,
    cursor: Positions,
    batch: Positions,
) -> int:
    """Fill `batch` with matches and return how many. `stack` and `cursor` let the next call carry on."""
    root, seed, depth = cursor
    found = 0
    while found < len(batch):
        while depth == 0 and root < len(first):
            if first[root] + seed == last[root]:
                root, seed = root + 1, 0
                continue
            j = places[first[root] + seed] + 0  # widened to 64 bits, like the rest of the row
            seed += 1
            if output[root - 1] != book[j - 1] and _parent_step(output, book, root, j) < 0:
                _put(stack, 0, (root, root, j, j, 0, 0))
                depth = 1
        if depth == 0:
            break
        depth -= 1
        start_i, run, start_j, j = stack[depth, 0], stack[depth, 1], stack[depth, 2], stack[depth, 3]
        i = run
        while output[i] == book[j]:
            i, j = i + 1, j + 1
        words, matched = stack[depth, 4] + i - run, stack[depth, 5] + letters[i] - letters[run]
        childless = True
        for step in range(len(STEPS) if i - run > 1 else 0):
            next_i, next_j = i - 1 + STEPS[step][0], j - 1 + STEPS[step][1]
            starts_run = output[next_i] == book[next_j] and output[next_i - 1] != book[next_j - 1]
            if starts_run and _parent_step(output, book, next_i, next_j) == step:
                _put(stack, depth, (start_i, next_i, start_j, next_j, words, matched))
                depth, childless = depth + 1, False
        if childless and words >= min_length:
            _put(batch, found, (start_i, i, start_j, j, words, matched))
            found += 1
    cursor[0], cursor[1], cursor[2] = root, seed, depth
    return found


@kernel
def skipped_words(output: Ids, book: Ids, i: int, j: int) -> tuple[list[int], list[int]]:
    """The unmatched positions, in the output and in the book, inside the match that stops at `i` and `j`."""
    in_output, in_book = [0][:0], [0][:0]
    while True:
        while output[i - 1] == book[j - 1]:
            i, j = i - 1, j - 1
        step = _parent_step(output, book, i, j)
        if step < 0:
            return in_output, in_book
        if STEPS[step][0] == 2:
            i -= 1
            in_output.append(i)
        if STEPS[step][1] == 2:
            j -= 1
            in_book.append(j)
