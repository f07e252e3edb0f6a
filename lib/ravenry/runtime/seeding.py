"""Randomness that depends on an item's own key, never on the order of work."""

import hashlib
import json

import numpy as np


def stable_hash(*key: str | int | float | None) -> int:
    """A 64-bit number that is the same for the same key on every machine."""
    return int.from_bytes(hashlib.blake2b(json.dumps(key).encode(), digest_size=8).digest(), "little")


def generator(*key: str | int | float | None) -> np.random.Generator:
    """A random generator seeded by `key`, which should start with the user's seed."""
    return np.random.default_rng(stable_hash(*key))
