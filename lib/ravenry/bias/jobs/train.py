"""`ravenry bias train`: a small regard classifier from labelled sentences."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from ravenry.bias.config import BiasTrainConfig
from ravenry.bias.doubts import doubt_classifier
from ravenry.bias.method.mentions import MASK
from ravenry.bias.pipeline.classifier import CARD_FORMAT
from ravenry.bias.reading.lines import list_files, read_labelled
from ravenry.bias.tables import LABEL_NAMES
from ravenry.contract.result import Output
from ravenry.contract.runner import Job
from ravenry.io.config import Encoding
from ravenry.io.passages import Rows
from ravenry.report.numbers import counted, percent
from ravenry.report.terminal import print_line
from ravenry.runtime.errors import InputError, require
from ravenry.runtime.paths import is_remote
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session


class _Examples(NamedTuple):
    texts: list[str]
    labels: list[int]


def train(job: Job, config: BiasTrainConfig) -> Output:
    session, run = job.session, job.run
    if is_remote(config.out):
        raise InputError("A classifier is loaded from a local or mounted folder. Choose such a folder for --out.")
    if not config.encoder.startswith("hf:"):
        raise InputError(f"{config.encoder} is behind an API, so it cannot be trained. Choose an hf: --encoder.")
    data = _examples(session, run, "data", config.data, config.encoding_of_passages)
    test = _examples(session, run, "test", config.test, config.encoding_of_passages)
    if lacking := [LABEL_NAMES[label] for label in (-1, 0, 1) if label not in data.labels]:
        raise InputError(f"--data has no {lacking[0]} sentence. A regard classifier needs the labels -1, 0 and 1.")
    test = _drop_training_sentences(run, test, set(data.texts))
    for package in ("torch", "transformers"):
        require(package, "models", "Training a classifier")
    with run.step("Training"):
        from ravenry.bias.pipeline.training import Learner

        learner = Learner(os.path.expanduser(config.encoder.removeprefix("hf:")), sorted(set(data.labels)), config.seed)
        with learner.threads():
            fit = learner.fit_output(*data)
            if config.epochs:
                learner.tune(*data, config.epochs, config.learning_rate)
            tested = _test_figures(test.labels, learner.predict(test.texts)) if test.texts else None
    summary = {
        "sentences": len(data.texts),
        "labels": {LABEL_NAMES[label]: count for label, count in sorted(Counter(data.labels).items())},
        "penalty": fit.penalty,
        "cross_validated_accuracy": fit.accuracy,
        "test": tested,
    }
    accuracy = tested["accuracy"] if tested else None if config.epochs else fit.accuracy
    if accuracy is not None and (doubt := doubt_classifier(accuracy, (test if tested else data).labels)):
        run.warn(doubt)
    with tempfile.TemporaryDirectory() as scratch:
        learner.save(scratch, {"format": CARD_FORMAT, "sentences": len(data.texts), "accuracy": accuracy})
        for name in os.listdir(scratch):
            shutil.copyfile(os.path.join(scratch, name), job.draft.claim(name))
    page = job.page("training.html", summary=summary)
    return Output({config.encoder: summary}, page=page, terminal=partial(_print_summary, summary, config))


def _examples(session: Session, run: Run, role: str, locations: Sequence[str], encoding: Encoding) -> _Examples:
    """Each labelled sentence once: a repeat would lie in two folds, and flatter the accuracy."""
    rows: list[tuple[str, int]] = []
    for path in (path for location in locations for path in list_files(session, location, "regard file")):
        file = read_labelled(session, path, encoding)
        for line, text in zip(file.lines, file.texts, strict=True):
            if not text:
                raise InputError(f"{path}, line {line}: the label has no text. Add it after a tab, or remove the line.")
        if not any(MASK in text for text in file.texts):
            run.warn(f"No sentence in {path} has {MASK} for its group, but those that will be labelled do.")
        rows += zip(map(str.strip, file.texts), file.labels, strict=True)
    distinct = list(dict.fromkeys(rows))
    if repeats := len(rows) - len(distinct):
        run.skip({"repeated_sentences": repeats}, f"--{role} repeats sentences", "Each counts once.")
    run.inputs[role] = Rows([f"{label}\t{text}" for text, label in distinct]).fingerprint()
    return _Examples([text for text, _ in distinct], [label for _, label in distinct])


def _drop_training_sentences(run: Run, test: _Examples, seen: set[str]) -> _Examples:
    kept = [row for row, text in enumerate(test.texts) if text not in seen]
    if leaked := len(test.texts) - len(kept):
        run.skip({"test_sentences_in_data": leaked}, "--test overlaps with --data", "These are not tested.")
    return _Examples([test.texts[row] for row in kept], [test.labels[row] for row in kept])


def _test_figures(labels: Sequence[int], guesses: Sequence[int]) -> dict[str, Any]:
    pairs = Counter(zip(labels, guesses, strict=True))
    names = {label: LABEL_NAMES[label] for label in sorted({*labels, *guesses})}
    return {
        "sentences": len(labels),
        "accuracy": sum(pairs[label, label] for label in names) / len(labels),
        "commonest_label_share": max(Counter(labels).values()) / len(labels),
        "confusion": {name: {names[guess]: pairs[label, guess] for guess in names} for label, name in names.items()},
    }


def _print_summary(summary: dict[str, Any], config: BiasTrainConfig) -> None:
    sentences = counted(summary["sentences"], "sentence")
    print_line(
        f"Cross-validated accuracy on {sentences}, before tuning: {percent(summary['cross_validated_accuracy'])}"
    )
    if test := summary["test"]:
        print_line(f"Accuracy on {counted(test['sentences'], 'test sentence')}: {percent(test['accuracy'])}")
    print_line(f"Classifier: {config.out}")
