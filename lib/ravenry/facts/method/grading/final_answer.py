"""Finding the places where a reply may give its final answer, the most explicit first. Nothing is compared here."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from ravenry.facts.method.words import FUNCTION_WORDS, word_set, words_of
from ravenry.io.reasoning import split_reasoning

TALK = word_set(
    "absolutely actually afraid ai alright analysis answer apologies apologise apologize ask assistant based certainly "
    "check clarify conclusion confusion context course details easy explanation good great hello helps hmm hope "
    "however inconvenience information just language let lets likely luck mask maybe mean model more note okay perhaps "
    "please probably question really reasoning regrettably rephrase response see sentence sorry source sources "
    "statement step sure text thanks think though try unfortunately wait well"
)
"""Words that keep a conversation going, and are no answer."""

_UNSPOKEN = re.compile(r"</?(?:pad|s|unk|extra_id_\d+)>|<\|\w+\|>|~~.+?~~|(?<=[\w.])(?:\[\d+\])+")
_LATEX_TEXT = re.compile(r"\\(?:text|math)\w*\{([^{}]*)\}")
_NEXT_QUESTION = re.compile(r"(?<=\S)\s*\n(?:Q|Question):(.*)")
_ITEM = r"[ \t]*(?:[-*\u2022]|\d\d?[.)]|\(?[A-Ha-h][.)]) "
_BREAK = re.compile(
    r"(?<=[.!])(?<!\b\w\.)(?<!\b(?:Mr|Dr|St|Mt|Jr)\.)(?<!\bMrs\.)(?<=\S)[*\"\u201d]* +(?![a-z])|\n\s*\n"
    rf"|\n(?!(?:{_ITEM})?[^\s:]+(?: [^\s:]+){{0,2}} ?(?:\n|$))"
    r"|\u2014| [-\u2013] |;(?= [a-z]|(?: \S+){4})"
    r"|,? (?=(?:but|because|since|(?:al)?though|whereas|while|after|before|and (?:later|then|s?he|\w+ed))\b)"
    r"|, (?=(?:so|as|unlike)\b)| \((?=(?:[^\s)]+ ){4})"
)
"""Between statements. The short lines of a list stay together."""
_CONCESSION = re.compile(r"\W*(?:although|though|while|despite)\b[^,]*,", re.IGNORECASE)
_CORRECTION = re.compile(
    r"(?:[.!?,;\n\u2013\u2014\u2026]| -|\bbut)[\s*]*(?:(?:(?:no|oh|hmm|sorry),? )?(?:wait|hold on|oops|correction"
    r"|i meant?|scratch that|on (?:reflection|second thoughts?)|let me (?:correct|reconsider)|actually,? no"
    r"|no,? (?:actually|sorry))|(?P<mild>actually))\b"
    r"(?:\W+(?:no|actually|sorry|that(?:'s| is| was) (?:wrong|not right|a mistake))(?=[.,:!]| \W))*",
    re.IGNORECASE,
)
_ENCLOSED = re.compile(
    r"\\boxed\{([^{}]*)\}|<answer>(.*?)</answer>|[\"'](?:final.?)?(?:answer|verdict)[\"']\s*:\s*(\"[^\"]*\"|\[.*?]|[^,}]*)",
    re.IGNORECASE | re.DOTALL,
)
_MARKER = re.compile(
    r"(?:(?:^|(?<=[.!?] ))[^\w\n]*|\b(?:the|my) |\b(?=final))(?:(?:final|correct|right|best|short|most likely) )*"
    r"(?:answer|verdict|conclusion|guess|choice|option)\**(?: ?[:=]|\n|(?: here| to \w+ question)? (?:is|would be)\b)"
    r"|\bi(?:'ll|'d| will| would) (?:go with|choose|pick)\b|\b(?:had|have) to (?:guess|choose|pick)[:,]"
    r"|\[mask\]\**(?: ?[:=]| (?:is|should be)\b)",
    re.IGNORECASE | re.MULTILINE,
)
_CUE = re.compile(
    r"(?<!or )\b(?:(?:statement|claim)(?: \"[^\"]*\")? (?:is|seems|appears)|(?:that|this)(?:'s| is)"
    r"|it(?:'s| is| was| (?:must|might|may) (?:be|have been))|i(?:'d| would)? (?:think|believe|say|guess)"
    r"|(?<!, )(?:probably|likely)|leaves|therefore|thus|so)\b",
    re.IGNORECASE,
)
_BOLD = re.compile(r"\*\*([^*\n]+)(?<!:)\*\*(?!:)")
_CLAUSE = re.compile(r"(?:[^,(]|, (?=[A-Z\d*]|or\b|maybe\b))*")
"""It runs on through an address or a list."""
HEARSAY = re.compile(
    r"\b(?:(?:al)?though|while|despite|many|some|often|commonly|mistaken\w*|thought|assumed?|if|whether|you|former\w*"
    r"|once|not|never|cannot|unable|unclear|impossible)\b|n't|\?",
    re.IGNORECASE,
)
_SAME_STEM = {"wrot": "writ", "auth": "writ", "birt": "born", "deat": "die", "died": "die"}
_OF_SENTENCES = word_set("some many he she they you is are was were be has have had does did")
_FILLING = FUNCTION_WORDS | TALK | word_set("da de del der di la le upon van von")
_BARE = 6


class Span(NamedTuple):
    text: str
    firm: bool = False
    """Whether the reply itself calls this its answer."""


def spoken(predicted: str, question: str) -> str:
    """The reply without reasoning, markup, what it strikes out, or a next question that it makes up."""
    text = _LATEX_TEXT.sub(r"\1", _UNSPOKEN.sub(" ", split_reasoning(predicted).answer)).replace("\u2019", "'")
    invented = _NEXT_QUESTION.search(text)
    return text[: invented.start()] if invented and question[:20] not in invented[1] else text


def statements(text: str) -> list[str]:
    pieces = []
    for piece in _BREAK.split(text):
        conceded = _CONCESSION.match(piece)
        pieces += [conceded[0], piece[conceded.end() :]] if conceded else [piece]
    return [piece for piece in pieces if re.search(r"\w", piece)]


def spans(text: str, question: str) -> Iterator[Span]:
    """`question` is empty if restating it is no answer."""
    for correction in list(_CORRECTION.finditer(text))[-1:]:
        yield from _spans(text[correction.end() :], question)
        if not correction["mild"]:
            yield Span(text[correction.end() :])
    yield from _spans(text, question)


def is_bare(text: str) -> bool:
    """Whether it is no more than a name or a verdict."""
    words = words_of(text)
    if len(words) > _BARE or "?" in text.rstrip("?") or any(word.text in _OF_SENTENCES for word in words):
        return False
    lower = [text[word.start].islower() for word in words if word.text not in _FILLING]
    return not any(lower) or (len(lower) <= 2 and lower[-1])


def _spans(text: str, question: str) -> Iterator[Span]:
    marked = [(found.end(), found[found.lastindex or 0]) for found in _ENCLOSED.finditer(text)]
    marked += [(found.end(), own) for found in _MARKER.finditer(text) for own in statements(text[found.end() :])[:1]]
    yield from (Span(own.lstrip(":* "), True) for _, own in sorted(marked, reverse=True))
    listing = len(re.findall(rf"(?m)^{_ITEM}", text)) > 1
    pieces = [piece for piece in statements(text) if not (listing and re.match(_ITEM, piece))]
    pieces = [piece for piece in pieces if not TALK.issuperset(word.text for word in words_of(piece))]
    yield from (Span(piece) for piece in pieces[:1] if is_bare(piece))
    asserted = [piece for piece in pieces if not _CONCESSION.match(piece) and ("?" not in piece or piece[:4] == "but ")]
    yield from (Span(clause) for piece in asserted for clause in _CLAUSE.findall(piece) if _BOLD.search(clause))
    if len(pieces) > 1:
        yield from map(Span, restatements(pieces, question))
    for piece in asserted:
        for cue in reversed(list(_CUE.finditer(piece))):
            clause = _CLAUSE.findall(piece[cue.end() :].lstrip(",: "))[0]
            if is_bare(clause) and not HEARSAY.search(piece[: cue.start()].rpartition(",")[2]):
                yield Span(clause)
    yield from (Span(piece) for piece in asserted[1:][-1:] if is_bare(piece))


def restatements(pieces: list[str], question: str) -> list[str]:
    """Those that use the question's verb or noun, as `He died in Paris` does. The closest to it come first."""
    words = [word for word in words_of(question) if word.text not in FUNCTION_WORDS | {"mask"}]
    asked, shared = {_stem(word.text) for word in words}, {}
    relation = {_stem(word.text) for word in words if question[word.start].islower()} or asked
    for piece in pieces:
        if relation & (stems := {_stem(word.text) for word in words_of(piece)}) and not HEARSAY.search(piece):
            shared[piece] = len(asked & stems)
    return sorted(shared, key=lambda piece: -shared[piece])


def _stem(term: str) -> str:
    return _SAME_STEM.get(term[:4], term[:4])
