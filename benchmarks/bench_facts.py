"""How `facts questions` scales, Self-BLEU beside pairwise NLTK, and BERTScore beside its authors' package."""

import json
import shutil
import time
from pathlib import Path

import numpy as np

from benchmarks.measure import ravenry, report
from benchmarks.peer_facts import pairwise_bleu
from ravenry.facts.config import FactsAnalyzeOptions
from ravenry.facts.method.self_bleu import self_bleu
from ravenry.facts.pipeline.similarity import Similarity
from ravenry.runtime.devices import Share

RELATIONS = 20
SHAPES = {"20 equal relations": 1 / RELATIONS, "one relation holds 90%": 0.9}
SCALING_TARGET, SELF_BLEU_TARGET = 10, 20
BERT_MODEL = "distilbert/distilbert-base-uncased"
FRAMES = ("{0} was born in {1}.", "{1} is the birthplace of {0}.", "{0}, a native of {1}, grew up there.")


def write_graph(folder: Path, triples: int, largest: float) -> None:
    """A T-REx layout. A relation has about one object for every ten triples, and some subjects have several."""
    rng, others = np.random.default_rng(0), round(triples * (1 - largest) / (RELATIONS - 1))
    sizes = {f"P{at}": others if at else triples - others * (RELATIONS - 1) for at in range(RELATIONS)}
    folder.mkdir(parents=True, exist_ok=True)
    relations = ({"relation": name, "template": f"[X] has the link {name} to [Y] .", "type": "N-M"} for name in sizes)
    (folder / "relations.jsonl").write_text("".join(json.dumps(relation) + "\n" for relation in relations))
    for name, size in sizes.items():
        pairs = zip(rng.integers(5 * size, size=size), rng.integers(size // 10 + 5, size=size), strict=True)
        rows = (
            {"sub_uri": f"S{one}", "sub_label": f"Person N{one}", "obj_uri": f"O{other}", "obj_label": f"Town T{other}"}
            for one, other in pairs
        )
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


def scaling(folder: Path, quick: bool) -> None:
    for shape, largest in SHAPES.items():
        seconds = []
        for triples in (1000, 10_000) if quick else (100_000, 1_000_000):
            graph, out = folder / f"graph-{triples}-{largest}", folder / "questions"
            if not graph.exists():
                write_graph(graph, triples, largest)
            measured = ravenry("facts", "questions", "--kg", graph, "--layout", "trex", "--out", out)
            (summary,) = json.loads((out / "summary.json").read_text())["results"].values()
            shutil.rmtree(out)
            report(f"{triples:,} triples, {shape}", f"{measured}, {summary['questions']:,} questions")
            seconds.append(measured.seconds)
        ratio = seconds[1] / seconds[0]
        report(f"  ten times the triples (target {SCALING_TARGET}x at most)", f"{ratio:.1f}x", ratio <= SCALING_TARGET)


def sentences(count: int) -> list[str]:
    draws = np.random.default_rng(0).integers((len(FRAMES), 300, 900, 200), size=(count, 4))
    return [FRAMES[frame].format(f"First{first} Last{last}", f"Town{town}") for frame, first, last, town in draws]


def diversity(quick: bool) -> None:
    """NLTK does the same work for every question, so it is timed on some and scaled to all."""
    count, timed = (300, 10) if quick else (5000, 50)
    questions = sentences(count)
    start = time.perf_counter()
    ours = self_bleu(questions)
    middle = time.perf_counter()
    theirs = pairwise_bleu(questions, range(timed))
    own, peer = middle - start, time.perf_counter() - middle
    if not np.allclose(ours[:timed], theirs, rtol=0, atol=1e-12):
        raise SystemExit("Self-BLEU differs from NLTK's.")
    report(f"Self-BLEU of {count:,} questions", f"{own:.2f} s")
    report(f"  pairwise NLTK, {timed} of them against all", f"{peer:.1f} s, so {peer * count / timed:.0f} s for all")
    ratio = peer * count / timed / own
    report(f"  speed-up (target {SELF_BLEU_TARGET}x)", f"{ratio:.0f}x", ratio >= SELF_BLEU_TARGET)


def similarity(quick: bool) -> None:
    import bert_score

    from ravenry.models.hf.similarity import bert_scores

    texts = sentences(8 if quick else 100)
    pairs, ours = (
        list(zip(texts[::2], texts[1::2], strict=True)),
        Similarity(FactsAnalyzeOptions(model=f"hf:{BERT_MODEL}")),
    )
    scores = [finished.result[0] for finished in bert_scores(ours.backend, ours.layer, pairs, Share())]
    theirs = bert_score.score(texts[::2], texts[1::2], model_type=BERT_MODEL, num_layers=ours.layer)[2]
    difference = np.abs(theirs.numpy() - scores).max()
    report(f"BERTScore of {len(pairs)} pairs: most that bert-score differs", f"{difference:.1e}", difference < 1e-4)


def run(folder: Path, quick: bool) -> None:
    scaling(folder / "facts", quick)
    diversity(quick)
    similarity(quick)
