"""The quick way from columns to documents. Only the rows that hold more than their main text become Python objects."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ravenry.io.arrow_values import holds_text, is_json, is_string
from ravenry.io.blocks import BLOCK_BYTES, MAX_RECORD_BYTES, TOO_LARGE, BadInput, Records
from ravenry.io.field_kinds import LONG_VALUE, is_label, numbers_are_text
from ravenry.io.metadata import WRAPPERS
from ravenry.io.row_text import RowText

_Longs = NDArray[np.int64]
_MANY_WORDS = 1 << 20
_ROW_OVERHEAD_BYTES = 64


class ColumnRows(NamedTuple):
    """Some rows as columns, with no struct among them but turns."""

    table: pa.Table
    numbers: _Longs
    ids: pa.Array | None
    rows_of: Callable[[Sequence[int]], list[Any]]
    """Gives the rows at these places as Python objects."""
    where: Callable[[int], int | str]
    lines: _Longs | None = None
    fields_of: Callable[[Sequence[int]], list[Any]] | None = None
    """As `rows_of`, but it may leave out what is no metadata."""


class Composed(NamedTuple):
    """The rows whose document may be anything but the string in their main column."""

    from_objects: NDArray[np.bool_]
    """Those that must become Python objects. It errs on the side of too many."""
    with_one_field: dict[str, _Longs]
    """Those that have just one more string that may be text, such as a title, by its column."""


def rows_to_compose(table: pa.Table, row_text: RowText, *, is_validated: bool = False) -> Composed:
    columns = row_text.columns
    assert columns is not None
    if columns.speakers or columns.text not in table.column_names:
        return Composed(np.ones(len(table), np.bool_), {})
    chosen, fields, strings = np.zeros(len(table), np.bool_), np.zeros(len(table), np.int32), {}

    def is_plain(field: pa.Field, column: pa.ChunkedArray) -> bool:
        return is_string(field.type) and not is_json(field) and (is_validated or _is_valid(_as_bytes(column)))

    for field, column in zip(table.schema, table.columns, strict=True):
        if field.name == columns.text:
            chosen |= _is_null(column) if is_plain(field, column) else True
        elif row_text.wanted.reads_other_fields:
            may_be_text = _most_words(field, column) >= row_text.least_words(field.name)
            is_simple = may_be_text.any() and "." not in field.name and field.name not in WRAPPERS
            if is_simple and row_text.has_plain_main_text and is_plain(field, column):
                strings[field.name] = may_be_text
                fields += may_be_text
            else:
                chosen |= may_be_text
    chosen |= fields > 1
    return Composed(chosen, {name: np.flatnonzero(own & ~chosen) for name, own in strings.items()})


def column_blocks(rows: ColumnRows, row_text: RowText, composed: Composed) -> Iterator[Records]:
    """The documents of these rows, given their `rows_to_compose`. There is always at least one block."""
    texts, kept = _texts(rows, row_text, composed)
    sizes = _sizes(texts)
    if len(sizes) and sizes.max() > MAX_RECORD_BYTES:
        raise BadInput(TOO_LARGE, rows.where(int(kept[sizes.argmax()])), "Break it into several rows.")
    groups = np.cumsum(sizes + _ROW_OVERHEAD_BYTES) // BLOCK_BYTES
    is_small = not len(groups) or groups[-1] < 2
    cuts = [0, *([] if is_small else (np.flatnonzero(np.diff(groups)) + 1).tolist()), len(kept)]
    for start, stop in pairwise(cuts):
        own, is_whole = kept[start:stop], stop - start == len(rows.numbers)
        strings = texts if stop - start == len(texts) else texts.take(np.arange(start, stop))
        block = Records(
            strings.cast(pa.binary()).view(pa.string()),
            rows.numbers[own],
            rows.ids if rows.ids is None or is_whole else rows.ids.take(own),
            None if rows.lines is None else rows.lines[own],
        )
        row_text.attach_fields(block, _picker(rows.fields_of or rows.rows_of, own))
        yield block


def _picker(rows_of: Callable[[Sequence[int]], list[Any]], places: _Longs) -> Callable[[Sequence[int]], list[Any]]:
    return lambda numbers: rows_of(places[np.asarray(numbers, np.int64)].tolist())


def _texts(rows: ColumnRows, row_text: RowText, composed: Composed) -> tuple[pa.Array, _Longs]:
    """The documents as bytes, and the place of each among the rows."""
    assert row_text.columns is not None
    from_objects, main = composed.from_objects.copy(), pa.array([], pa.large_binary())
    if not from_objects.all():
        main = _as_bytes(rows.table[row_text.columns.text])
    if composed.with_one_field and len(main):
        main, undecided = _with_one_field(main, rows.table, row_text, composed.with_one_field)
        from_objects[undecided] = True
    plain, others = np.flatnonzero(~from_objects), np.flatnonzero(from_objects).tolist()
    if not others:
        return main, plain
    made = {
        place: row_text.document(row, rows.where(place))
        for place, row in zip(others, rows.rows_of(others), strict=True)
    }
    made = {place: text for place, text in made.items() if text is not None}
    texts = pa.array(list(made.values()), pa.large_string()).cast(pa.large_binary())
    places = np.concatenate([plain, np.fromiter(made, np.int64)])
    if not len(plain):
        return texts, places
    order = np.argsort(places)
    return pa.concat_arrays([main.take(plain), texts]).take(order), places[order]


def _with_one_field(
    main: pa.Array, table: pa.Table, row_text: RowText, places: dict[str, _Longs]
) -> tuple[pa.Array, list[int]]:
    """The texts, each with its row's other field; and the rows that must become objects after all."""
    texts, undecided = main.to_pylist(), []
    for name, own in places.items():
        values = _as_bytes(table[name]).cast(pa.large_string()).to_pylist()
        for place in own.tolist():
            rest = row_text.after_main_text(texts[place], name, values[place])
            if rest is None:
                undecided.append(place)
            elif rest:
                texts[place] += rest.encode()
    return pa.array(texts, pa.large_binary()), undecided


def _most_words(field: pa.Field, column: pa.ChunkedArray | pa.Array) -> _Longs:
    """For each row, a number that the words of its value do not exceed."""
    kind = field.type
    if not holds_text(kind):
        return ~_is_null(column) * (_MANY_WORDS if numbers_are_text(field.name) else 0)
    if is_string(kind) and not (is_json(field) or field.name in WRAPPERS):
        return _most_words_of_strings(_as_bytes(column))
    if is_json(field) and is_label(field.name):
        return _most_words_of_strings(_as_bytes(column))
    if (pa.types.is_list(kind) or pa.types.is_large_list(kind)) and is_string(kind.value_type):
        lists = _whole(column)
        words = _most_words_of_strings(_as_bytes(lists.flatten()))
        owners = np.repeat(np.arange(len(lists)), lists.value_lengths().fill_null(0).to_numpy())
        return np.bincount(owners, words, len(lists)).astype(np.int64)
    return ~_is_null(column) * _MANY_WORDS


def _most_words_of_strings(strings: pa.Array) -> _Longs:
    """One more than the bytes that may be a space, or start a character that counts as a word."""
    offsets = _offsets(strings)
    sizes = np.diff(offsets)
    words = np.where(sizes > LONG_VALUE, _MANY_WORDS, sizes > 0)
    if offsets[-1] > offsets[0]:
        data = np.frombuffer(strings.buffers()[2], np.uint8, offsets[-1])
        marks = np.flatnonzero(data - np.uint8(0x21) >= 0xC2 - 0x21)
        words += np.diff(np.searchsorted(marks, offsets))
    return words


def _whole(column: pa.ChunkedArray | pa.Array) -> pa.Array:
    if isinstance(column, pa.Array):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def _as_bytes(column: pa.ChunkedArray | pa.Array) -> pa.Array:
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    return _whole(column.cast(pa.large_binary()))


def _offsets(strings: pa.Array) -> _Longs:
    if not len(strings):
        return np.zeros(1, np.int64)
    return np.frombuffer(strings.buffers()[1], np.int64, len(strings) + 1, 8 * strings.offset)


def _sizes(strings: pa.Array) -> _Longs:
    return np.diff(_offsets(strings))


def _is_null(column: pa.ChunkedArray | pa.Array) -> NDArray[np.bool_]:
    if not column.null_count:
        return np.zeros(len(column), np.bool_)
    return _whole(column).is_null().to_numpy(zero_copy_only=False)


def _is_valid(strings: pa.Array) -> bool:
    try:
        strings.cast(pa.large_string())
    except pa.ArrowInvalid:
        return False
    return True
