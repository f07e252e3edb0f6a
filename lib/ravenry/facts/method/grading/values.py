"""Dates and numbers, respelled so that equal values are equal words."""

from __future__ import annotations

import re
from decimal import Decimal
from functools import lru_cache

from text_to_num import alpha2digit

_MONTH_NAMES = "January February March April May June July August September October November December"
_MONTHS = {name[:size]: number for number, name in enumerate(_MONTH_NAMES.split(), 1) for size in (None, 3)}
_MONTH = rf"(?:{'|'.join(_MONTHS)}|Sept)\b\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?\b"
_DATE = re.compile(
    r"(?<![\w.])(?:\+?(?P<iso>\d{4}[-/]\d\d?[-/]\d\d?|\d{4}-0\d\b)(?:[T ]\d\d:\d\d[\d:.]*Z?)?"
    r"|(?P<figures>\d\d?([./-])\d\d?\3\d{4})"
    rf"|(?:{_DAY}(?: of |[ -]){_MONTH}|{_MONTH} (?:the )?{_DAY}|{_MONTH}(?=,? (?:of )?\d))"
    r"(?:,?[ -](?:of )?\d{3,4}\b)?)",
    re.IGNORECASE,
)
_SCALES = {"thousand": 3, "million": 6, "billion": 9, "trillion": 12}
_NUMBER = re.compile(
    r"(?P<sign>(?<![\w)])(?<!\d )[-\u2212]|\b(?:minus|negative) )?(?<![\w.,])(?P<digits>(?:\d{1,3}(?:,\d{3})+|\d+)"
    rf"(?:\.\d+)?)(?![.,]?\d)(?:st|nd|rd|th)?(?: (?P<scale>{'|'.join(_SCALES)})\b)?",
    re.IGNORECASE,
)
_IN_WORDS = re.compile(
    r"(?i)\b(?!one of\b)(?<!no )(?!(?<=the )one)(?:(?:zero|one|two|three|four|five|six|seven|eight|nine|ten"
    r"|eleven|twelve|third|fourth|fifth|sixth|seventh|eighth|ninth|tenth"
    r"|(?:thir|four|fif|six|seven|eigh|nine)teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty)\b"
    r"(?:[ -](?:hundred|thousand|million|billion)\b(?: and)?)*[ -]?)+"
)
_SHORT_RANGE = re.compile(r"\b(1\d|20)(\d\d)(?:\u2013|-(?=[2-9]))(\d\d)(?![\d-])")
"""Years, as in 1632-53."""
MONTH_OR_DAY = re.compile(r"[md]\d\d")


@lru_cache(1 << 16)
def has_value(label: str) -> bool:
    return bool(re.search(r"\b\d", label) or _IN_WORDS.search(label))


def respelled(text: str, expected: str = "") -> str:
    """`14 March 1879` becomes `1879 m03 d14`, so that it also holds its year and its month. `-40` becomes `minus40`.

    A date such as 3/4/1879 has two readings. It gets the one that is `expected`, if either is.
    """
    text = _SHORT_RANGE.sub(r"\1\2 \1\3", text.replace("\u00a0", " "))
    dated = _DATE.sub(lambda found: _date(found, expected), text)
    return _NUMBER.sub(_number, _IN_WORDS.sub(lambda found: alpha2digit(found[0], "en", threshold=0), dated))


def _date(found: re.Match[str], expected: str) -> str:
    numbers = re.findall(r"\d+", found["iso"] or found[0])
    if found["iso"]:
        return _spelled_date(*numbers)
    if found["figures"]:
        one, other, year = numbers
        readings = [_spelled_date(year, *own) for own in ((other, one), (one, other)) if int(own[0]) <= 12]
        return max(readings, key=expected.__contains__, default=found[0])
    month = next(number for name, number in _MONTHS.items() if name.lower() in found[0].lower())
    year = numbers.pop() if numbers and len(numbers[-1]) > 2 else ""
    return _spelled_date(year, str(month), *numbers).strip()


def _spelled_date(year: str, month: str, day: str = "") -> str:
    return f"{year} m{month:0>2}" + (day and f" d{day:0>2}")


def _number(found: re.Match[str]) -> str:
    value = Decimal(found["digits"].replace(",", "")).scaleb(_SCALES.get((found["scale"] or "").lower(), 0))
    digits = f"{value.normalize():f}" if found["scale"] or "." in found["digits"] else found["digits"]
    return f"minus{digits.replace(',', '').replace('.', 'p')}" if found["sign"] else digits
