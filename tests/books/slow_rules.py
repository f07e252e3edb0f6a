"""The matching rules, read directly from their definitions. Texts are lists of normalised words."""

from functools import cache

BACK = [(2, 2), (1, 2), (2, 1)]


def runs(output, book):
    """Every maximal run, as its pairs of positions."""
    equal = {(i, j) for i, a in enumerate(output) for j, b in enumerate(book) if a == b}
    for i, j in equal:
        if (i - 1, j - 1) not in equal:
            length = next(n for n in range(len(output) + 1) if (i + n, j + n) not in equal)
            yield tuple((i + n, j + n) for n in range(length))


def chains(output, book, min_length):
    every = list(runs(output, book))
    by_end = {run[-1]: run for run in every if len(run) >= 2}
    parents = {
        run: next((by_end[end] for di, dj in BACK if (end := (run[0][0] - di, run[0][1] - dj)) in by_end), None)
        for run in every
    }
    found = []
    for run in set(every) - set(parents.values()):
        pairs = ()
        while run:
            pairs, run = run + pairs, parents[run]
        found += [pairs] * (len(pairs) >= min_length)
    return sorted(found, key=lambda pairs: pairs[-1])


def published_rows(output, chapters, min_length, sentence=""):
    """The CSV's columns from `word_count` on."""
    for number, book in enumerate(chapters, 1):
        for pairs in chains(output, book, min_length):
            said, written = (
                " ".join(words[at].upper() if at in places else words[at] for at in range(places[0], places[-1] + 1))
                for words, places in zip((output, book), zip(*pairs, strict=True), strict=True)
            )
            words, chars = len(pairs), sum(map(str.isupper, said)) + len(pairs) - 1
            text = f"INPUT: {said}\nREFER: {written}\nWORDS: {words:3} CHARS: {chars:4}\n"
            if sentence and written.lower() in sentence:
                continue
            if sentence and sentence in written.lower():
                words, chars = max(0, words - len(sentence.split())), max(0, chars - len(sentence))
                text += f"SHORTENED ({len(sentence)}) {sentence}\n"
            yield words, chars, sum(map(str.islower, said)), sum(map(str.islower, written)), number, text


def longest_chain(output, book):
    """The words and letters of the corrected rule's longest chain."""

    @cache
    def onward(i, j, after_neighbour):
        if i >= len(output) or j >= len(book) or output[i] != book[j]:
            return 0, 0
        options = [onward(i + 1, j + 1, True), *(onward(i + di, j + dj, False) for di, dj in BACK if after_neighbour)]
        words, letters = max(options)
        return words + 1, letters + len(output[i])

    return max((onward(i, j, False) for i in range(len(output)) for j in range(len(book))), default=(0, 0))
