"""The space between a prompt and its continuation, which files of tokenized or stripped text have lost."""

from collections.abc import Sequence


def lost_their_spaces(pairs: Sequence[tuple[str, str]]) -> bool:
    """Whether no text has a space after its prompt, although most begin with a word and the language has spaces."""
    firsts = [text[0] for prompt, text in pairs if prompt[-1:].strip() and text]
    spaces_words = any(" " in text for _, text in pairs)
    return spaces_words and " " not in firsts and 2 * sum(map(str.isalnum, firsts)) > len(firsts)
