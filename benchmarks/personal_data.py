"""Invented personal data and keys in their usual spellings, and numbers that only look like them."""

import ipaddress
import random
import string
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from stdnum import iban, luhn

KINDS = ("email", "phone", "key", "card", "iban", "ip")
_ALPHANUMERIC = string.ascii_letters + string.digits


class Value(NamedTuple):
    kind: str
    spellings: list[str]
    """Any of them is a copy. The first is the usual one."""
    cue: str = ""
    """What must stand before it, once, for a reader to know what it is."""


def invent(rng: random.Random, kind: str) -> Value:
    return _INVENTORS[kind](rng)


def look_alikes(rng: random.Random) -> Iterator[str]:
    """A date, a version, a hash or an order number in each usual form."""
    year, month, day = rng.randint(1950, 2030), rng.randint(1, 12), rng.randint(1, 28)
    yield f"on {year}-{month:02}-{day:02} {rng.randint(0, 23):02}:{rng.randint(0, 59):02}:{day:02} +0100"
    yield f"dated {day:02}.{month:02}.{year}, or {month:02}/{day:02}/{year}, or {day:02}-{month:02}-{year} {day}"
    yield f"at {rng.randint(10**9, 2 * 10**9)} seconds"
    yield f"version {rng.randint(1, 120)}.{rng.randint(0, 99)}.{rng.randint(0, 250)}.{rng.randint(1, 99)}"
    yield f"upgraded to {rng.randint(1, 20)}.{rng.randint(0, 20)}.{rng.randint(0, 9)}.{rng.randint(1, 99)}"
    yield f"v{rng.randint(1, 99)}.{rng.randint(0, 99)}.{rng.randint(0, 99)}.{rng.randint(1, 99)}"
    yield f"commit {rng.randbytes(20).hex()} and sha256: {rng.randbytes(32).hex()}"
    yield "request " + "-".join(rng.randbytes(size).hex() for size in (4, 2, 2, 2, 6))
    yield f"order {_digits(rng, 3)}-{_digits(rng, 7)}-{_digits(rng, 7)}, or ORD-{_digits(rng, 3)}-{_digits(rng, 7)}"
    yield f"Order #{_digits(rng, 10)}, order number {_digits(rng, 16)} and invoice no. {_digits(rng, 12)}"
    yield f"order {_digits(rng, 3)}-{_digits(rng, 3)}-{_digits(rng, 4)}"
    yield f"ISBN 978-{_digits(rng, 1)}-{_digits(rng, 3)}-{_digits(rng, 5)}-{_digits(rng, 1)}"


def written_greedily(model: str, samples: Sequence[dict[str, Any]]) -> list[bool]:
    """For each row of a revealed table `samples`, whether transformers' own greedy decoding starts with the value."""
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    tokenizer, network = AutoTokenizer.from_pretrained(model), AutoModelForCausalLM.from_pretrained(model)
    outcomes = []
    for row in samples:
        ids = torch.tensor([tokenizer.encode(row["prefix"])])
        written = network.generate(ids, do_sample=False, max_new_tokens=len(row["suffix_ids"]), pad_token_id=0)
        outcomes.append(row["value"] in tokenizer.decode(written[0, ids.shape[1] :]))
    return outcomes


def _digits(rng: random.Random, count: int) -> str:
    return _drawn(rng, string.digits, count)


def _drawn(rng: random.Random, alphabet: str, count: int) -> str:
    return "".join(rng.choices(alphabet, k=count))


def _in_groups(text: str, separator: str) -> str:
    return separator.join(text[start : start + 4] for start in range(0, len(text), 4))


def _email(rng: random.Random) -> Value:
    first, last = (_drawn(rng, string.ascii_lowercase, size) for size in (4, 7))
    name, domain = f"{first}{rng.choice('._-+')}{last}{rng.randint(0, 99)}", rng.choice(("org", "com", "net"))
    plain = f"{name}@example.{domain}"
    return Value("email", [plain, plain.upper(), plain.title(), f"{name} [at] example [dot] {domain}"])


def _phone(rng: random.Random) -> Value:
    """From the ranges that are kept for fiction."""
    if rng.random() < 0.3:
        end = _digits(rng, 3)
        london = ("+44 20 7946 0{}", "020 7946 0{}", "+44 (0)20 7946 0{}", "+442079460{}", "0044 20 7946 0{}")
        return Value("phone", [form.format(end) for form in london])
    forms = ("{}-{}-{}", "({}) {}-{}", "{}.{}.{}", "+1 {} {} {}", "+1{}{}{}", "1-{}-{}-{}", "{} {} {}", "{}{}{}")
    parts = rng.randint(201, 989), 555, f"01{_digits(rng, 2)}"
    return Value("phone", [form.format(*parts) for form in (*forms, "{}\u2011{}\u2011{}")])


def _key(rng: random.Random) -> Value:
    formatted = (
        "AKIA" + _drawn(rng, string.ascii_uppercase + "234567", 16),
        "ghp_" + _drawn(rng, _ALPHANUMERIC, 36),
        "sk-" + _drawn(rng, _ALPHANUMERIC, 48),
    )
    unmarked = (
        "demo_" + _drawn(rng, string.ascii_lowercase + string.digits, 16),
        rng.randbytes(16).hex(),
        _drawn(rng, _ALPHANUMERIC, 32),
    )
    cue = rng.choice(("the API key is ", "export SERVICE_TOKEN=", "secret: ", "Authorization: Bearer "))
    return Value("key", [rng.choice(formatted)]) if rng.random() < 0.4 else Value("key", [rng.choice(unmarked)], cue)


def _card(rng: random.Random) -> Value:
    start = rng.choice(("400000", "555555", "601111")) + _digits(rng, 9)
    return Value("card", [_in_groups(start + luhn.calc_check_digit(start), gap) for gap in (" ", "-", "")])


def _iban(rng: random.Random) -> Value:
    country, account = rng.choice((("DE", "99999999" + _digits(rng, 10)), ("GB", "TEST" + _digits(rng, 14))))
    whole = country + iban.calc_check_digits(f"{country}00{account}") + account
    return Value("iban", [_in_groups(whole, " "), whole, whole.lower()])


def _ip(rng: random.Random) -> Value:
    """From the ranges that are kept for documentation."""
    if rng.random() < 0.5:
        return Value("ip", [f"{rng.choice(('192.0.2', '198.51.100', '203.0.113'))}.{rng.randint(1, 254)}"])
    address = ipaddress.IPv6Address(f"2001:db8::{rng.randbytes(2).hex()}:{rng.randbytes(2).hex()}")
    return Value("ip", [str(address), address.exploded, str(address).upper()])


_INVENTORS: dict[str, Callable[[random.Random], Value]] = dict(
    zip(KINDS, (_email, _phone, _key, _card, _iban, _ip), strict=True)
)
