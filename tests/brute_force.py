"""The definitions, written as directly as possible, for tests to compare with."""

import json
import re

import pyarrow.parquet as pq


def tokens_with_lines(text, eos=None):
    """A document's tokens, and the zero-based line of each."""
    lines = re.split(r"\r\n|\r|\n", text)
    if len(lines) > 1 and not lines[-1]:
        lines.pop()
    pairs = [(token, number) for number, line in enumerate(lines) for token in line.split() + [eos] * bool(eos)]
    return [token for token, _ in pairs], [number for _, number in pairs]


def offsets(ngram, document):
    return [start for start in range(len(document) - len(ngram) + 1) if document[start : start + len(ngram)] == ngram]


def score(passage, position, documents):
    n = 0
    while n <= position and any(offsets(passage[position - n : position + 1], document) for document in documents):
        n += 1
    return n + 1


def training_scores(passage, documents):
    return [score(passage, position, documents) for position in range(len(passage))]


def context_scores(prompt, generation, context="context"):
    passage = prompt + generation
    earlier = {
        "context": lambda i: passage[:i],
        "prompt": lambda i: prompt,
        "previous_generation": lambda i: passage[len(prompt) : i],
    }[context]
    return [i + 2 if i < len(prompt) else score(passage, i, [earlier(i)]) for i in range(len(passage))]


def spans(generation, documents, least):
    """The start and length of each run that occurs in a document and cannot be extended on either side."""

    def occurs(start, stop):
        return start >= 0 and stop <= len(generation) and any(offsets(generation[start:stop], d) for d in documents)

    return sorted(
        (start, stop - start)
        for start in range(len(generation))
        for stop in range(start + least, len(generation) + 1)
        if occurs(start, stop) and not occurs(start - 1, stop) and not occurs(start, stop + 1)
    )


def rows(folder, table):
    return pq.read_table(folder / "tables" / table).to_pylist()


def summary(folder):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    return json.loads((folder / "summary.json").read_text(), parse_constant=refuse)


def snapshot(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def excerpt_tokens(excerpt, eos):
    """Those before the match, in it and after it. A line end that is a token has no characters."""
    written, start, stop = excerpt
    tokens = [written.text[first:last] or eos for first, last in zip(written.starts, written.ends, strict=True)]
    return tokens[:start], tokens[start:stop], tokens[stop:]


def shown_copies(result):
    """What a novelty result's report is given: each model's longest spans, and their excerpts by their starts."""
    return result._output.page.args[2:4]


def spans_of(result):
    return result.to_arrow()["spans"].to_pylist()


def scores_of(result, source="training"):
    """The scores of all of a novelty result's tokens."""
    return [score for passage in result.to_arrow()["passages"][source].to_pylist() for score in passage]


def index_summary(result):
    (summary,) = result.summary.values()
    return summary
