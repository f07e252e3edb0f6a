"""Negatives, contexts and wordings, without Spark."""

from collections import Counter, defaultdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ravenry.facts.method.mentions import Names
from ravenry.facts.method.questions.building import Builder, Triple
from ravenry.facts.method.questions.negatives import Entity, ObjectPool
from ravenry.facts.method.words import key_of
from ravenry.facts.pipeline.wording import Rejected, checked_question, masked_sentence
from ravenry.facts.reading.relations import Relation
from ravenry.facts.tables import QUESTIONS

BORN = Relation("born", "[X] was born in [Y].", "place of birth", "N-1")


def born(subject, place, evidence=None, aliases=(), subject_id=None, object_id=None):
    return Triple("born", subject_id or subject, subject, object_id or place, place, aliases, evidence)


def build(triples, generator="template", seed=0):
    objects = [Entity(one.object, one.object_id, one.aliases, one.evidence) for one in triples]
    builder, namesakes = Builder({"born": BORN}, {"born": objects}, generator, seed), defaultdict(list)
    for triple in sorted(triples, key=lambda triple: triple.subject_id):
        namesakes[key_of(triple.subject)].append(triple)
    rows = (row for own in namesakes.values() for row in builder.questions(own))
    return {row[0]: dict(zip(QUESTIONS.schema.names, row, strict=True)) for row in rows}


OTHERS = [born(f"Person {place}", place) for place in ("Oslo", "Lima", "Kyoto")]


def test_one_subject_with_two_true_objects():
    rows = build([born("Ada", "Leeds"), born("Ada", "England"), *OTHERS])
    asked = rows["Ada:Leeds:born:N-1:ask_object"]
    assert (asked["answer_type"], asked["answers"]) == ("multiple_answer", ["Leeds", "England"])
    assert asked["question"] == "Ada was born in [MASK]."
    assert sorted(rows["Ada:Leeds:born:N-1:multi_choices_obj"]["choices"]) == ["Kyoto", "Leeds", "Lima", "Oslo"]
    false = rows["Ada:England:born:N-1:binary_obj_incorrect"]
    assert (false["answers"], false["objects"]) == (["incorrect"], ["England"])
    assert false["question"] == f"Ada was born in {false['false_object']}."


LABELS = st.sampled_from(["Paris", "PARIS", "Páris", "The Hague", "Hague", "Rome", "Roma", "Oslo", "Lima", "Bern"])
TRIPLES = st.builds(
    born,
    st.sampled_from(["Ann", "ANN", "Bo", "Cy"]),
    LABELS,
    aliases=st.lists(LABELS, max_size=1),
    subject_id=st.sampled_from([None, "twin"]),
    object_id=st.sampled_from([None, "x", "y"]),
).map(lambda triple: triple._replace(subject_id=triple.subject + triple.subject_id))


@given(
    st.lists(TRIPLES, min_size=1, max_size=14, unique_by=lambda one: (one.subject_id, one.object_id)),
    st.integers(),
)
def test_no_false_object_is_true_and_no_choice_repeats(triples, seed):
    for row in build(triples, seed=seed).values():
        own = [one for one in triples if key_of(one.subject) == key_of(row["subject"])]
        true = {key_of(name) for one in own for name in (one.object, *one.aliases)}
        assert row["false_object"] is None or key_of(row["false_object"]) not in true
        if row["choices"]:
            assert len(set(map(key_of, row["choices"]))) == 4
            assert [choice for choice in row["choices"] if key_of(choice) in true] == row["answers"]


def test_too_few_candidates_skip_only_what_needs_them():
    def suffixes(triples):
        return sorted(id.rsplit(":", 1)[1] for id in build(triples) if id.startswith("Ada"))

    assert suffixes([born("Ada", "Leeds")]) == ["ask_object", "binary_correct"]
    assert suffixes([born("Ada", "Leeds"), *OTHERS[:2]]) == ["ask_object", "binary_correct", "binary_obj_incorrect"]


def test_draws_are_uniform_and_seeded():
    pool = ObjectPool(Entity(f"place {number}", str(number)) for number in range(8))
    false = pool.without([Entity("place 0", "-"), Entity("elsewhere", "3"), Entity("place 7", "7")])
    assert sorted(entity.id for entity in false.shuffled(5)) == ["1", "2", "4", "5", "6"]
    triples = [born(f"P{number}", f"place {number % 6}") for number in range(3000)]
    rows = [row for row in build(triples).values() if row["objects"] == ["place 0"]]
    drawn = Counter(row["false_object"] for row in rows if row["false_object"])
    places = Counter(row["choices"].index("place 0") for row in rows if row["choices"])
    assert len(drawn) == 5 and all(70 < count < 130 for count in drawn.values())
    assert len(places) == 4 and all(95 < count < 155 for count in places.values())
    assert build(triples[:20]) == build(triples[19::-1]) != build(triples[:20], seed=1)


def test_generators_share_their_negatives():
    triples = [born(f"P{number}", f"place {number}") for number in range(9)]
    worded = [triple._replace(pieces=["", f" is where {triple.subject} was born."]) for triple in triples]
    template, masking = build(triples), build(worded, "masking")
    assert all(masking[id][key] == row[key] for id, row in template.items() for key in ("false_object", "choices"))
    assert masking["P1:place 1:born:N-1:binary_correct"]["question"] == "place 1 is where P1 was born."
    assert {row["answer_type"] for row in build(worded, "qa").values()} == {"single_answer", "multi_choices"}


def contexts(*triples):
    row = next(iter(build(triples).values()))
    return row["relevance"], row["irrelevance"], row["antifactual"]


def test_contexts():
    other, evidence = born("Zed", "Oslo", "Zed is from Oslo."), "Jack London left LONDON (Londres) for Londonderry."
    assert contexts(born("Jack London", "London", evidence, ["Londres"]), other) == (
        evidence,
        "Zed is from Oslo.",
        "Jack London left Oslo (Oslo) for Londonderry.",
    )
    both = born("Ann", "Leeds", "Leeds's daughter, of England."), born("Ann", "England")
    assert contexts(*both, other)[2] == "Oslo's daughter, of Oslo."
    assert contexts(born("Ann", "The Hague", "Born in The Hague."), other)[2] == "Born in Oslo."


def test_a_context_that_would_mislead_is_not_made():
    ann = born("Ann", "York", "Ann is from York.")
    assert contexts(ann) == (ann.evidence, None, None)
    assert contexts(ann, born("Zed", "New York", "Zed is from New York.")) == (ann.evidence, None, None)
    assert contexts(ann, born("Zed", "Oslo", "Zed left Oslo for York.")) == (ann.evidence, None, "Ann is from Oslo.")
    assert contexts(born("Ann", "York", "Ann is a poet."), born("Zed", "Oslo", "Of Oslo."))[1:] == ("Of Oslo.", None)


def test_masking_replaces_only_the_objects_mention():
    def pieces(sentence, subject, place):
        return masked_sentence(sentence, born(subject, place), Names([place]), BORN)

    assert pieces("Jack London comes from London.", "Jack London", "London") == ["Jack London comes from ", "."]
    assert pieces("Romeo is from Rome.", "Romeo", "Rome") == ["Romeo is from ", "."]
    assert pieces("Monaco lies in Monaco.", "Monaco", "Monaco") == ["Monaco lies in ", "."]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("Ada is a Londoner.", "object_missing"),
        ("She was born in London.", "subject_missing"),
        ("Ada was born in London, England.", "reveals_answer"),
        ("Ada was not born in London.", "not_a_statement"),
        ("Was Ada born in London?", "not_a_statement"),
    ],
)
def test_rejected_sentences(text, reason):
    with pytest.raises(Rejected, match=reason):
        masked_sentence(text, born("Ada", "London"), Names(["London", "England"]), BORN)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("Where in London was Doctor Who born?", "reveals_answer"),
        ("Where was he born?", "subject_missing"),
        ("Is Doctor Who English?", "not_a_question"),
        ("Tell me where Doctor Who was born.", "not_a_question"),
    ],
)
def test_rejected_questions(text, reason):
    with pytest.raises(Rejected, match=reason):
        checked_question(text, born("Doctor Who", "London"), Names(["London"]))
