"""`ravenry grammar score`: which member of each pair does a model prefer?"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ravenry.grammar.config import ScoreConfig, ScoreOptions
from ravenry.grammar.doubts import doubt_baseline, doubt_scores
from ravenry.grammar.pairs import Pair, checked, collect_pairs, read_pairs, sampled
from ravenry.grammar.scoring.accuracy import Judged
from ravenry.grammar.scoring.checkpoints import named_models
from ravenry.grammar.scoring.report import BASELINE
from ravenry.grammar.scoring.result import GrammarResult
from ravenry.grammar.scoring.score_files import ScoreFiles, read_scores
from ravenry.grammar.scoring.scorers import Scorer
from ravenry.grammar.vocab.table import read_vocabulary
from ravenry.io.in_memory import spark_frame
from ravenry.io.passages import split_name
from ravenry.models.model import PACKAGES, Model
from ravenry.report.lists import some
from ravenry.runtime.config import load_settings
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run
from ravenry.runtime.results import ResultFolder
from ravenry.runtime.resume import Folder, WorkStore, locked_store
from ravenry.runtime.session import Session

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_JOB = "grammar score"


def run_grammar_score(config: ScoreConfig, spark: SparkSession | None = None) -> GrammarResult:
    """Run the job. Sentences that an earlier run scored with the same model and method are not scored again."""
    run, session = Run(_JOB, config, PACKAGES), Session(spark, config.spark_conf, brief=True)
    inputs = [*config.pairs, *(split_name(item)[1] for item in config.scores)]
    folder = ResultFolder(session, config.out, run.job, config.format, inputs)
    with run.step("Reading the pairs"):
        pairs, files = _read(session, config, run)
    with locked_store(session, folder.location) as store:
        result = _score(session, pairs, files, config, run, store)
        result.write_to(folder)
    return result


def score_pairs(
    pairs: Any, model: str | Sequence[str] = (), *, resume: Folder = None, **settings: Any
) -> GrammarResult:
    """Score a table with `sentence_good` and `sentence_bad`, and optionally `id` and the columns of `make_pairs`.

    It may be a Spark or pandas DataFrame, an Arrow table or a list of dicts.
    `settings` are those of `ScoreOptions`. `resume` is a folder in which finished scores are kept for the next call.
    """
    options = load_settings(ScoreOptions, {"model": model, **settings})
    frame = spark_frame(pairs, "pairs")
    run, session = Run(_JOB, options, PACKAGES), Session(frame.sparkSession)
    files = read_scores(session, options, run)
    chosen = sampled(checked(collect_pairs(frame, "The DataFrame", options)), options.sample, options.seed)
    with locked_store(session, resume) as store:
        return _score(session, chosen, files, options, run, store)


def count_grammar_requests(config: ScoreConfig, spark: SparkSession | None = None) -> int:
    """How many sentences the job would send to its models if nothing were stored. It loads no model."""
    pairs, _ = _read(Session(spark, config.spark_conf, brief=True), config, Run(_JOB, config))
    return len({sentence for pair in pairs for sentence in pair.sentences}) * len(named_models(config.model))


def _read(session: Session, config: ScoreConfig, run: Run) -> tuple[list[Pair], list[ScoreFiles]]:
    files = read_scores(session, config, run)
    pairs = (
        read_pairs(session, config.pairs, config.order, config, run) if config.pairs else files[0].pairs(config.order)
    )
    return sampled(pairs, config.sample, config.seed), files


def _score(
    session: Session,
    pairs: list[Pair],
    files: Sequence[ScoreFiles],
    options: ScoreOptions,
    run: Run,
    store: WorkStore | None,
) -> GrammarResult:
    models = named_models(options.model)
    names = Counter([BASELINE, *(model.name for model in models), *(source.name for source in files)])
    if repeated := [name for name, count in names.items() if count > 1]:
        raise InputError(f"The name {repeated[0]} is taken twice. Name each model and each --scores, as NAME=VALUE.")
    vocabulary = read_vocabulary(session, options.vocab, options.encoding_of_passages, run) if options.vocab else None
    scorers: list[Scorer] = []
    if models:
        with run.step("Checking the models and the sentences"):
            scorers = [Scorer.open(model, options) for model in models]
            pairs = _fitting(pairs, scorers, options.skip_overlong, run)
    if same := [pair.where for pair in pairs if pair.sentence_good == pair.sentence_bad]:
        run.warn(
            f"{len(same):,} of {len(pairs):,} pairs hold the same sentence twice, so they tie. The first: {same[0]}."
        )

    lower_wins = options.scores_are == "cross-entropy"
    unknown: dict[str, Any] = {"method": options.scores_are, "prefix_space": None, "lower_case": None}
    given = {source.name: (unknown, [Judged(pair, *source.of(pair), lower_wins) for pair in pairs]) for source in files}
    scored = {}
    for scorer in scorers:
        scores = scorer.score(pairs, Model(scorer.checkpoint, session, run, store), run)
        lower_wins = scorer.method == "holistic"
        judged = [Judged(pair, scores[pair.sentence_good], scores[pair.sentence_bad], lower_wins) for pair in pairs]
        scored[scorer.name] = scorer.settings, judged
    for name, (_, judged) in (scored | given).items():
        doubt_scores(name, judged, name in given, run)
    baseline = None
    if vocabulary:
        doubt_baseline(pairs, vocabulary, run)
        count = vocabulary.frequency
        baseline = [Judged(pair, count(pair.sentence_good), count(pair.sentence_bad)) for pair in pairs]
    return GrammarResult(session, run, options, scored | given, baseline)


def _fitting(pairs: list[Pair], scorers: Sequence[Scorer], skip: bool, run: Run) -> list[Pair]:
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
