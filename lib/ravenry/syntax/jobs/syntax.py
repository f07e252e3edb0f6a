"""`ravenry syntax`: read the generations, scan the training parses once, and count."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import starmap
from typing import Any, get_args

from ravenry.contract.result import Output
from ravenry.contract.runner import Job
from ravenry.io.passages import split_name
from ravenry.report.numbers import number, percent
from ravenry.report.terminal import print_line, print_table
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run
from ravenry.runtime.results import Draft
from ravenry.syntax.config import Scheme, SyntaxConfig, SyntaxOptions
from ravenry.syntax.doubts import doubt_novelty
from ravenry.syntax.method.census import ParseCensus, common_scheme
from ravenry.syntax.method.counting import GeneratedItems, History
from ravenry.syntax.method.findings import Findings
from ravenry.syntax.method.labels import sentence_to_stanford
from ravenry.syntax.method.measures import MEASURES, Layer
from ravenry.syntax.method.parses import ParsedSentence
from ravenry.syntax.originals.parsed import parsed_name, write_line
from ravenry.syntax.originals.syntax_report import report_lines
from ravenry.syntax.pipeline.scan import peek, scan
from ravenry.syntax.reading.generated import ModelParses, read_models
from ravenry.syntax.reading.sources import ParseSource
from ravenry.syntax.reading.table import GENERATIONS, TRAINING
from ravenry.syntax.report.page import render
from ravenry.syntax.tables import EXAMPLES, PASSAGES, examples_table, passages_table

_LAYERS: dict[Layer, tuple[str, str]] = {
    "tags": ("part-of-speech tags", "Parse the training text and the generations with `ravenry parse`."),
    "arcs": ("dependency arcs", "Parse the training text and the generations with `ravenry parse`."),
    "trees": (
        "constituency trees",
        "Parse the training text and the generations with `ravenry parse --constituency crf-con-en`, "
        "or with a model from `ravenry train-parser`.",
    ),
}


def syntax(job: Job, config: SyntaxConfig) -> Output:
    training = ParseSource.open(job.session, config.training, TRAINING, config)
    named = map(split_name, config.generations)
    generations = [(name, ParseSource.open(job.session, [location], GENERATIONS, config)) for name, location in named]
    return analyse(job, training, generations, config)


def analyse(
    job: Job, training: ParseSource, given: Sequence[tuple[str | None, ParseSource]], options: SyntaxOptions
) -> Output:
    session, run = job.session, job.run
    start = peek(session, training, options)
    common_scheme([start, *(ParseCensus(source.name, source.parsers) for _, source in given)], options)
    for record in (record for source in (training, *(own for _, own in given)) for record in source.records):
        run.carry_warnings(record)
    if any(source.has_tables for _, source in given):
        run.spark(session)
    with run.step("Reading the generations"):
        models = _named_once([model for name, source in given for model in read_models(session, source, name)])
    sides = [model.census for model in models]
    scheme, used = common_scheme([start, *sides], options), None
    session.start([scan.__module__])
    while scheme != used:  # it repeats only if the labels seen before the scan fitted several schemes
        with run.step("Listing the generated items"):
            sentences = [_mapped(model, scheme) for model in models]
            items = GeneratedItems(sentences)
        spark = run.spark(session)
        with run.step("Scanning the training parses", spark):
            (evidence, census), skipped = scan(session, training, items.inventory, scheme, options)
        used, scheme = scheme, common_scheme([census, *sides], options)
    if census.counts["sentences"] == census.counts["unparsed"]:
        raise InputError(f"There are no parses in the training input {training.name}: it is empty.")
    run.skip(skipped, "Damaged training parses were skipped", "Their structures may be counted as novel.")
    _check_coverage(census, sides, run)
    run.inputs |= {
        "training": training.fingerprint(),
        "generations": {name or source.name: source.fingerprint() for name, source in given},
        "parser": min({parser for side in (census, *sides) for parser in side.parsers if parser}, default=None),
        "labels": scheme,
    }

    with run.step("Counting"):
        history = History(items.inventory, evidence)
        tallies = {measure: items.tallies(measure, evidence) for measure in MEASURES}
        findings = []
        for place, model in enumerate(models):
            model.sentences, missing = sentences[place], _missing_layers(census, model.census)
            own = {name: tallies[name][place] for name, measure in MEASURES.items() if measure.layer not in missing}
            findings.append(Findings(model, items.passages[place], own, missing))
            findings[-1].gather_examples(items, history, options)
        summary = {own.model.name: own.summary(options) for own in findings}
    run.warn_of(starmap(doubt_novelty, summary.items()))
    size = {"name": training.name, "sentences": census.counts["sentences"], "unparsed": census.counts["unparsed"]}
    return Output(
        summary,
        {PASSAGES: passages_table(findings), EXAMPLES: examples_table(findings, history)},
        partial(render, findings, history, options, run, summary=summary, training=size, missing=not_computed(summary)),
        partial(_print_summary, summary),
        details={"training": size},
        raven_files=partial(_write_raven_files, findings, history, summary),
        attributes={"training": size},
    )


def not_computed(summary: dict[str, Any]) -> list[str]:
    """The distinct reasons why measures are missing."""
    figures = (figure for model in summary.values() for figure in model["measures"].values())
    return list(dict.fromkeys(figure["not_computed"] for figure in figures if "not_computed" in figure))


def _named_once(models: list[ModelParses]) -> list[ModelParses]:
    named: dict[str, ModelParses] = {}
    for model in models:
        if (other := named.setdefault(model.name, model)) is not model:
            raise InputError(
                f"{other.census.name} and {model.census.name} would both be called {model.name!r}. "
                "Name them with NAME=PARSED."
            )
    return models


def _mapped(model: ModelParses, scheme: Scheme) -> list[ParsedSentence]:
    return [sentence_to_stanford(own, scheme) for own in model.sentences] if model.from_files else model.sentences


def _missing_layers(training: ParseCensus, model: ParseCensus) -> dict[Layer, str]:
    missing = {}
    for layer, (what, remedy) in _LAYERS.items():
        if lacking := [name for name, side in (("training", training), ("generated", model)) if not side.has(layer)]:
            missing[layer] = f"The {' and '.join(lacking)} parses have no {what}. {remedy}"
    return missing


def _check_coverage(training: ParseCensus, models: Sequence[ParseCensus], run: Run) -> None:
    """Count the sentences that lack a parse, or one layer of it. In training, they inflate novelty."""
    for side in (training, *models):
        kind, counts = "training" if side is training else "generated", side.counts
        parsed = counts["sentences"] - counts["unparsed"]
        gaps = {f"{kind}_sentences_without_{name}": parsed - counts[name] for name in get_args(Layer) if side.has(name)}
        gaps[f"unparsed_{kind}_sentences"] = counts["unparsed"]
        effect = "What they hold may be counted as novel." if side is training else "They are left out of the counts."
        run.skip({name: count for name, count in gaps.items() if count}, f"{side.name} is not fully parsed", effect)
    if len(splitters := {splitter for side in (training, *models) for splitter in side.splitters}) > 1:
        run.warn(f"The corpora were split into sentences differently ({', '.join(sorted(splitters))}).")


def _write_raven_files(findings: Sequence[Findings], history: History, summary: dict[str, Any], draft: Draft) -> None:
    clash = max(Counter(own.model.file_name for own in findings).values()) > 1
    for own in findings:
        name = parsed_name(own.model.name) if clash else own.model.file_name
        draft.write_text(name, map(write_line, own.model.sentences))
        draft.write_text(f"{name}.syntax_report", report_lines(own, summary[own.model.name]["measures"], history))


def _print_summary(summary: dict[str, Any]) -> None:
    rows = [
        (measure.title, *(_figure(model["measures"][name]) for model in summary.values()))
        for name, measure in MEASURES.items()
        if measure.has_examples
    ]
    print_table(("Novel", *summary), rows)
    for reason in not_computed(summary):
        print_line(f"Not computed: {reason}")


def _figure(figure: dict[str, Any]) -> str:
    return "not computed" if figure["total"] is None else f"{percent(figure['rate'])} of {number(figure['total'])}"
