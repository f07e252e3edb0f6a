"""The measures and the example categories, after McCoy et al. (2021).

`total` counts an item's occurrences in generated sentences. `novel` counts each item once per passage, if it is neither
in training nor in that passage's prompt. A known word is one that training has, in the same case.

| Measure | Item |
|---|---|
| `pos_tags` | A known word with its tag |
| `cfg_rules` | A phrase's label with its children's |
| `pos_sequences`, `constituency_structures` | A sentence's tags; its tree without the words |
| `dependency_arcs_labeled`, `dependency_arcs_unlabeled` | A word and its head, with or without the label |
| `dependency_roles` | A known word, a label, and which end of the arc the word is |
| `argument_structures` | A known word with its subjects, objects and prepositional objects |
| `dependency_paths_labeled_N`, `dependency_paths_unlabeled_N` | The first N words from a word to the root, up to 10 |

| Category | A novel item where |
|---|---|
| `novel_nouns`, `novel_verbs` | The word was never a noun, or never a verb |
| `unary_binary_rules` | The rule has one or two children |
| `a_to_the`, `the_to_a` | The noun only ever had the other article |
| `novel_subject`, `novel_object` | A known word has a new subject or object |
| `nsubj_to_obj`, `obj_to_nsubj` | A former subject is an object, or the reverse |
| `active_to_passive`, `passive_to_active` | A verb changes voice |
| `transitive_to_intransitive`, `intransitive_to_transitive` | A verb loses or gains its object |
| `do_to_po`, `po_to_do` | "gave her tea" becomes "gave tea to her", or the reverse |
"""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import Literal, NamedTuple

Layer = Literal["tags", "trees", "arcs"]
Item = tuple[str, ...]
Had = Callable[[str, str], Collection[str]]
"""What a word had in training, of one kind: its `tags`, `roles`, `frames` or `determiners`, or itself if `known`."""

LONGEST_PATH = 10
PATH_KINDS = ("labeled", "unlabeled")


class Measure(NamedTuple):
    title: str
    layer: Layer
    has_examples: bool = True


class Category(NamedTuple):
    title: str
    measure: str
    holds: Callable[[Item, Had], bool]
    """Whether a novel item of that measure belongs here."""


def path_measure(kind: str, length: int) -> str:
    return f"dependency_paths_{kind}_{length}"


MEASURES = {
    "pos_tags": Measure("Tags of known words", "tags"),
    "cfg_rules": Measure("Phrase-structure rules", "trees"),
    "pos_sequences": Measure("Tag sequences of sentences", "tags"),
    "constituency_structures": Measure("Constituency structures", "trees"),
    "dependency_arcs_labeled": Measure("Labeled arcs", "arcs"),
    "dependency_arcs_unlabeled": Measure("Unlabeled arcs", "arcs"),
    "dependency_roles": Measure("Roles of known words", "arcs"),
    "argument_structures": Measure("Argument structures of known words", "arcs"),
    **{
        path_measure(kind, length): Measure(f"{kind.capitalize()} paths of length {length}", "arcs", False)
        for kind in PATH_KINDS
        for length in range(1, LONGEST_PATH + 1)
    },
}


def _is_noun(tag: str) -> bool:
    return (tag.startswith("N") and tag != "NUM") or tag == "PROPN"  # the exceptions are universal tags


def _is_verb(tag: str) -> bool:
    return tag.startswith("V")


def _new_class(title: str, in_class: Callable[[str], bool]) -> Category:
    return Category(
        title, "pos_tags", lambda item, had: in_class(item[0]) and not any(map(in_class, had("tags", item[1])))
    )


def _new_article(title: str, before: set[str], now: set[str]) -> Category:
    def holds(item: Item, had: Had) -> bool:
        label, word, head = item
        if label != "det" or word.lower() not in now:
            return False
        return now.isdisjoint(had("determiners", head)) and not before.isdisjoint(had("determiners", head))

    return Category(title, "dependency_arcs_labeled", holds)


def _new_argument(title: str, label: str) -> Category:
    return Category(
        title, "dependency_arcs_labeled", lambda item, had: item[0] == label and bool(had("known", item[2]))
    )


def _new_role(title: str, before: str, now: str) -> Category:
    return Category(title, "dependency_roles", lambda item, had: item[1] == now and before in had("roles", item[0]))


def _new_frame(title: str, before: str, now: str) -> Category:
    return Category(title, "argument_structures", lambda item, had: item[1] == now and before in had("frames", item[0]))


_DOUBLE_OBJECT, _PREPOSITIONAL = "dobj,iobj,nsubj", "dobj,nsubj,pobj"
CATEGORIES = {
    "novel_nouns": _new_class("A noun that was never one", _is_noun),
    "novel_verbs": _new_class("A verb that was never one", _is_verb),
    "unary_binary_rules": Category("A new rule with one or two children", "cfg_rules", lambda item, _: len(item) <= 3),
    "a_to_the": _new_article("From “a” to “the”", {"a", "an"}, {"the"}),
    "the_to_a": _new_article("From “the” to “a”", {"the"}, {"a", "an"}),
    "novel_subject": _new_argument("A known word with a new subject", "nsubj"),
    "novel_object": _new_argument("A known word with a new object", "dobj"),
    "nsubj_to_obj": _new_role("From subject to object", "_nsubj", "_dobj"),
    "obj_to_nsubj": _new_role("From object to subject", "_dobj", "_nsubj"),
    "active_to_passive": _new_role("From active to passive", "nsubj_", "nsubjpass_"),
    "passive_to_active": _new_role("From passive to active", "nsubjpass_", "nsubj_"),
    "transitive_to_intransitive": _new_frame("From transitive to intransitive", "dobj,nsubj", "nsubj"),
    "intransitive_to_transitive": _new_frame("From intransitive to transitive", "nsubj", "dobj,nsubj"),
    "do_to_po": _new_frame("From double object to prepositional object", _DOUBLE_OBJECT, _PREPOSITIONAL),
    "po_to_do": _new_frame("From prepositional object to double object", _PREPOSITIONAL, _DOUBLE_OBJECT),
}
