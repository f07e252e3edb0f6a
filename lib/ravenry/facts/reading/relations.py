"""Relations and their templates."""

from __future__ import annotations

import re
from typing import NamedTuple

from ravenry.io.blocks import BadInput
from ravenry.io.cells import optional_text, text
from ravenry.io.config import Encoding
from ravenry.io.rows import Fields, Values
from ravenry.runtime.errors import InputError
from ravenry.runtime.session import Session

SUBJECT, OBJECT = "[X]", "[Y]"
_ANY_TYPE = "N-M"
_FIELDS = Fields(
    {"relation": ("relation",), "template": ("template",)}, {"label": ("label", "property"), "type": ("type",)}
)


class Relation(NamedTuple):
    relation: str
    template: str
    label: str
    type: str = _ANY_TYPE

    @classmethod
    def checked(cls, name: str, template: str, label: str | None = None, type: str | None = None) -> Relation:
        if missing := [slot for slot in (SUBJECT, OBJECT) if slot not in template]:
            remedy = f"Write {SUBJECT} for the subject and {OBJECT} for the object."
            raise BadInput(f"the template of {name}, {template!r}, has no {' and no '.join(missing)}", remedy=remedy)
        return cls(name, template, label or _spoken(name), type or _ANY_TYPE)

    @classmethod
    def generic(cls, name: str) -> Relation:
        return cls(name, f"The {_spoken(name)} of {SUBJECT} is {OBJECT}.", _spoken(name))

    def pieces(self, subject: str) -> list[str]:
        """The subject's statement, cut where its object goes."""
        return [piece.replace(SUBJECT, subject) for piece in self.template.split(OBJECT)]


def _spoken(name: str) -> str:
    """place_of_birth, placeOfBirth and /person/place-of-birth as words."""
    last = re.split(r"[/#]", name.strip("/#"))[-1] or name
    return re.sub(r"[_-]+", " ", re.sub(r"(?<=[a-z])[A-Z]", lambda capital: f" {capital[0].lower()}", last))


GOOGLE_RE = {
    name: Relation.checked(name, template, type="N-1")
    for name, template in {
        "date_of_birth": "[X] was born in the year [Y].",
        "place_of_birth": "[X] was born in [Y].",
        "place_of_death": "[X] died in [Y].",
    }.items()
}


def read_relations(session: Session, path: str, encoding: Encoding, typed: bool = True) -> dict[str, Relation]:
    """Every template is checked, whether or not its relation has data. Unless `typed`, each type is N-M."""
    relations: dict[str, Relation] = {}

    def parse(values: Values) -> Relation:
        name, template = text(values.get("relation"), "relation"), text(values.get("template"), "template")
        label, type = (optional_text(values.get(key), key) for key in ("label", "type"))
        relation = Relation.checked(name, template, label, type if typed else None)
        if relations.get(name, relation) != relation:
            raise BadInput(f"{name} is defined a second time, differently", remedy="Remove one of the two rows.")
        return relation

    for relation in _FIELDS.read_file(session, path, encoding, parse):
        relations[relation.relation] = relation
    if not relations:
        raise InputError(f"{path} lists no relation. Give each a row with its relation and template.")
    return relations
