"""The texts that may precede a question: its evidence, another subject's, and its evidence made false.

The irrelevant text names neither the subject nor a true object. The antifactual one is kept only if something was
replaced, and no true name is left outside the subject's own. A question that lacks a context is not asked in it.
"""

from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import NamedTuple

from ravenry.facts.method.mentions import Names, cut_out, words_of
from ravenry.facts.method.questions.negatives import Candidates, Entity

_TRIES = 20


class Contexts(NamedTuple):
    """None stands for a context that could not be made."""

    relevance: str | None = None
    irrelevance: str | None = None
    antifactual: str | None = None
    antifactual_object: str | None = None


def names_of(objects: Iterable[Entity]) -> Names:
    return Names(name for entity in objects for name in (*entity.aliases, entity.label))


class ContextMaker:
    """Makes contexts for one subject. `attested` are the false objects that have evidence, and `false` are all."""

    def __init__(self, subject: str, true: Sequence[Entity], attested: Candidates, false: Candidates) -> None:
        self._subject, self._true, self._attested, self._false = Names([subject]), names_of(true), attested, false

    def make(self, evidence: str | None, seed: int) -> Contexts:
        unrelated = (other for other in islice(self._attested.shuffled(seed), _TRIES) if self._is_unrelated(other))
        donors = list(islice(unrelated, 1))
        contexts = Contexts(evidence, donors[0].evidence if donors else None)
        pieces = cut_out(self._true, self._subject, evidence or "")
        for other in chain(donors, islice(self._false.shuffled(seed), _TRIES)) if len(pieces) > 1 else ():
            changed = other.label.join(pieces)
            if len(cut_out(self._true, self._subject, changed)) == 1:
                return contexts._replace(antifactual=changed, antifactual_object=other.label)
        return contexts

    def _is_unrelated(self, other: Entity) -> bool:
        text = other.evidence or ""
        words = words_of(text)
        return not self._true.find(text, words) and not self._subject.find(text, words)
