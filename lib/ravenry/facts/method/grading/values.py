"""Dates and numbers, respelled so that equal values are equal words."""

from __future__ import annotations

import re
from collections.abc import Collection
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from functools import lru_cache

from dateutil import parser
from text_to_num import alpha2digit

MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?"
    r"|(?:nov|dec)(?:ember)?)"
)
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DATE = re.compile(
    r"(?<![\w.])(?:\+?(?P<iso>\d{4}[-/]\d\d?[-/]\d\d?)(?:[T ]\d\d:\d\d[\d:.]*(?:Z|[+-]\d\d:?\d\d)?)?"
    rf"|(?P<figures>\d\d?([./-])\d\d?\3\d{{4}})|{_DAY}(?: of |[ -]){MONTH}\.?,?[ -]\d{{4}}"
    rf"|{MONTH}\.? (?:the )?{_DAY},? \d{{4}}|(?P<month>{MONTH}\.?,? (?:of )?\d{{4}}|\d{{4}}-0\d))(?!\w)",
    re.IGNORECASE,
)
_SCALES = {"thousand": 3, "million": 6, "billion": 9, "trillion": 12}
_NUMBER = re.compile(
    r"(?P<sign>(?<![\w)])(?<!\d )[-\u2212\u2013]|\b(?:minus|negative) )?(?<![\w.,])"
    rf"(?P<digits>(?:\d{{1,3}}(?:,\d{{3}})+|\d+)(?:\.\d+)?)(?![.,]?\d)(?: (?P<scale>{'|'.join(_SCALES)})\b)?",
    re.IGNORECASE,
)
_NO_NUMBER = re.compile(rf"((?<=\d )(?:{'|'.join(_SCALES)})|\bone of\b|\b(?:no|the|this|that|which) one\b)", re.I)
_YEAR = re.compile(r"\d{4}")


@lru_cache(1 << 16)
def is_value(label: str) -> bool:
    """Whether it is a date, or a number with at most a unit. A title such as Catch-22 or One Direction is neither."""
    return bool(_DATE.fullmatch(label) or _NUMBER.match(label) or _NUMBER.fullmatch(_in_digits(label)))


def is_year(label: str) -> bool:
    return bool(_YEAR.fullmatch(label))


def respelled(text: str, expected: Collection[str] = ()) -> str:
    """`14 March 1879` becomes `1879 m03 d14`, so that it also holds its year and its month. `-40` becomes `minus40`.

    A date such as 3/4/1879 has two readings. It gets the one that is `expected`, if either is.
    """
    dated = _DATE.sub(lambda found: _date(found, expected), text)
    return _NUMBER.sub(_number, _in_digits(dated))


def _in_digits(text: str) -> str:
    pieces = _NO_NUMBER.split(text)
    return "".join(piece if at % 2 else alpha2digit(piece, "en", threshold=0) for at, piece in enumerate(pieces))


def _date(found: re.Match[str], expected: Collection[str]) -> str:
    readings = []
    for day_first in (True, False) if found["figures"] else (False,):
        with suppress(ValueError, OverflowError):
            written = re.sub(r"(?i)\b(of|the) ", "", found["iso"] or found[0])
            date = parser.parse(written, default=datetime(2000, 1, 1), dayfirst=day_first)
            readings.append(f"{date.year} m{date.month:02}" + f" d{date.day:02}" * (not found["month"]))
    return max(readings, key=expected.__contains__, default=found[0])


def _number(found: re.Match[str]) -> str:
    value = Decimal(found["digits"].replace(",", "")).scaleb(_SCALES.get((found["scale"] or "").lower(), 0))
    digits = f"{value.normalize():f}" if found["scale"] or "." in found["digits"] else found["digits"]
    return f"minus{digits.replace(',', '').replace('.', 'p')}" if found["sign"] else digits
