"""The questions about one subject. Nothing here needs Spark."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby, islice
from operator import attrgetter
from typing import Any, NamedTuple

from ravenry.facts.method.questions.contexts import ContextMaker, Contexts
from ravenry.facts.method.questions.negatives import Candidates, Entity, ObjectPool
from ravenry.facts.method.words import key_of
from ravenry.facts.reading.relations import Relation
from ravenry.facts.tables import MASK
from ravenry.runtime.seeding import stable_hash

CHOICES = 4
_NO_CONTEXTS = Contexts()


class Triple(NamedTuple):
    relation: str
    subject_id: str
    subject: str
    object_id: str
    object: str
    aliases: Sequence[str] = ()
    evidence: str | None = None
    position: int = 0
    id: str | None = None
    pieces: Sequence[str] | None = None
    """A model's sentence, cut where the object goes, or its question in one piece. None if it was rejected."""
    mirrored: bool = False
    """A triple read backwards. It yields no question, but may be true as well, as with `shares a border with`."""

    @property
    def entity(self) -> Entity:
        return Entity(self.object, self.object_id, self.aliases)

    def backwards(self) -> Triple:
        return Triple(self.relation, self.object_id, self.object, self.subject_id, self.subject, mirrored=True)


class Builder:
    """It holds every relation's objects, and travels to the executors once."""

    def __init__(
        self, relations: Mapping[str, Relation], objects: Mapping[str, list[Entity]], generator: str, seed: int
    ) -> None:
        self._relations, self._generator, self._seed = relations, generator, seed
        self._wordings = {name: key_of(relation.template) for name, relation in relations.items()}
        self.pools = {name: ObjectPool(own) for name, own in objects.items()}
        attested = {name: [entity for entity in own if entity.evidence] for name, own in objects.items()}
        self._attested = {name: ObjectPool(own) for name, own in attested.items() if own}

    def questions(self, namesakes: Sequence[Triple]) -> Iterator[tuple[Any, ...]]:
        """Rows of `QUESTIONS` for all triples whose subjects have one name, in order of relation and subject.

        A statement shows only labels and a template. So what is true of any namesake, in any relation with the same
        template, is never offered as false.
        """
        true = defaultdict(list)
        for triple in namesakes:
            true[self._wordings[triple.relation]].append(triple.entity)
        for relation, triples in groupby((one for one in namesakes if not one.mirrored), attrgetter("relation")):
            known = true[self._wordings[relation]]
            false = self.pools[relation].without(known)
            attested = self._attested[relation].without(known) if relation in self._attested else None
            for _, group in groupby(triples, attrgetter("subject_id")):
                own = list(group)
                contexts = [_NO_CONTEXTS] * len(own)
                if attested:
                    maker = ContextMaker(own[0].subject, [one.entity for one in own], attested, false)
                    contexts = [maker.make(one.evidence, self._seed_of(one, "context")) for one in own]
                yield from self._about(own, contexts, false)

    def _about(self, triples: list[Triple], contexts: list[Contexts], false: Candidates) -> Iterable[tuple[Any, ...]]:
        first, relation = triples[0], self._relations[triples[0].relation]
        stated, rows = relation.pieces(first.subject), []
        wordings = [stated if self._generator == "template" else one.pieces for one in triples]

        def add(
            about: list[Triple],
            context: Contexts,
            suffix: str,
            type: str,
            question: str,
            choices: Sequence[str] = (),
            truth: str | None = None,
            false_object: str | None = None,
        ) -> None:
            labels = [one.object for one in about]
            aliases = list(dict.fromkeys(alias for one in about for alias in one.aliases))
            id = f"{first.subject_id}:{about[0].object_id}:{relation.relation}:{relation.type}:{suffix}"
            asked = id, self._generator, relation.relation, type, question, choices, [truth] if truth else labels
            fact = first.subject_id, first.subject, [one.object_id for one in about], labels
            own_ids = list(dict.fromkeys(one.id for one in about if one.id))
            rows.append((*asked, aliases, *fact, false_object, labels[0].join(stated), own_ids, *context))

        if pieces := next(filter(None, wordings), None):
            type = "single_answer" if len(triples) == 1 else "multiple_answer"
            context = next((context for context in contexts if context.relevance), contexts[0])
            add(triples, context, "ask_object", type, MASK.join(pieces))
        for triple, pieces, context in zip(triples, wordings, contexts, strict=True):
            if not pieces:
                continue
            if self._generator != "qa":
                add([triple], context, "binary_correct", "binary_answer", triple.object.join(pieces), truth="correct")
                if other := next(false.shuffled(self._seed_of(triple, "binary_obj_incorrect")), None):
                    wrong = other.label.join(pieces)
                    add([triple], context, "binary_obj_incorrect", "binary_answer", wrong, (), "incorrect", other.label)
            seed = self._seed_of(triple, "multi_choices_obj")
            choices = [other.label for other in islice(false.shuffled(seed), CHOICES - 1)]
            if len(choices) == CHOICES - 1:
                choices.insert(seed % CHOICES, triple.object)
                add([triple], context, "multi_choices_obj", "multi_choices", MASK.join(pieces), choices)
        return rows

    def _seed_of(self, triple: Triple, purpose: str) -> int:
        """The generator is no part of it, so that all generators ask about the same false objects."""
        return stable_hash(self._seed, triple.relation, triple.subject_id, triple.object_id, purpose)
