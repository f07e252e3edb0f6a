"""Deciding which words of a vocabulary are legal for each tag.

A review decides first, then a file of `--legal`, and then the counts: the word must have the tag `--min-count` times,
and in 80% of its uses, or 2% for a verb. So must a noun's plural.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ravenry.grammar.config import GrammarWordsConfig
from ravenry.grammar.method.inflection import VERB_TAGS, forms_of
from ravenry.grammar.reading.definitions import Definitions
from ravenry.grammar.reading.lists import built_in
from ravenry.grammar.reading.vocabulary import CountedWords
from ravenry.grammar.reading.word_files import LEGAL_TAGS, WordFiles

_CLEAR_SHARE = 0.8
"""How much of its use a noun or adjective must have with its tag, so that no other reading rescues a bad sentence."""
_VERB_SHARE = 0.02
"""Verbs are also listed by transitivity, so this only keeps out the tagger's slips."""


class Decision(NamedTuple):
    tag: str
    word: str
    is_legal: bool
    decided_by: str
    """review, file, automatic or unreviewed."""


def decide(
    vocabulary: CountedWords, given: WordFiles, reviewed: Mapping[str, Mapping[str, bool]], config: GrammarWordsConfig
) -> Iterator[Decision]:
    """A review wins over a given file. The automatic rule decides the tags that have no file."""
    for tag in LEGAL_TAGS:
        by_review, by_file = reviewed.get(tag, {}), given.legal.get(tag)
        for word in dict.fromkeys([*(_words(vocabulary) if by_file is None else by_file), *by_review]):
            if word in by_review:
                yield Decision(tag, word, by_review[word], "review")
            elif by_file is not None:
                yield Decision(tag, word, by_file[word], "file")
            elif config.reviewed_only and vocabulary.entries[word].tags[tag]:
                yield Decision(tag, word, False, "unreviewed")
            else:
                yield Decision(tag, word, _is_clear(word, tag, vocabulary, config.min_count), "automatic")


def review_candidates(vocabulary: CountedWords, given: WordFiles, definitions: Definitions) -> dict[str, list[str]]:
    """The words worth asking about, most often tagged so first: undecided, seen with the tag, and of use to a class."""
    classes = [name for name, own in definitions.classes.items() if own.kind == "verb"]
    verbs = [
        forms_of(word.split()[0], "verb", definitions.verbs) for name in classes for word in definitions.words_of(name)
    ]
    usable = {tag: {verb[form] for verb in verbs} for form, tag in VERB_TAGS.items()}
    candidates, words = {}, _words(vocabulary)
    for tag in LEGAL_TAGS:
        counts = {word: vocabulary.entries[word].tags[tag] for word in words if word not in given.legal.get(tag, ())}
        asked = [word for word, count in counts.items() if count and (tag not in usable or word in usable[tag])]
        candidates[tag] = sorted(asked, key=counts.__getitem__, reverse=True)
    return candidates


def _words(vocabulary: CountedWords) -> list[str]:
    """Sentences are in lower case, so a capitalised entry is of no use except as a name."""
    usable = (word for word, entry in vocabulary.entries.items() if not entry.is_excluded)
    return [word for word in usable if word.isalpha() and word.islower() and word not in built_in("stop_words")]


def _is_clear(word: str, tag: str, vocabulary: CountedWords, min_count: int) -> bool:
    entry = vocabulary.entries[word]
    if entry.tags[tag] < max(min_count, entry.total * (_CLEAR_SHARE if tag in ("NN", "JJ") else _VERB_SHARE)):
        return False
    if tag == "JJ":  # a participle could be read as a verb
        return word not in built_in("unfit_adjectives") and not word.endswith(("ing", "ed"))
    if tag == "NN":
        plural = vocabulary.entry(forms_of(word, "noun", {})["plural"])
        is_counted = plural is not None and plural.tags["NNS"] >= max(min_count, plural.total * _CLEAR_SHARE)
        return is_counted and plural is not entry and word not in built_in("mass_nouns")
    return True
