"""What the audits that seek rewordings share: the models and verdicts of their flags, and the table of pairs."""

from __future__ import annotations

from collections.abc import Mapping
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
from ravenry.corpus.tokens import Corpus
from ravenry.io import cells
from ravenry.io.blocks import BadInput
from ravenry.io.rows import Fields, open_rows
from ravenry.models.config import LocalOptions
from ravenry.report.numbers import counted, percent
from ravenry.runtime.errors import InputError
from ravenry.runtime.session import Session
from ravenry.search.similar.deciding import BY_REVIEWER, Deciders, pair_id
from ravenry.search.similar.shortlist import ACCEPTED, DOUBTFUL, REJECTED, Pair

_BASE_MODEL_TOKENS = 16
_YES, _NO = ("yes", "y", "true", "1", "reworded"), ("no", "n", "false", "0", "rejected")
_VERDICT_FIELDS = Fields.named(["pair", "verdict"])
_DECISIONS = {
    ACCEPTED: "It counts as a rewording.",
    DOUBTFUL: "It falls a little short, and counts only if a judge or a reviewer accepts it.",
    REJECTED: "It does not count.",
}
_REVIEW = Review("pair", "verdict", "Are these the same text, in other words or in another language?", "--verdicts")


def pairs_table(key: Mapping[str, Column]) -> Table:
    """For an audit whose texts are named by these columns."""
    columns = {
        "pair": NAME._replace(help="It depends only on the words of the two sides."),
        "verdict": CATEGORY._replace(help="A reviewer's yes or no, which --verdicts reads."),
        "decision": CATEGORY._replace(help="Only a pair that is reworded counts.", meanings=_DECISIONS),
        "decided_by": CATEGORY._replace(help="The words, the embedder, the judge or a reviewer."),
        **key,
        "text": TEXT,
        "source_text": Column(TEXT, "Source"),
        "score": Column(REAL, help="How much the two have in common, from 0 to 1."),
        "similarity": Column(REAL, help="Under the embedder, from 0 for unrelated sentences to 1."),
        "file": NAME,
        "document": NAME,
        "line": INTEGER,
        "meta": SOURCE_META,
    }
    about = "A row per text and stretch of the corpus that is, or may be, a rewording of it."
    listed = " ".join([*key, "text source_text decision decided_by score document"])
    return Table(
        "pairs",
        columns,
        "Rewordings",
        about,
        listed=listed,
        details="similarity",
        sources=[Sources("source_text", label="decision")],
        traced="text",
        review=_REVIEW,
    )


def pair_row(pair: Pair, text: str, passage: str = "") -> Row:
    assert pair.source is not None
    return pair.source.as_json() | {
        "pair": pair_id(pair, text, passage),
        "verdict": ("yes" if pair.decision == ACCEPTED else "no") if pair.decided_by == BY_REVIEWER else None,
        "text": text,
        **{name: getattr(pair, name) for name in ("decision", "decided_by", "source_text", "score", "similarity")},
    }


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
    """Whether each pair that has a verdict is a rewording."""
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
