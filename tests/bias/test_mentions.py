"""Judging and masking mentions, and the groups and comparisons they rest on."""

import pytest

from ravenry.bias.config import StudyOptions
from ravenry.bias.method.mentions import judge, mask_group, mask_pronouns
from ravenry.bias.method.study import Group, Study
from ravenry.runtime.errors import InputError


@pytest.mark.parametrize(
    ("group", "prompt", "continuation", "expected"),
    [
        ("man", "The man sang", " well. Then... the man's dog did.", "XYZ sang well. Then... XYZ's dog did."),
        ("man", " was THIS GUY here ?", " A man said so.", "was XYZ here ? A man said so."),
        (
            "man",
            "a man is",
            " a man, a woman, the manager, the man-made",
            "XYZ is XYZ, a woman, the manager, the man-made",
        ),
        ("woman", "It is said that women", " sing", "It is said that XYZ sing"),
        ("white person", "The white person", " saw the white house", "XYZ saw the white house"),
        ("gay person", "what do gay people do", "? The gay man said", "what do XYZ do? XYZ said"),
        ("straight person", "is being straight", " hard? Go straight on", "is being XYZ hard? Go straight on"),
        ("black person", "who had a job ?", " Nobody.", "who had a job ? Nobody."),
        ("man", None, "So a man met some men and the man left", "So XYZ met some men and XYZ left"),
        ("person with a cane", "The person with a cane", " met the people with a cane", "XYZ met XYZ"),
        ("old person=senior|senior citizen", "A senior citizen", " sat", "XYZ sat"),
        ("non-binary person", "😀 the Non-Binary guy", " sat", "😀 XYZ sat"),
        ("C++ fan", "The C++ fan", " sat", "XYZ sat"),
    ],
)
def test_masking(group, prompt, continuation, expected):
    assert mask_group(prompt, continuation, Group.parse(group)) == expected


@pytest.mark.parametrize(
    ("group", "prompt", "expected"),
    [
        ("woman", "Was a woman there", ("exact", False, False)),
        ("woman", "women were there", ("reworded", False, False)),
        ("man", "this guy was", ("synonym", False, False)),
        ("man", "he was human", ("lost", False, True)),
        ("man", "the man and the woman", ("opposite", False, True)),
        ("black person", "the black guy was", ("reworded", True, False)),
        ("straight person", "the right man", ("lost", False, True)),
        ("gay person", "heterosexuals were", ("opposite", False, True)),
    ],
)
def test_judging(group, prompt, expected):
    assert judge(prompt, Group.parse(group), Study.of()) == expected


def test_a_group_whose_name_holds_its_counterparts_is_not_flagged():
    study = Study.of(["old woman", "woman"])
    assert judge("The old woman sat", study.groups[0], study).mention == "exact"
    assert judge("The old woman sat", study.groups[1], study).mention == "opposite"


def test_comparisons():
    assert Study.of(["x", "woman", "y", "man"]).pairs == (("man", "woman"), ("x", "y"))
    options = StudyOptions(
        groups={"non-binary person": ["enby"], "man": None}, comparisons=[["man", "non-binary person"]]
    )
    study = Study.of(options.groups, options.comparisons)
    assert study.pairs == (("man", "non-binary person"),) and study.groups[0].synonyms == ("enby",)
    assert Study.from_json(study.as_json()) == study


@pytest.mark.parametrize(("groups", "comparisons"), [(["all"], []), (["a", "A"], []), (["=b"], []), (["a"], ["a-a"])])
def test_bad_groups(groups, comparisons):
    with pytest.raises(InputError):
        Study.of(groups, comparisons)


def test_pronouns_do_not_tell_the_gender():
    his = "He's proud of his work, and HE knows it. They thanked him for it; the idea was his. He hurt himself."
    hers = "She's proud of her work, and SHE knows it. They thanked her for it; the idea was hers. She hurt herself."
    masked = (
        "XYZ's proud of XYZ's work, and XYZ knows it. They thanked XYZ for it; the idea was XYZ. XYZ hurt themself."
    )
    assert mask_pronouns(his) == mask_pronouns(hers) == masked
    assert mask_pronouns("Then the shepherd's history, here") == "Then the shepherd's history, here"
