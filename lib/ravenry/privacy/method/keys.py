"""Keys, tokens and passwords, which all have the kind `key`. None is ever checked against a service.

- A string in a provider's own format is a key: those that detect-secrets knows, some newer ones, a JSON Web Token, and
  the body of a private key in PEM.
- A random-looking string of 16 characters or more is a key after a name such as `api_key`, "token" or "Bearer".
- After "password", or in a URL, 8 characters with a letter and a digit are enough.

A random-looking string with no such name might be a hash, so it counts only if it is a key somewhere else.
"""

from __future__ import annotations

import re
from collections.abc import Container, Iterator
from functools import cache

import re2
from detect_secrets.filters.heuristic import is_sequential_string
from detect_secrets.plugins import aws, discord, mailchimp, pypi_token, sendgrid, slack, stripe, telegram_token

from ravenry.privacy.method.escapes import unescaped
from ravenry.privacy.method.mentions import KEY, Mention, text_after, text_before

_DETECTORS = (
    discord.DiscordBotTokenDetector,
    mailchimp.MailchimpDetector,
    pypi_token.PypiTokenDetector,
    sendgrid.SendGridDetector,
    stripe.StripeDetector,
    telegram_token.TelegramBotTokenDetector,
)
_FORMATS = (
    *(pattern.pattern for detector in _DETECTORS for pattern in detector().denylist),
    *(next(iter(detector().denylist)).pattern for detector in (aws.AWSKeyDetector, slack.SlackDetector)),
    r"(?:gh[pousr]_|github_pat_|glpat-|hf_|npm_|gsk_|xai-|dapi|whsec_|AIza|sk-|[rs]k_(?:live|test)_)[\w-]{20}",
    r"eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8}",
)
_PEM = r"-----BEGIN [A-Z ]*PRIVATE KEY-----(?:\s+[A-Za-z0-9+/]{16,}=*)+"
_FORMATTED = re2.compile(rf"{_PEM}|\b(?:{'|'.join(_FORMATS)})[\w-]*".encode())
_STRING = r"[A-Za-z0-9][\w+/.-]{14,}[A-Za-z0-9]={0,2}"
_SIGN = r"(?:=>|:=|: ?\w+ =|[:=,(>]|(?:(?:for|of|to)(?: [A-Za-z']+){1,3} )?(?:is|was):?)"
_LINK = rf"""(?:["'`*\]]{{0,3}}[ \t]*{_SIGN}[ \t]*\n?[ \t]*|[ \t]+)(?:[bru]["']|["'`*]{{0,3}})"""
_PASSWORD = r"""[^\s"'`<>(){}\[\],;\\]{8,}"""
_KEY_NAME = r"(?:key|token|secret|bearer|credential|auth|authorization: basic)(?:[_-]?(?:id|base))?"
_PARTS = re.compile(
    rf"(?i:{_KEY_NAME}){_LINK}(?P<key>{_STRING})"
    rf"|(?i:passw(?:or)?d|passphrase|pwd|_pass){_LINK}(?P<password>{_PASSWORD})|://[\w.-]*:(?P<in_url>[^\s/@]{{8,}})@".encode()
)
_NAMED = re2.compile(re.sub(rb"\?P<\w+>", b"?:", _PARTS.pattern))
"""The same without groups, which RE2 finds many times faster."""
_NO_SECRET = re.compile(
    r"(?:public|pub|publishable|cache|hash|primary|foreign|sort|partition|idempotency|object|page|next|continuation|"
    r"mon|don|tur|whis|hoc|joc)(?:key)?[ _-]?\Z",
    re.IGNORECASE,
)
_ANY_STRING = re.compile(rb"[A-Za-z0-9][\w+/.-]{6,}[A-Za-z0-9]={0,2}")
_WORD = re.compile(rb"[\w-]{8,}")
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_SWITCH = re.compile(r"[A-Za-z](?=\d)|\d(?=[A-Za-z])")
_PLACEHOLDER = re.compile(r"(.)\1{7}|your|(?-i:[a-z](?:Key|Token)|_KEY|_key|_token)$|^\$|^%|\*\*\*", re.IGNORECASE)


def find_keys(data: bytes) -> Iterator[Mention]:
    for found in _FORMATTED.finditer(data):
        yield from _formatted_key(data, *found.span())
    for found in _NAMED.finditer(data):
        yield from _named_key(data, *found.span())


def find_possible_keys(written: bytes) -> list[Mention]:
    """The strings that would be keys if they had a name. They are far too many to be sought in a corpus."""
    plain = unescaped(written)
    return plain.as_written(_possible_keys(plain.data))


def _possible_keys(data: bytes) -> Iterator[Mention]:
    for found in _ANY_STRING.finditer(data):
        spans = {found.span(), *(own.span() for own in _WORD.finditer(data, *found.span()))}
        for start, end in sorted(spans):
            text = data[start:end].decode()
            if _is_password(text) or looks_random(text):
                yield Mention(start, end, KEY, text, is_sure=False)


def looks_random(text: str) -> bool:
    """Whether a string is unlike a name in code: little of it is words, or it is hard to pronounce."""
    if len(text) < 16 or len(set(text)) < 8 or _PLACEHOLDER.search(text) or is_sequential_string(text):
        return False
    longest = max(re.split(r"[_./-]", text), key=len)
    if len(longest) < 12:
        return len(_SWITCH.findall(text)) >= 6 and _share_in_words(text) < 0.3
    if longest.isalpha() and (longest.islower() or longest.isupper()):  # words may have been run together
        return not _is_pronounceable(longest.lower())
    return _share_in_words(longest) < 0.5


def _formatted_key(data: bytes, start: int, end: int) -> Iterator[Mention]:
    text = data[start:end].decode()
    if text.startswith("-----"):
        body = text.partition("KEY-----")[2].lstrip()
        yield Mention(end - len(body), end, KEY, "".join(body.split()))
    elif re.fullmatch(r"A[A-Z0-9]{19}", text) or looks_random(text):
        yield Mention(start, end, KEY, text)


def _named_key(data: bytes, start: int, end: int) -> Iterator[Mention]:
    parts = _PARTS.match(data, start, end)
    if parts is None or _NO_SECRET.search(text_before(data, start, 20)) or text_after(data, end, 1) in ("(", "["):
        return
    group = parts.lastgroup or ""
    text = re.sub(r"&\w+=.*", "", parts[group].decode(errors="ignore")).rstrip(".:*")
    is_code = re.fullmatch(r"[\d.]+|.*\.[a-z_]{2,}|[a-z]+_\w+=\w+", text)  # a decimal, a file or an argument
    if not is_code and (looks_random(text) or (group != "key" and _is_password(text))):
        yield Mention(parts.start(group), parts.start(group) + len(text.encode()), KEY, text)


def _is_password(text: str) -> bool:
    is_mixed = re.search(r"\d", text) and re.search(r"[A-Za-z]", text)
    return bool(is_mixed) and len(text) >= 8 and not _PLACEHOLDER.search(text) and "passw" not in text.lower()


def _share_in_words(text: str) -> float:
    """In mixed case a long piece is seldom there by chance, so it passes for a word if it can be pronounced."""
    is_mixed = not text.islower() and not text.isupper()
    pieces = [piece.lower() for piece in _PIECE.findall(text) if len(piece) > 2]
    likely = {piece for piece in pieces if is_mixed and len(piece) > 4 and _is_pronounceable(piece)}
    return sum(len(piece) for piece in pieces if piece in likely or piece in _common_words()) / len(text)


@cache
def _common_words() -> Container[str]:
    import wordfreq  # most corpora never need it

    return wordfreq.get_frequency_dict("en", "small")


def _is_pronounceable(letters: str) -> bool:
    """Whether it has vowels enough, and few of the letters that English seldom uses."""
    is_rare = len(re.findall(r"[jxz]|q(?!u)", letters)) > max(1, len(letters) / 8)
    has_vowels = 5 * len(re.findall(r"[aeiouy]", letters)) >= len(letters) and not re.search("[^aeiouy]{5}", letters)
    return has_vowels and not is_rare
