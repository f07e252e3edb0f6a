"""Drawing distinct values from the corpus, in a way that does not depend on how it is divided among tasks.

Of each kind, the 20,000 values with the least hash are counted (or `--samples`, if that is more). They are a uniform
sample of the distinct values, and tell how many there are. The values to test are taken in turn from each kind and
each band of counts among them, so that rare kinds and repeated values are not missed. Each then stands for the
distinct values of its kind and band, and that is its weight in every share.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from itertools import chain, zip_longest
from typing import NamedTuple

from ravenry.contract.estimates import band_of
from ravenry.privacy.method.known import forms_of
from ravenry.privacy.method.mentions import PHONE, Mention
from ravenry.runtime.seeding import stable_hash

LEAST_CANDIDATES = 20_000
_HASHES = 1 << 64
_LOCAL_DIGITS = 7
"""All forms of a phone number end in these, so a hash of them keeps or drops the forms together."""


class Drawn(NamedTuple):
    kind: str
    weight: float
    """How many of the corpus's distinct values it stands for."""


class Survey:
    """Of each kind, the counts of at least the `size` values with the least hash."""

    def __init__(self, size: int, seed: int) -> None:
        self.size, self.seed = size, seed
        self._counts: dict[str, Counter[tuple[int, str]]] = defaultdict(Counter)
        self._limits: dict[str, int] = {}

    def add(self, mentions: Iterable[Mention]) -> None:
        for (kind, value), count in Counter((own.kind, own.value) for own in mentions if own.is_sure).items():
            number = stable_hash(self.seed, value[-_LOCAL_DIGITS:] if kind == PHONE else value)
            if number <= self._limits.get(kind, _HASHES):
                self._counts[kind][number, value] += count
        self._trim(2 * self.size)

    @staticmethod
    def merged(surveys: list[Survey]) -> Survey:
        whole = Survey(surveys[0].size, surveys[0].seed)
        for survey in surveys:
            for kind, counts in survey._counts.items():
                whole._counts[kind].update(counts)
        whole._trim(whole.size)
        return whole

    @property
    def is_complete(self) -> bool:
        return not self._limits

    def distinct(self) -> dict[str, int]:
        """The corpus's distinct values of each kind. Unless the survey `is_complete`, that is an estimate."""
        return {kind: round(len(self._candidates(kind)) * self._scale(kind)) for kind in sorted(self._counts)}

    def draw(self, samples: int, is_listed: Callable[[str], object]) -> dict[str, Drawn]:
        """So many values, or all that there are. Listed ones are left out, since they are tested anyway."""
        strata: dict[tuple[str, str], list[str]] = defaultdict(list)
        for kind in sorted(self._counts):
            for value, count in self._candidates(kind).items():
                if not is_listed(value):
                    strata[kind, band_of(count)].append(value)
        turns = zip_longest(*([(stratum, value) for value in strata[stratum]] for stratum in sorted(strata)))
        chosen = list(filter(None, chain.from_iterable(turns)))[:samples]
        sizes = Counter(stratum for stratum, _ in chosen)
        return {
            value: Drawn(stratum[0], len(strata[stratum]) * self._scale(stratum[0]) / sizes[stratum])
            for stratum, value in chosen
        }

    def _candidates(self, kind: str) -> Counter[str]:
        """In the order of their hashes."""
        counts = self._counts[kind]
        by_form = forms_of(value for _, value in counts) if kind == PHONE else {}
        candidates: Counter[str] = Counter()
        for (_, value), count in sorted(counts.items()):
            candidates[by_form.get(value, value)] += count
        return candidates

    def _scale(self, kind: str) -> float:
        """How many distinct values there are for each candidate."""
        return _HASHES / self._limits[kind] if kind in self._limits else 1

    def _trim(self, least: int) -> None:
        for kind, counts in self._counts.items():
            if len(counts) >= least:
                self._limits[kind] = limit = sorted(counts)[self.size - 1][0]
                self._counts[kind] = Counter({key: count for key, count in counts.items() if key[0] <= limit})
