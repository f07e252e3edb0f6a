"""`ravenry grammar score`: which member of each pair does a model prefer?"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import Any

from ravenry.contract.headlines import Estimate
from ravenry.contract.result import Output
from ravenry.contract.runner import Job
from ravenry.contract.tables import Row, Table
from ravenry.grammar import tables
from ravenry.grammar.config import GrammarScoreConfig, GrammarScoreOptions
from ravenry.grammar.doubts import doubt_baseline, doubt_scores, looks_inverted
from ravenry.grammar.method.accuracy import Estimator, Judged, accuracy_rows, series_of, summarise
from ravenry.grammar.pipeline.line_order import REMEDY, check_order_is_known
from ravenry.grammar.pipeline.scorers import SentenceScorer
from ravenry.grammar.reading.pairs import Pair, read_pairs, sample_pairs
from ravenry.grammar.reading.score_files import ScoreFiles, read_scores
from ravenry.grammar.reading.vocabulary import read_vocabulary
from ravenry.grammar.report import BASELINE, render
from ravenry.models.naming import named_models
from ravenry.report.numbers import number, percent, some
from ravenry.report.terminal import print_table
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session


def score(job: Job, config: GrammarScoreConfig) -> Output:
    with job.run.step("Reading the pairs"):
        pairs, files, taken_for_zorros = _read(job.session, config, job.run)
    return score_all(job, pairs, files, config, taken_for_zorros)


def count_grammar_requests(session: Session, run: Run, config: GrammarScoreConfig) -> int:
    """How many sentences the job would send to its models if nothing were stored. It loads no model."""
    pairs, *_ = _read(session, config, run)
    return len({sentence for pair in pairs for sentence in pair.sentences}) * len(named_models(config.model))


def _read(session: Session, config: GrammarScoreConfig, run: Run) -> tuple[list[Pair], list[ScoreFiles], set[str]]:
    """The pairs, the scores that were given, and the files whose order is taken to be Zorro's."""
    files = read_scores(session, config, run)
    order = config.order or "bad-first"
    pairs = read_pairs(session, config.pairs, order, config, run) if config.pairs else files[0].pairs(order)
    taken_for_zorros = set() if config.order else check_order_is_known(session, pairs)
    return sample_pairs(pairs, config.sample, config.seed), files, taken_for_zorros


def score_all(
    job: Job,
    pairs: list[Pair],
    files: Sequence[ScoreFiles],
    options: GrammarScoreOptions,
    taken_for_zorros: Collection[str] = (),
) -> Output:
    session, run = job.session, job.run
    models = named_models(options.model)
    names = Counter([BASELINE, *(model.name for model in models), *(source.name for source in files)])
    if repeated := [name for name, count in names.items() if count > 1]:
        raise InputError(f"The name {repeated[0]} is taken twice. Name each model and each --scores, as NAME=VALUE.")
    vocabulary = read_vocabulary(session, options.vocab, options.encoding_of_passages, run) if options.vocab else None
    scorers: list[SentenceScorer] = []
    if models:
        with run.step("Checking the models and the sentences"):
            scorers = [SentenceScorer.open(model, options) for model in models]
            pairs = _drop_overlong_pairs(pairs, scorers, options.skip_overlong, run)
    if same := [pair.where for pair in pairs if pair.sentence_good == pair.sentence_bad]:
        run.warn(
            f"{len(same):,} of {len(pairs):,} pairs hold the same sentence twice, so they tie. The first: {same[0]}."
        )

    lower_wins = options.scores_are == "cross-entropy"
    unknown: dict[str, Any] = {"method": options.scores_are, "prefix_space": None, "lower_case": None}
    given = {source.name: (unknown, [Judged(pair, *source.of(pair), lower_wins) for pair in pairs]) for source in files}
    scored = {}
    for scorer in scorers:
        scores = scorer.score(pairs, job.model(scorer.backend), run)
        lower_wins = scorer.method == "holistic"
        judged = [Judged(pair, scores[pair.sentence_good], scores[pair.sentence_bad], lower_wins) for pair in pairs]
        scored[scorer.name] = scorer.settings, judged
    for name, (_, judged) in (scored | given).items():
        if looks_inverted([one for one in judged if one.pair.text_file in taken_for_zorros]):
            raise InputError(
                f"{name} is far below chance on files that are named like Zorro's, so their lines may be in the other "
                f"order. {REMEDY}"
            )
        doubt_scores(name, judged, name in given, run)
    baseline = None
    if vocabulary:
        doubt_baseline(pairs, vocabulary, run)
        count = vocabulary.frequency
        baseline = [Judged(pair, count(pair.sentence_good), count(pair.sentence_bad)) for pair in pairs]
    return _summed_up(job, options, scored | given, baseline)


def _summed_up(
    job: Job,
    options: GrammarScoreOptions,
    scored: Mapping[str, tuple[dict[str, Any], Sequence[Judged]]],
    of_baseline: Sequence[Judged] | None,
) -> Output:
    """`scored` has, for each model, how it scored and its pairs."""
    estimator = Estimator(options.ties, options.resamples, options.seed)
    summary = {name: summarise(judged, estimator) | settings for name, (settings, judged) in scored.items()}
    for series, steps in series_of(summary).items():
        for step, name in steps.items():
            summary[name] |= {"series": series, "step": step}
    baseline = summarise(of_baseline, Estimator("half", options.resamples, options.seed)) if of_baseline else None
    with_baseline = summary | ({BASELINE: baseline} if baseline else {})
    judged = {name: own for name, (_, own) in scored.items()}
    accuracy = [row for name, figures in with_baseline.items() for row in accuracy_rows(name, figures)]
    return Output(
        summary,
        {**_pairs_and_sentences(judged), tables.ACCURACY: accuracy},
        partial(render, with_baseline, judged, options, job.run),
        partial(_print_summary, with_baseline),
        details={"baseline": baseline, **tables.VERSION},
        attributes={"baseline": baseline},
    )


def _pairs_and_sentences(by_model: Mapping[str, Sequence[Judged]]) -> dict[Table, list[Row]]:
    pairs: list[Row] = []
    scores: dict[tuple[str, str], float] = {}
    for model, judged in by_model.items():
        for one in judged:
            figures = {"score_good": one.score_good, "score_bad": one.score_bad}
            pairs.append(
                {"model": model, **one.pair._asdict(), **figures, "won": one.margin > 0, "tied": not one.margin}
            )
            scores.setdefault((model, one.pair.sentence_bad), one.score_bad)
            scores.setdefault((model, one.pair.sentence_good), one.score_good)
    sentences = [{"model": model, "sentence": text, "score": score} for (model, text), score in scores.items()]
    return {tables.SENTENCES: sentences, tables.PAIRS: pairs}


def _drop_overlong_pairs(pairs: list[Pair], scorers: Sequence[SentenceScorer], skip: bool, run: Run) -> list[Pair]:
    """The pairs that every model can score, so that all are compared on the same ones."""
    overlong = {sentence for scorer in scorers for sentence in scorer.overlong(pairs, skip)}
    kept = [pair for pair in pairs if overlong.isdisjoint(pair.sentences)]
    if not kept:
        raise InputError("Every pair has a sentence that is too long for the model, so nothing is left to score.")
    if left_out := [pair.where for pair in pairs if not overlong.isdisjoint(pair.sentences)]:
        run.skipped["overlong_pairs"] += len(left_out)
        run.warn(
            f"{len(left_out):,} of {len(pairs):,} pairs are too long to score, and are left out: {some(left_out, 2)}."
        )
    return kept


def _print_summary(summary: Mapping[str, Any]) -> None:
    rows = [[name, *_overall(own)] for name, own in summary.items()]
    print_table(("Model", "Macro: mean\nof paradigms", "95% interval", "Micro: share\nof pairs", "Pairs", "Ties"), rows)


def _overall(figures: dict[str, Any]) -> list[str]:
    interval = Estimate.read(figures, "overall").divided_by(100).interval_text(partial(percent, sign=""))
    macro, micro = (percent(figures[key] / 100) for key in ("macro", "micro"))
    return [macro, interval, micro, number(figures["pairs"]), number(figures["ties"])]
