"""The names that a reply gives: those that are expected, and others of their kind."""

import re
from itertools import groupby

from rapidfuzz.distance import OSA

from ravenry.facts.method.grading.final_answer import TALK, is_bare
from ravenry.facts.method.grading.guesses import REGIONS
from ravenry.facts.method.grading.reply import Reply
from ravenry.facts.method.grading.values import MONTH
from ravenry.facts.method.words import FUNCTION_WORDS, Mention, Names, key_of, longest

_NUMERIC = re.compile(r"(?:minus)?\d")
_NO_NAME = re.compile(rf"{MONTH}|ive|id|ill|heres|correct|unknown|born")
_LETTERS_PER_TYPO = 5
_DENIED_AFTER = re.compile(r"(?:is|was)(?: (?:wrong|incorrect|false)|(?: not|nt)(?:$| (?:the|it|correct|right|where)))")


def mentions_in(reply: Reply, names: Names, typos: int) -> tuple[list[Mention], bool]:
    """Where the reply itself gives one of the names, and whether it spells them exactly."""
    exact = names.find(reply.text, reply.words)
    found = exact or (_misspelled(reply, names, typos) if typos else [])
    regions = REGIONS.find(reply.text, reply.words) if found else []

    def is_part_of_another(one: Mention) -> bool:  # as Sudan is of South Sudan, and York of New York
        after_new = one.first > 0 and reply.terms[one.first - 1] == "new" and reply.gaps[one.first] == " "
        after_new = after_new and reply.text[reply.words[one.first - 1].start] == "N"
        return after_new or any(one.within(region) and not region.within(one) for region in regions)

    own = [
        one for one in found if not one.stop or not (reply.is_copied(one.first, one.stop) or is_part_of_another(one))
    ]
    return own, bool(exact)


def _misspelled(reply: Reply, names: Names, typos: int) -> list[Mention]:
    """Numbers are never misspelled, and Zambia is not a misspelling of Gambia."""
    close = []
    for name in names.labels:
        allowed, length = min(typos, len(name) // _LETTERS_PER_TYPO), name.count(" ") + 1
        for first in range(len(reply.terms) - length + 1) if allowed and not re.search(r"\d", name) else ():
            written = " ".join(reply.terms[first : first + length])
            if (
                edits := OSA.distance(name, written, score_cutoff=allowed)
            ) <= allowed and written not in REGIONS.labels:
                close.append((edits, Mention(name, first, first + length)))
    return longest(mention for _, mention in sorted(close))


def is_denied(reply: Reply, mention: Mention) -> bool:
    if not mention.stop:
        return False
    after = " ".join(reply.following(mention.stop - 1))
    return reply.is_negated(mention.first) or bool(_DENIED_AFTER.match(after))


def offers_rival(reply: Reply, answer: str) -> bool:
    """Whether it gives something of the answer's kind: a number, a proper name, or else a word by itself."""
    own = [
        at
        for at, term in enumerate(reply.terms)
        if not (term in FUNCTION_WORDS or term in TALK or _NO_NAME.fullmatch(term) or reply.is_negated(at))
    ]
    new = [at for at in own if reply.terms[at] not in reply.asked]
    if _NUMERIC.match(answer):
        return any(_NUMERIC.match(reply.terms[at]) for at in new)
    if not answer[:1].isupper():
        return bool(new) and is_bare(reply.text)
    for capital, run in groupby(range(len(reply.terms)), lambda at: at in own and reply.is_capital(at)):
        places = list(run)
        name = " ".join(reply.terms[at] for at in places)
        only_opens = places == [0] and len(own) > 1 and reply.gaps[1] == " "  # any word has a capital there
        is_wider = name in REGIONS.labels and key_of(answer) not in REGIONS.labels
        if capital and set(places) <= set(new) and not (only_opens or is_wider):
            return True
    return False
