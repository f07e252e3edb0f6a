"""What the audits that a reviewer may overrule share: who decides, and the table `pairs` of all that can be decided.

With `--verdicts`, each entry of `summary.json` has `overruled`: how many flags the reviewer `rejected`, and how many
doubtful rewordings they `accepted`. Only decisions that change whether an item or a passage counts are among them.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ravenry.contract.config import RewordingOptions
from ravenry.contract.runner import Job
from ravenry.contract.tables import (
    CATEGORY,
    INTEGER,
    NAME,
    REAL,
    SOURCE_META,
    TEXT,
    Column,
    Review,
    Row,
    Sources,
    Table,
)
from ravenry.corpus.places import Source
from ravenry.corpus.tokens import Corpus
from ravenry.corpus.written import Excerpt
from ravenry.io import cells
from ravenry.io.blocks import BadInput
from ravenry.io.rows import Fields, open_rows
from ravenry.models.config import LocalOptions
from ravenry.report.numbers import counted, percent
from ravenry.runtime.errors import InputError
from ravenry.runtime.session import Session
from ravenry.search.similar.deciding import BY_REVIEWER, Deciders, pair_id
from ravenry.search.similar.rewordings import matched_text
from ravenry.search.similar.shortlist import ACCEPTED, BY_WORDS, DOUBTFUL, REJECTED, Pair

_BASE_MODEL_TOKENS = 16
_COPIED = "copied"
_YES, _NO = ("yes", "y", "true", "1", ACCEPTED, _COPIED), ("no", "n", "false", "0", "rejected")
_VERDICT_FIELDS = Fields.named(["pair", "verdict"])
_DECISIONS = {
    _COPIED: "It counts. Your decision holds for every document that has it.",
    ACCEPTED: "It counts as a rewording.",
    DOUBTFUL: "It falls a little short, and counts only if a judge or a reviewer accepts it.",
    REJECTED: "It does not count.",
}
_QUESTION = "Should this count? Accept a real copy or rewording. Reject a false match, or wording that anyone may use."
_REVIEW = Review("pair", "verdict", _QUESTION, "--verdicts")


@dataclass
class Overruled:
    """How many items or passages a reviewer has taken out of the figures, and how many put in."""

    rejected: int = 0
    accepted: int = 0

    def count(self, pairs: Sequence[tuple[str, bool]], deciders: Deciders) -> None:
        """Add one item or passage, from the id of each of its rewordings and whether that counts now."""
        counts = any(is_accepted for _, is_accepted in pairs)
        counted_before = any(is_accepted != (name in deciders.overruled) for name, is_accepted in pairs)
        self.rejected += counted_before and not counts
        self.accepted += counts and not counted_before


def review_notes(summary: Mapping[str, Any]) -> Iterator[str]:
    """A sentence for each benchmark or model of a summary whose figures follow a reviewer."""
    for name, figures in summary.items():
        if isinstance(figures, Mapping) and (overruled := figures.get("overruled")):
            rejected, accepted = counted(overruled["rejected"], "flag"), overruled["accepted"]
            added = f", and accepted {counted(accepted, 'doubtful rewording')}" if accepted else ""
            yield f"For {name}, a reviewer rejected {rejected}{added}. The figures follow that review."


def pairs_table(key: Mapping[str, Column]) -> Table:
    """For an audit whose texts are named by these columns."""
    columns = {
        "pair": NAME._replace(help="The name of what is decided. Rows that share it have one verdict."),
        "verdict": CATEGORY._replace(help="A reviewer's yes or no, which --verdicts reads."),
        "decision": CATEGORY._replace(help="Only a pair that is copied or reworded counts.", meanings=_DECISIONS),
        "decided_by": CATEGORY._replace(help="The words, the embedder, the judge or a reviewer."),
        **key,
        "text": TEXT,
        "source_text": Column(TEXT, "Source"),
        "source_context": Column(TEXT, help="The source with the words around it."),
        "documents": Column(INTEGER, help="For a copy, how many documents hold it."),
        "score": Column(REAL, help="How much the two have in common, from 0 to 1."),
        "similarity": Column(REAL, help="Under the embedder, from 0 for unrelated sentences to 1."),
        "file": NAME,
        "document": NAME,
        "line": INTEGER,
        "meta": SOURCE_META,
    }
    about = "A row per flag or doubtful rewording, and wording of its source. A reviewer may decide each."
    listed = " ".join([*key, "text source_text decision decided_by score document"])
    return Table(
        "pairs",
        columns,
        "Flags",
        about,
        listed=listed,
        details="documents similarity",
        sources=[Sources("source_text", around="source_context", label="decision")],
        traced="text",
        review=_REVIEW,
    )


def pair_row(pair: Pair, text: str, passage: str = "") -> Row:
    assert pair.source is not None
    return source_columns(pair.source, pair.quotation.excerpt) | {
        "pair": pair_id(pair, text, passage),
        "verdict": ("yes" if pair.decision == ACCEPTED else "no") if pair.decided_by == BY_REVIEWER else None,
        "text": text,
        **{name: getattr(pair, name) for name in ("decision", "decided_by", "score", "similarity")},
    }


def copy_row(name: str, verdict: bool | None, text: str, score: float, documents: int) -> Row:
    """The row of a verbatim flag, but for its `source_columns`."""
    return {
        "pair": name,
        "verdict": {True: "yes", False: "no", None: None}[verdict],
        "decision": REJECTED if verdict is False else _COPIED,
        "decided_by": BY_WORDS if verdict is None else BY_REVIEWER,
        "text": text,
        "score": score,
        "documents": documents,
    }


def source_columns(source: Source, excerpt: Excerpt | None) -> Row:
    if excerpt is None:
        return source.as_json()
    return source.as_json() | {"source_text": matched_text(excerpt), "source_context": excerpt.shown()["text"]}


def open_deciders(job: Job, corpus: Corpus, options: RewordingOptions) -> Deciders:
    """Check the verdicts and the models, before Spark starts."""
    if options.deciding_flags and not corpus.tokenizer.folds:
        raise InputError(
            f"Rewordings are not sought under the tokenizer {corpus.tokenizer.name}. Leave out "
            f"{options.deciding_flags[0]}, or use --tokenizer standard."
        )
    deciders = Deciders(embeds_all=options.embed_all)
    if options.verdicts:
        deciders.verdicts = read_verdicts(job.session, options.verdicts)
    if options.embedder:
        local = LocalOptions(**options.model_dump(include=set(LocalOptions.model_fields)))
        deciders.embedder = job.open_model(options.embedder, "embed", local)
        job.run.packages.append("sentence-transformers")
    if options.judge:
        from ravenry.models.model import with_room

        deciders.judge = job.open_model(options.judge, "generate", options)
        deciders.decoding = with_room(deciders.judge.backend, options.as_decoding(), _BASE_MODEL_TOKENS)
    return deciders


def read_verdicts(session: Session, path: str) -> dict[str, bool]:
    """Whether each pair that has a verdict counts."""
    verdicts: dict[str, bool] = {}
    with open_rows(session, path, _VERDICT_FIELDS.reading()) as source:
        for row in source.rows:
            values = row.values if isinstance(row.values, dict) else {}
            columns = _VERDICT_FIELDS.among(source.columns or [*values, "verdict"])
            said = (cells.optional_text(values.get(columns["verdict"]), "verdict") or "").casefold().removesuffix(".0")
            pair = (cells.optional_text(values.get(columns["pair"]), "pair") or "").casefold()
            if said and (said not in (*_YES, *_NO) or not pair):
                cause = f"the verdict is {said!r}" if pair else "there is a verdict and no pair"
                raise BadInput(cause, row.where, "Beside a pair's id, write yes or no, or leave the verdict empty.")
            if said and verdicts.setdefault(pair, said in _YES) != (said in _YES):
                raise BadInput(f"the pair {pair} has both yes and no", row.where, "Give it one verdict.")
    if not verdicts:
        raise InputError(f"{path} has no verdicts. Write yes or no in its column verdict, or leave out --verdicts.")
    return verdicts


def search_figures(options: RewordingOptions, corpus: Corpus, deciders: Deciders, corpus_tokens: int) -> dict[str, Any]:
    """What `summary.json` says of the search for rewordings."""
    embedded = {"tokens": deciders.embedded_tokens, "share": deciders.embedded_tokens / corpus_tokens}
    return {
        "sought": options.reworded and corpus.tokenizer.folds,
        "embedded": embedded | {"all": options.embed_all} if options.embedder else None,
    }


def what_was_not_sought(figures: Mapping[str, Any], without: str) -> str:
    """In sentences. `without` is the reason why no rewording was sought, if none was."""
    if not figures["sought"]:
        return f"Not sought: reworded and translated copies ({without})."
    if not (embedded := figures["embedded"]):
        return "Not sought: translations, and rewordings that keep few of the words. --embedder finds more."
    seen = f"The embedder saw {counted(embedded['tokens'], 'token')} of the corpus ({percent(embedded['share'])})"
    if embedded["all"]:
        return f"{seen}."
    return f"{seen}, its prose in other languages. Not sought: rewordings that keep few words (--embed-all finds more)."
