"""`ravenry grammar score`: which member of each pair does a model prefer?"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any

from ravenry.grammar.config import GrammarScoreConfig, GrammarScoreOptions
from ravenry.grammar.doubts import doubt_baseline, doubt_scores, looks_inverted
from ravenry.grammar.method.accuracy import Judged
from ravenry.grammar.pipeline.line_order import REMEDY, check_order_is_known
from ravenry.grammar.pipeline.scorers import SentenceScorer
from ravenry.grammar.reading.pairs import Pair, read_pairs, sample_pairs
from ravenry.grammar.reading.score_files import ScoreFiles, read_scores
from ravenry.grammar.reading.vocabulary import read_vocabulary
from ravenry.grammar.report import BASELINE
from ravenry.grammar.result import GrammarResult
from ravenry.io.passages import split_name
from ravenry.models.model import PACKAGES, Model
from ravenry.models.naming import named_models
from ravenry.report.lists import some
from ravenry.report.numbers import number, percent
from ravenry.report.terminal import print_report, print_table
from ravenry.runtime.answers import AnswerStore, locked_store
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run
from ravenry.runtime.results import ResultFolder
from ravenry.runtime.session import Session

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

SCORE_JOB = "grammar score"


def run_grammar_score(config: GrammarScoreConfig, spark: SparkSession | None = None) -> GrammarResult:
    """Run `ravenry grammar score`.

    Sentences that an earlier run scored with the same model and method are not scored again.

    Args:
        config: The command's flags, with underscores for hyphens.
        spark: The session to use; None for the active one, or a new local one.

    Example:
        config = ravenry.GrammarScoreConfig(pairs=["out/make"], model=["hf:distilbert/distilgpt2"], out="out/score")
        ravenry.run_grammar_score(config, spark).summary
    """
    run, session = Run(SCORE_JOB, config, PACKAGES), Session(spark, config.spark_conf, brief=True)
    inputs = [*config.pairs, *(split_name(item)[1] for item in config.scores)]
    folder = ResultFolder(session, config.out, run.job, config.format, inputs)
    with run.step("Reading the pairs"):
        pairs, files, taken_for_zorros = _read(session, config, run)
    with locked_store(session, folder.location) as store:
        result = score_all(session, pairs, files, config, run, store, taken_for_zorros)
        result.write_to(folder)
    return result


def count_grammar_requests(config: GrammarScoreConfig, spark: SparkSession | None = None) -> int:
    """How many sentences the job would send to its models if nothing were stored. It loads no model."""
    pairs, *_ = _read(Session(spark, config.spark_conf, brief=True), config, Run(SCORE_JOB, config))
    return len({sentence for pair in pairs for sentence in pair.sentences}) * len(named_models(config.model))


def _read(session: Session, config: GrammarScoreConfig, run: Run) -> tuple[list[Pair], list[ScoreFiles], set[str]]:
    """The pairs, the scores that were given, and the files whose order is taken to be Zorro's."""
    files = read_scores(session, config, run)
    order = config.order or "bad-first"
    pairs = read_pairs(session, config.pairs, order, config, run) if config.pairs else files[0].pairs(order)
    taken_for_zorros = set() if config.order else check_order_is_known(session, pairs)
    return sample_pairs(pairs, config.sample, config.seed), files, taken_for_zorros


def score_all(
    session: Session,
    pairs: list[Pair],
    files: Sequence[ScoreFiles],
    options: GrammarScoreOptions,
    run: Run,
    store: AnswerStore | None,
    taken_for_zorros: Collection[str] = (),
) -> GrammarResult:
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
        scores = scorer.score(pairs, Model(scorer.backend, session, run, store), run)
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
    return GrammarResult(session, run, options, scored | given, baseline)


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


def print_summary(result: GrammarResult, config: GrammarScoreConfig) -> None:
    rows = [[name, *_overall(own)] for name, own in result.with_baseline.items()]
    print_table(("Model", "Macro: mean\nof paradigms", "95% interval", "Micro: share\nof pairs", "Pairs", "Ties"), rows)
    print_report(config.out)


def _overall(figures: dict[str, Any]) -> list[str]:
    interval = " to ".join(percent(bound / 100, "") for bound in figures["overall_interval"])
    macro, micro = (percent(figures[key] / 100) for key in ("macro", "micro"))
    return [macro, interval, micro, number(figures["pairs"]), number(figures["ties"])]
