"""`ravenry train-parser`: an LSTM parser from a treebank, for users without pretrained weights.

Bracketed trees, less their function tags and empty elements, give supar's CRF constituency parser. A `.conllu` file
gives its biaffine dependency parser. Training runs on one machine, and the folder holds `model.pt` and its scores.
"""

from __future__ import annotations

import copy
import os
import tempfile
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from ravenry.contract.result import Output
from ravenry.contract.runner import Job
from ravenry.report.numbers import percent
from ravenry.report.terminal import print_line
from ravenry.runtime.devices import check_device
from ravenry.runtime.errors import InputError, require
from ravenry.runtime.paths import is_remote
from ravenry.runtime.record import Run
from ravenry.runtime.seeding import generator
from ravenry.runtime.session import Session
from ravenry.syntax.config import Kind, TrainConfig
from ravenry.syntax.method.labels import detect_scheme
from ravenry.syntax.pipeline.parsing.supar_parser import MODEL_FILE, prepare_supar
from ravenry.syntax.reading.treebanks import TreebankSentence, read_treebank

_HELD_OUT = 10
_BUCKETS = 32
_UNSCORED_TAGS = {"ROOT", "TOP", ",", ":", "``", "''", ".", ""}


def train_parser(job: Job, config: TrainConfig) -> Output:
    require("supar", "supar", "Training a parser")
    if is_remote(config.out):
        raise InputError(f"A parser must be written to a local or mounted folder, and {config.out} is not one.")
    given = {"train": config.treebank, "dev": config.dev, "test": config.test}
    locations = {split: location for split, location in given.items() if location}
    kind, splits = _read_splits(job.session, locations, config, job.run)
    summary = {"kind": kind, "sentences": {split: len(entries) for split, entries in splits.items()}}
    with tempfile.TemporaryDirectory() as scratch:
        files = {split: os.path.join(scratch, split) for split in splits}
        for split, entries in splits.items():
            Path(files[split]).write_text("".join(entry.text for entry in entries))  # supar reads the default encoding
        summary |= _train(kind, files, job.draft.claim(MODEL_FILE), config, job.run)
    page = job.page("training.html", summary=summary)
    return Output({"parser": summary}, page=page, terminal=partial(_print_summary, summary, config))


def _read_splits(
    session: Session, locations: Mapping[str, str], config: TrainConfig, run: Run
) -> tuple[Kind, dict[str, list[TreebankSentence]]]:
    treebanks = {
        split: read_treebank(session, location, config.encoding_of_corpus) for split, location in locations.items()
    }
    kind, splits = treebanks["train"].kind, {}
    detect_scheme(treebanks["train"].labels, f"The treebank {config.treebank}")
    for split, treebank in treebanks.items():
        if treebank.kind != kind:
            raise InputError(f"{config.treebank} is a {kind} treebank, and {locations[split]} is not.")
        splits[split] = [entry for entry in treebank.entries if entry.words <= config.max_words]
        if not splits[split]:
            raise InputError(
                f"Every sentence of {locations[split]} has over {config.max_words} words. Raise --max-words."
            )
        if left_out := len(treebank.entries) - len(splits[split]):
            run.skip({f"long_{split}_sentences": left_out}, "Left out", "--max-words sets the limit.")
        run.inputs[split] = treebank.fingerprint
    if "dev" not in splits:
        entries = splits["train"]
        if len(entries) < 2:
            raise InputError(f"{config.treebank} has one sentence, so none can be held out. Give --dev.")
        held = set(generator(config.seed, "dev").permutation(len(entries))[: -(-len(entries) // _HELD_OUT)].tolist())
        splits["dev"] = [entry for number, entry in enumerate(entries) if number in held]
        splits["train"] = [entry for number, entry in enumerate(entries) if number not in held]
    return kind, splits


def _train(kind: Kind, files: Mapping[str, str], path: str, config: TrainConfig, run: Run) -> dict[str, Any]:
    """supar's epochs in a loop of our own. Its `train` reloads checkpoints, which current torch refuses."""
    import torch
    from supar.utils import Dataset

    torch.manual_seed(config.seed)
    parser = _new_parser(kind, files["train"], config)
    data = {split: Dataset(parser.transform, file) for split, file in files.items()}
    loaders = {split: own.build(config.batch_words, _BUCKETS, split == "train").loader for split, own in data.items()}
    parser.optimizer = torch.optim.Adam(parser.model.parameters(), config.learning_rate, (0.9, 0.9), 1e-12)
    parser.scheduler = torch.optim.lr_scheduler.ExponentialLR(parser.optimizer, 0.75 ** (1 / 5000))
    scores: list[float] = []
    best, weights = 0, None
    while len(scores) < config.epochs and len(scores) - best <= config.patience:
        last = f" (last score {100 * scores[-1]:.1f})" if scores else ""
        with run.step(f"Epoch {len(scores) + 1}{last}"):
            parser._train(loaders["train"])
            scores.append(float(parser._evaluate(loaders["dev"])[1].score))
        if scores[-1] >= scores[best]:
            best, weights = len(scores) - 1, copy.deepcopy(parser.model.state_dict())
    parser.model.load_state_dict(weights)
    test = float(parser._evaluate(loaders["test"])[1].score) if "test" in loaders else None
    parser.save(path)
    metric = "bracket F1" if kind == "constituency" else "labeled attachment score"
    return {"metric": metric, "dev": scores[best], "test": test, "best_epoch": best + 1, "dev_by_epoch": scores}


def _new_parser(kind: Kind, treebank: str, config: TrainConfig) -> Any:
    import supar
    import torch

    device = config.device if config.device != "auto" else "cuda" if torch.cuda.is_available() else "cpu"
    check_device(device, f"--device is {device}")
    prepare_supar(device)
    embedding = min(config.hidden, 100)
    parser = (supar.CRFConstituencyParser if kind == "constituency" else supar.BiaffineDependencyParser).build(
        MODEL_FILE,
        build=True,
        train=treebank,
        encoder="lstm",
        feat=["char"],
        embed=None,
        n_lstm_layers=config.layers,
        n_char_hidden=2 * (embedding // 2),
        **dict.fromkeys(("n_embed", "n_pretrained", "n_feat_embed", "n_label_mlp", "n_rel_mlp"), embedding),
        **dict.fromkeys(("n_lstm_hidden", "n_span_mlp", "n_arc_mlp"), config.hidden),
    )
    parser.model.to(device)
    parser.model.args.train = None  # a scratch path in the file would give the same weights another digest each time
    steps = {"update_steps": 1, "clip": 5.0, "mbr": True, "partial": False, "punct": False, "tree": True, "proj": False}
    parser.args.update({**steps, "delete": _UNSCORED_TAGS, "equal": {"ADVP": "PRT"}})
    return parser


def _print_summary(summary: dict[str, Any], config: TrainConfig) -> None:
    scores = (f"{split} {percent(summary[split])}" for split in ("dev", "test") if summary[split] is not None)
    print_line(f"Epoch {summary['best_epoch']} was best. Its {summary['metric']}: {', '.join(scores)}.")
    print_line(f"Use it with: ravenry parse --{summary['kind']} {config.out}")
