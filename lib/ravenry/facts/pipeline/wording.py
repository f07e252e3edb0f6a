"""Having a model word each triple, and rejecting what would make a bad question.

`masking` has it write a sentence, in which the object is then masked or swapped. `qa` has it write a wh-question, and
makes no true/false items. A wording is rejected if it lacks the subject, lacks the object (`masking`), gives a true
answer away, or is not of the form asked for. `tables/rejected` has each with its reason.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import pyarrow as pa

from ravenry.facts.config import QuestionOptions
from ravenry.facts.method.mentions import Names, cut_out, outside, words_of
from ravenry.facts.method.questions.building import Triple
from ravenry.facts.method.questions.contexts import names_of
from ravenry.facts.method.words import NEGATIONS
from ravenry.facts.reading.relations import Relation
from ravenry.facts.tables import MASK, REJECTED
from ravenry.models.interface import Answer, Request
from ravenry.models.model import Model, stop_if_all_failed
from ravenry.runtime.record import Run
from ravenry.runtime.rows import rows_of, table_of

REASONS = {
    "failed": "The request failed.",
    "refused": "The model refused.",
    "blocked": "The service's filter blocked the reply.",
    "empty": "The model wrote nothing.",
    "cut_off": "The text ran into --max-new-tokens.",
    "subject_missing": "The text does not name the subject.",
    "object_missing": "The sentence does not name the object, so it has no blank.",
    "reveals_answer": "The question, or the sentence around the blank, gives a true answer away.",
    "not_a_statement": "The sentence is a question, a denial or already has a blank.",
    "not_a_question": "The text is not a wh-question.",
}
PIECES = pa.schema(
    {**dict.fromkeys(("relation", "subject_id", "object_id"), pa.string()), "pieces": pa.list_(pa.string())}
)
_PROMPTS = {
    "masking": (
        "Rewrite the fact as one natural English sentence. Keep the subject and the object exactly as they are "
        "spelled, and add no other fact.\n\n"
        "Subject: Mount Fuji\nRelation: country\nObject: Japan\nFact: Mount Fuji is located in Japan.\n"
        "Sentence: Mount Fuji stands in Japan.\n\n"
        "Subject: {subject}\nRelation: {relation}\nObject: {object}\nFact: {statement}\nSentence:"
    ),
    "qa": (
        "Turn the fact into one question that begins with who, what, which, where or when. The question must name "
        "the subject exactly as it is spelled, and must not contain the answer.\n\n"
        "Subject: Mount Fuji\nRelation: country\nAnswer: Japan\nFact: Mount Fuji is located in Japan.\n"
        "Question: Which country is Mount Fuji in?\n\n"
        "Subject: {subject}\nRelation: {relation}\nAnswer: {object}\nFact: {statement}\nQuestion:"
    ),
}
_LABEL = re.compile(r"^\s*\**(?:sentence|question)\**:\**", re.IGNORECASE)
_QUOTED = re.compile('["\u201c]([^"\u201c\u201d]*)["\u201d]')
_WH_WORDS = frozenset(["who", "whom", "whose", "what", "whats", "which", "where", "when", "why", "how"])


class Wording(NamedTuple):
    pieces: pa.Table
    """`PIECES`, for the triples whose text was accepted."""
    rejected: pa.Table


class Rejected(Exception):
    """Its argument is a key of `REASONS`."""


def word_triples(
    model: Model, table: pa.Table, relations: Mapping[str, Relation], options: QuestionOptions, run: Run
) -> Wording:
    order = [(name, "ascending") for name in ("relation", "subject_id", "object_id")]
    triples = [Triple(*row) for row in rows_of(table.sort_by(order))]
    decoding = options.as_decoding()
    prompts = (prompt_for(triple, relations[triple.relation], options.generator) for triple in triples)
    answers = model.generate(
        [Request(prompt, decoding, seed=options.seed if decoding.samples else 0) for prompt in prompts]
    )
    stop_if_all_failed(str(options.model), answers)
    objects = defaultdict(list)
    for triple in triples:
        objects[triple[:2]].append(triple.entity)
    true = {subject: names_of(own) for subject, own in objects.items()}
    accepted, rejected = [], []
    for triple, answer in zip(triples, answers, strict=True):
        try:
            text, names = _text_of(answer), true[triple[:2]]
            if options.generator == "qa":
                pieces = checked_question(text, triple, names)
            else:
                pieces = masked_sentence(text, triple, names, relations[triple.relation])
            accepted.append((triple.relation, triple.subject_id, triple.object_id, pieces))
        except Rejected as rejection:
            rejected.append((*triple[:5], rejection.args[0], answer.text or answer.detail, triple.id))
    reasons = Counter(f"rejected_{reason}" for *_, reason, _, _ in rejected)
    run.skip(
        reasons,
        f"The {options.generator} generator could not word some triples",
        "They are in the questions' tables/rejected.",
    )
    return Wording(table_of(accepted, PIECES), table_of(rejected, REJECTED.schema))


def prompt_for(triple: Triple, relation: Relation, generator: str) -> str:
    statement = triple.object.join(relation.pieces(triple.subject))
    values = {"subject": triple.subject, "relation": relation.label, "object": triple.object, "statement": statement}
    return _PROMPTS[generator].format_map(values)


def masked_sentence(sentence: str, triple: Triple, true: Names, relation: Relation) -> list[str]:
    """The sentence, cut at the object's mentions. `true` names all the subject's objects and their aliases."""
    subject = Names([triple.subject])
    pieces = cut_out(Names([triple.object]), subject, sentence)
    _check_around(MASK.join(pieces), subject, true, len(pieces) > 1)
    given = relation.pieces(triple.subject)
    adds_denial = _negations(" ".join(pieces)) > _negations(" ".join(given))
    if adds_denial or MASK in sentence or "".join(pieces).count("?") > "".join(given).count("?"):
        raise Rejected("not_a_statement")
    return pieces


def checked_question(question: str, triple: Triple, true: Names) -> list[str]:
    subject = Names([triple.subject])
    around = " ".join(cut_out(subject, Names([]), question))
    if _WH_WORDS.isdisjoint(word.text for word in words_of(around)) or not question.endswith("?") or MASK in question:
        raise Rejected("not_a_question")
    _check_around(question, subject, true)
    return [question]


def _check_around(text: str, subject: Names, true: Names, has_object: bool = True) -> None:
    words = words_of(text)
    if not subject.find(text, words):
        raise Rejected("subject_missing")
    if not has_object:
        raise Rejected("object_missing")
    if outside(true, subject, text, words):
        raise Rejected("reveals_answer")


def _text_of(answer: Answer) -> str:
    """The first line that is not an introduction. A base model goes on to invent further examples."""
    if answer.status != "ok":
        raise Rejected(answer.status)
    lines = [tidy for raw in (answer.text or "").splitlines() if (tidy := " ".join(_LABEL.sub("", raw).split()))]
    line = next((line for line in lines if not line.endswith(":")), None)
    if line is None:
        raise Rejected("empty")
    if answer.finish_reason == "length" and len(lines) == 1 and not line.endswith((".", "?", "!")):
        raise Rejected("cut_off")
    quotation = _QUOTED.fullmatch(line := line.replace("**", ""))
    return quotation[1] if quotation else line


def _negations(text: str) -> int:
    return sum(word.text in NEGATIONS for word in words_of(text))
