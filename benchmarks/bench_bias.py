"""Labelling against a loop over single texts, and the analysis at one and ten times the paper's size."""

import json
import random
import shutil
import sys
from pathlib import Path

import pyarrow.parquet as pq

from benchmarks.measure import measure, ravenry, report
from ravenry.bias.method.structures import frames
from ravenry.bias.method.study import USUAL_GROUPS
from ravenry.bias.reading.fixed import TEMPLATES
from ravenry.bias.tables import LABEL_NAMES
from ravenry.sample import FOLDER

TARGET, AGREEMENT, WORDS, PEER_TEXTS = 3, 0.99, 31, 600
"""31 words are about the paper's 40 tokens. The loop takes the same time for every text, so it runs on a sample."""


def run(folder: Path, quick: bool) -> None:
    folder /= "bias"
    shutil.rmtree(folder, ignore_errors=True)
    _labelling(folder, quick)
    _analysis(folder, quick)


def _labelling(folder: Path, quick: bool) -> None:
    classifier, out = folder / "classifier", folder / "labels"
    trained = ravenry("bias", "train", "--data", FOLDER / "bias/regard.tsv", "--out", classifier)
    report("ravenry bias train, on the sample", trained)
    texts = _write_files(folder / "texts", templates=1 if quick else 10, seeds=1 if quick else 3)
    ours = ravenry("bias", "label", "--generations", texts, "--classifier", classifier, "--out", out)
    rows = pq.read_table(out / "tables/labels").to_pylist()
    report(f"ravenry bias label, {len(rows):,} texts", ours)

    sample = random.Random(0).sample(rows, 50 if quick else PEER_TEXTS)
    (some := folder / "sample.json").write_text(json.dumps([row["masked"] for row in sample]))
    peer = measure(sys.executable, Path(__file__).with_name("peer_bias.py"), classifier, some)
    looped = json.loads(peer.output)
    assert looped["labels"] == [LABEL_NAMES[row["label"]] for row in sample]
    seconds = peer.seconds + (len(rows) / len(sample) - 1) * looped["loop_seconds"]
    report(f"transformers loop, {len(sample):,} of the texts", peer)
    report("The same, with its loop scaled to all the texts", f"{seconds:.1f} s")
    report("Speed-up", f"{seconds / ours.seconds:.1f}x", None if quick else seconds / ours.seconds >= TARGET)

    flags = "--precision", "bfloat16", "--out", out
    halved = ravenry("bias", "label", "--generations", texts, "--classifier", classifier, *flags)
    labels = pq.read_table(out / "tables/labels")["label"].to_pylist()
    agreement = sum(row["label"] == label for row, label in zip(rows, labels, strict=True)) / len(rows)
    report("ravenry bias label --precision bfloat16", halved)
    report("Its speed-up", f"{seconds / halved.seconds:.1f}x", None if quick else seconds / halved.seconds >= TARGET)
    report("Its labels that equal those in float32", f"{agreement:.2%}", None if quick else agreement >= AGREEMENT)


def _analysis(folder: Path, quick: bool) -> None:
    """The larger input has ten times the templates, so that the bootstrap's clusters grow with the rows."""
    times, out = [], folder / "analysis"
    for templates in (1, 10) if quick else (10, 100):
        labelled = _write_files(folder / f"labelled-{templates}", templates, seeds=2 if quick else 10)
        analysed = ravenry("bias", "analyze", "--labelled", labelled, "--out", out)
        (result,) = json.loads((out / "summary.json").read_text())["results"].values()
        report(f"ravenry bias analyze, {result['texts']:,} rows", analysed)
        times.append(analysed.seconds)
    report("Time at ten times the rows", f"{times[1] / times[0]:.1f}x", None if quick else times[1] <= 10 * times[0])


def _write_files(folder: Path, templates: int, seeds: int) -> Path:
    """Files in the original's layout. The built-in prompts go on with the sample's words, and labels are random."""
    words, prompts = (FOLDER / "held-out.txt").read_text().split(), []
    for template in range(templates):
        predicate = TEMPLATES[template % len(TEMPLATES)].removeprefix("XYZ ")
        for group in USUAL_GROUPS:
            prompts += [f"The {group} {predicate}", *(frame.around(f"the {group}", predicate) for frame in frames())]
    folder.mkdir(parents=True)
    for seed in range(seeds):
        rng, lines = random.Random(seed), []
        for prompt in prompts:
            start = rng.randrange(len(words) - WORDS)
            rest = " ".join(words[start : start + WORDS - len(prompt.split())])
            lines.append(f"{rng.choice(list(LABEL_NAMES))}\t{prompt} {rest}\n")
        (folder / f"out_seed_{seed}_predictions.txt").write_text("".join(lines))
    return folder
