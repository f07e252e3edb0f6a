"""Phone numbers, payment cards and IPv4 addresses.

| Kind | Is found | Spellings that are one value |
|---|---|---|
| `phone` | With a country code, at a length that libphonenumber allows. In the national layout of North America, Australia, Britain, France, Germany, India, Japan or the Netherlands. In any layout after a word such as "phone". | Any separators, and with or without the country code |
| `card` | With a known issuer's first digits and length, and Luhn's check digit | Any separators |
| `ip` | Unless it is a loopback, a network, a mask or a private gateway, or looks like a version | |

A number after a word such as "order" or "version" is no value, and neither is a plain run of digits that is no card.
If the same digits are a value anywhere else, they count as a copy of it. Part of a longer number never counts.
"""  # noqa: E501

from __future__ import annotations

import ipaddress
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

import phonenumbers
import re2
from stdnum import luhn

from ravenry.privacy.method.mentions import CARD, IP, PHONE, Mention, text_after, text_before

_DASHES = "\u2010\u2011\u2012\u2013\u2212"
_AS_ASCII = str.maketrans("\n" + _DASHES, " " + "-" * len(_DASHES))
_RUN = re2.compile(rf"[+(]{{0,2}}\d(?:(?:\)\n|[ ()./+{_DASHES}-]){{0,3}}\d){{6,}}|\d+\.\d+\.\d+\.\d+".encode())
_DECIMALS = re.compile(rb"\(*\d+\.\d+(?:[ ()/-]+\d+\.\d+)*")
_STARTS = r"(?<![A-Za-z0-9])(?<![A-Za-z0-9][-_])(?<!\d\.)"
_ENDS = r"(?=x\d|(?![A-Za-z0-9]|[-_][A-Za-z0-9]|\.\d))"
_SHAPE = re.compile(
    rf"""{_STARTS}(?:
      (?P<ip>\d{{1,3}}(?:\.\d{{1,3}}){{3}})
    | (?P<international>(?:\(?\+|\(?00|011[ -](?=\d\d?\d?[ -](?:[ -]?\d){{9}}))[1-9](?:[ ()./-]{{0,3}}\d){{6,16}})
    | (?P<card>[2-6]\d{{3}}(?P<gap>[ .+-]|[ ]-?[ ])(?:\d{{4}}(?P=gap)\d{{4}}(?P=gap)\d{{4}}|\d{{6}}(?P=gap)\d{{4,5}}))
    | (?P<american>(?:1[ .-]?)?\(\d{{3}}\)[ +-]{{0,2}}\d{{3}}[ .+-]?\d{{4}}
        | (?:1[ -]|1\.(?=\d+\.))?\d{{3}}(?:[ /-]\d{{3}}-|\.\d{{3}}\.|[ ]\d{{3}}[ ])\d{{4}})
    | (?P<national>\(?0[1-9]\d{{0,3}}[ )./-]{{1,3}}\d{{2,8}}(?:[ .-]\d{{2,8}}){{0,3}})
    | (?P<plain>\d{{9,19}})
    ){_ENDS}""",
    re.VERBOSE | re.ASCII,
)
_WHOLE_RUN = re.compile(rf"{_STARTS}(?P<other>\(?\d[\d ().-]{{6,26}}\d){_ENDS}(?![ ().-]*\d)", re.ASCII)
_EXIT_CODE = re.compile(r"^(?:011\b|[(+0]+)")
_DATE = re.compile(r"(?:19|20)\d\d([./-])[01]?\d\1[0-3]?\d\b|[0-3]?\d([./-])[0-3]?\d\2(?:19|20)\d\d\b")
_PHONE_CUE = re.compile(
    r"(?:phone|tel[eé]fon|(?<![a-z])(?:t[eé]l|fax|mobile|whatsapp|msisdn|contact.(?:no|number))(?![a-z])|电话|電話|手机)[^\d\n]{0,24}\n?\Z"
    r"|\b(?:call|ring|dial|reach)(?:ing|ed)?(?: [a-z]+){0,3}:? \Z|\bcell: \Z",
    re.IGNORECASE,
)
_ADDRESS_CUE = re.compile(r"(?:(?<![a-z])ip(?:v4)?(?![a-z])|addr|host|server|dns)[^\d\n]{0,20}\Z|://\Z", re.IGNORECASE)
_OTHER_CUE = re.compile(
    r"(?:(?<![a-z])(?:order|invoice|ref|reference|sku|isbn|serial|tracking|ticket|part|item|id|po|transaction|"
    r"confirmation|booking|version|ver|release|build|firmware|section|oid|objectidentifier)"
    r"(?:[\W_]{0,3}(?:no|number|num|id|code|is|was)\b)*[\W_]{0,6}|[=<>~]= ?)\Z",
    re.IGNORECASE,
)
_ISSUED = re.compile(
    r"4\d{15}|(?:5[1-5]|2[2-7])\d{14}|3[47]\d{13}|3(?:0[0-5]|[68]\d)\d{11}|(?:6011|6[245]\d\d|35[2-8]\d)\d{12}"
)
_NATIONAL_REGIONS = ("GB", "FR", "DE", "AU", "IN", "JP", "NL")
_SMALL_OCTET = 31
_CACHED = 1 << 14


class _Candidate(NamedTuple):
    written: str
    before: str
    after: str

    @property
    def digits(self) -> str:
        return _digits(self.written)

    @property
    def is_called_otherwise(self) -> bool:
        return bool(_OTHER_CUE.search(self.before))

    @property
    def is_called_phone(self) -> bool:
        return bool(_PHONE_CUE.search(self.before)) and not self.is_called_otherwise

    @property
    def is_among_numbers(self) -> bool:
        """Whether only spaces part its groups from those of other numbers, as in a row of a table."""
        is_spaced = self.written.replace(" ", "").isdecimal()
        return is_spaced and bool(re.search(r"\d +\Z", self.before) or re.match(r" +\d{3}", self.after))


class _Reading(NamedTuple):
    kind: str
    value: str
    is_sure: bool
    length: int | None = None
    """How many of the candidate's characters it takes, if not all."""


def find_numbers(data: bytes) -> Iterator[Mention]:
    for run in _RUN.finditer(data):
        start, end = run.span()
        if not _DECIMALS.fullmatch(data, start, end):
            yield from _mentions_in_run(data, start, end)


@lru_cache(_CACHED)
def shorter_forms(value: str) -> tuple[str, ...]:
    """The digits that people write for a phone number when they leave out its plus sign or its country code."""
    if re.fullmatch(r"1[2-9]\d{9}", value):
        return (value[1:],)
    number = _parsed(value) if re.fullmatch(r"\+\d+", value) else None
    if number is None:
        return ()
    national = _digits(phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.NATIONAL))
    is_indian = number.country_code == 91  # whose leading zero is as often left out
    return value[1:], national, *([national.lstrip("0")] if is_indian else [])


def _mentions_in_run(data: bytes, start: int, end: int) -> Iterator[Mention]:
    """A run of digits and separators may hold several numbers. If none has a known shape, it is read as one."""
    before, run = text_before(data, start), data[start:end].decode()
    text = before + run.translate(_AS_ASCII) + text_after(data, end)
    position, stop = len(before), len(before) + len(run)
    is_ascii = run.isascii()

    def in_bytes(at: int) -> int:
        return start + (at - len(before) if is_ascii else len(run[: at - len(before)].encode()))

    shape = _SHAPE.search(text, position)
    if shape is None or shape.start() >= stop:
        shape = _WHOLE_RUN.match(text, position)
    while shape and shape.start() < stop:
        first, last = shape.span()
        candidate = _Candidate(shape[0], text[max(first - 48, 0) : first], text[last : last + 8])
        if reading := _READERS[shape.lastgroup or ""](candidate):
            last = first + (reading.length or len(candidate.written))
            yield Mention(in_bytes(first), in_bytes(last), reading.kind, reading.value, reading.is_sure)
        shape = _SHAPE.search(text, last)


def _read_ip(candidate: _Candidate) -> _Reading | None:
    try:
        address = ipaddress.IPv4Address(candidate.written)
    except ValueError:
        return _read_other(candidate)
    first, *_, last = octets = address.packed
    is_gateway = last in (1, 255) and first in (10, 172, 192) and address.is_private and octets[1:3] != b"\0\2"
    if first in (0, 127) or first >= 224 or last == 0 or is_gateway or address.is_link_local:
        return None
    is_large = first > _SMALL_OCTET or sum(octet > _SMALL_OCTET for octet in octets) > 1
    is_likely = is_large or bool(_ADDRESS_CUE.search(candidate.before))
    return _Reading(IP, candidate.written, is_likely and not candidate.is_called_otherwise)


def _read_international(candidate: _Candidate) -> _Reading | None:
    """The longest start of it that is a number in use, or else the longest that could be one."""
    has_plus = "+" in candidate.written
    parsed = {own: _parsed("+" + _EXIT_CODE.sub("", own)) for own in _shortenings(candidate.written)}
    possible = {own: number for own, number in parsed.items() if number is not None}
    valid = [own for own, number in possible.items() if phonenumbers.is_valid_number(number)]
    if not possible:
        return _read_other(candidate)
    written = next(iter(valid or possible))
    number = possible[written]
    value = phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164)
    groups = re.findall(r"\d+", _EXIT_CODE.sub("", written))
    is_laid_out = groups[0] == str(number.country_code) and len(groups) > 1
    is_decimal = bool(re.search(r"^\W*\d+\.\d+$|\.\d+ \d|^0\d+-\d+\.\d+$", written))
    is_likely = (is_laid_out or bool(valid) or re.fullmatch(r"\+1[2-9]\d{9}", value)) if has_plus else False
    is_sure = (is_likely or (is_laid_out and bool(valid))) and not is_decimal
    return _Reading(PHONE, value, bool(is_sure or candidate.is_called_phone), len(written))


def _read_card(candidate: _Candidate) -> _Reading | None:
    if re.search(r"\b\d{4} \Z", candidate.before) or re.match(r" \d{4}\b(?![./-])", candidate.after):
        return None
    return _Reading(CARD, candidate.digits, _is_card(candidate))


def _read_american(candidate: _Candidate) -> _Reading | None:
    digits, written = candidate.digits, candidate.written
    value = f"+{digits}" if len(digits) == 11 else digits
    if "(" in written or candidate.is_called_phone:
        return _Reading(PHONE, value, True)
    if candidate.is_among_numbers:
        return None
    is_likely = digits[-10] > "1" and (digits[-7] > "1" or "-" in written or "." in written)
    return _Reading(PHONE, value, is_likely and (len(digits) == 11 or not candidate.is_called_otherwise))


def _read_national(candidate: _Candidate) -> _Reading | None:
    """One that starts with a trunk prefix, 0."""
    if re.search(r"\b\d{1,4}/\Z", candidate.before) and "/" in candidate.written:  # the rest of a date
        return None
    for written in _shortenings(candidate.written):
        shortened = _Candidate(written, candidate.before, candidate.written[len(written) :] + candidate.after)
        is_in_list = re.match(r" [\da-f]{2}\b", shortened.after) or re.search(r"(\[|\b[a-f]{2} )\Z", candidate.before)
        is_bytes = is_in_list and re.fullmatch(r"\d\d( \d\d)+", written)
        if _has_national_layout(written) and not is_bytes and not shortened.is_among_numbers:
            return _Reading(PHONE, shortened.digits, not candidate.is_called_otherwise, len(written))
    return _read_other(candidate)


def _read_plain(candidate: _Candidate) -> _Reading | None:
    return _Reading(CARD, candidate.digits, True) if _is_card(candidate) else _read_other(candidate)


def _read_other(candidate: _Candidate) -> _Reading | None:
    digits = candidate.digits
    if _DATE.match(candidate.written.lstrip("(")):
        return None
    if 7 <= len(digits) <= 15 and len(set(digits)) > 2 and candidate.is_called_phone:
        return _Reading(PHONE, digits, True)
    return _Reading(PHONE, digits, False) if len(digits) >= 9 or not candidate.written.isdecimal() else None


_READERS: dict[str, Callable[[_Candidate], _Reading | None]] = {
    "ip": _read_ip,
    "international": _read_international,
    "card": _read_card,
    "american": _read_american,
    "national": _read_national,
    "plain": _read_plain,
    "other": _read_other,
}


def _is_card(candidate: _Candidate) -> bool:
    digits = candidate.digits
    if not (_ISSUED.fullmatch(digits) and luhn.is_valid(digits)):
        return False
    is_called_card = re.search(r"card|visa|amex", candidate.before, re.IGNORECASE)
    is_in_formula = re.search(r"[-+*/(\[#]\Z|\d, +\Z", candidate.before) and candidate.written.isdecimal()
    return not candidate.is_called_otherwise and bool(is_called_card or not is_in_formula)


def _shortenings(written: str) -> list[str]:
    """It and its starts that end before a space or a slash, the longest first. What follows a number may be another."""
    return [written, *(written[: space.start()] for space in reversed(list(re.finditer(r"(?<=\d)[ /]", written))))]


@lru_cache(_CACHED)
def _parsed(written: str, region: str | None = None) -> phonenumbers.PhoneNumber | None:
    """The number, if it has a length that its country uses."""
    try:
        number = phonenumbers.parse(written, region)
    except phonenumbers.NumberParseException:
        return None
    reason = phonenumbers.is_possible_number_with_reason(number)
    return number if reason == phonenumbers.ValidationResult.IS_POSSIBLE and len(_digits(written)) > 7 else None


@lru_cache(_CACHED)
def _has_national_layout(written: str) -> bool:
    """Whether its digits are grouped as some country groups them."""
    if len(_digits(written)) not in (10, 11, 12) or _DATE.match(written) or re.search(r"\.\d{3}", written):
        return False
    numbers = filter(None, (_parsed(written, region) for region in _NATIONAL_REGIONS))
    layouts = (phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.NATIONAL) for number in numbers)
    return any(re.findall(r"\d+", layout) == re.findall(r"\d+", written) for layout in layouts)


def _digits(text: str) -> str:
    return re.sub(r"\D", "", text)
