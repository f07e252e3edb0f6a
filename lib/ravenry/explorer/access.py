"""Who may ask: the names that the server answers to, and the token that every request needs."""

from __future__ import annotations

import ipaddress
import os
import re
import secrets
import socket
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import urlsplit

from ravenry.runtime.errors import InputError

TOKEN_VARIABLE = "RAVENRY_TOKEN"
_TOKEN = re.compile(r"[\w.~-]{16,}", re.ASCII)
Address = ipaddress.IPv4Address | ipaddress.IPv6Address


@dataclass(frozen=True)
class Access:
    address: Address
    """The one that the server listens on."""
    names: frozenset[str]
    token: str
    """Loopback needs it too, since every user of the machine can reach that."""

    @classmethod
    def of(cls, address: str, own_names: Sequence[str] = (), other_names: Sequence[str] = ()) -> Access:
        """`other_names` are those of a proxy or in DNS, by which other machines may reach even loopback."""
        listening = ipaddress.ip_address(address)
        names = {"localhost", *own_names, *map(_checked_name, other_names)}
        if not listening.is_loopback:
            names.add(socket.gethostname())
        token = os.environ.get(TOKEN_VARIABLE) or secrets.token_urlsafe(24)
        if not _TOKEN.fullmatch(token):
            raise InputError(f"{TOKEN_VARIABLE} must be at least 16 letters, digits or any of _ . ~ -")
        return cls(listening, frozenset(name.lower() for name in names), token)

    def url(self, port: int) -> str:
        host = f"[{self.address}]" if self.address.version == 6 else str(self.address)
        if self.address.is_unspecified:
            host = socket.gethostname()
        return f"http://{host}:{port}/?token={self.token}"

    def knows_host(self, header: str) -> bool:
        """Another site can point a name of its own at this machine, but not a number. A tunnel may change the port."""
        name = _name_in(header)
        try:
            return ipaddress.ip_address(name).is_loopback or not self.address.is_loopback or name in self.names
        except ValueError:
            return name in self.names

    def accepts(self, token: str) -> bool:
        return secrets.compare_digest(token.encode(errors="replace"), self.token.encode())


def _name_in(host: str) -> str:
    """Of `NAME` or `NAME:PORT`. Anything else has none."""
    if not re.fullmatch(r"([\w.-]+|\[[0-9a-fA-F:]+\])(:\d+)?", host):
        return ""
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""


def _checked_name(given: str) -> str:
    if not (name := _name_in(given)):
        raise InputError(f"--allow-host takes a name such as lab.example.org, and not {given!r}.")
    return name
