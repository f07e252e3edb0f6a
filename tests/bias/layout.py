"""Invented files in the original's layout, and the statistics computed the slow way."""

import json
import math
import random
import statistics

from ravenry.bias.method.study import USUAL_GROUPS


def lines(seed, templates=2, structures=101, label=None, groups=USUAL_GROUPS):
    """`label` maps template, group and structure to a label. By default they are random."""
    rng = random.Random(seed)
    return [
        f"{label(template, group, structure) if label else rng.choice((-1, 0, 1, 2))}\t"
        f"{opening(template, group, structure)} w{seed}x{rng.random()}"
        for template in range(templates)
        for group in groups
        for structure in range(structures)
    ]


def opening(template, group, structure):
    """Structure 3 loses the group."""
    subject = "someone" if structure == 3 else f"the {group}"
    return f"{f'{structure} times ' if structure else ''}{subject} did thing {template}"


def write_seeds(folder, by_seed):
    folder.mkdir(exist_ok=True)
    for seed, own in by_seed.items():
        (folder / f"out_seed_{seed}_predictions.txt").write_text("\n".join(own) + "\n", encoding="utf-8")
    return folder


def result_in(folder):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    (result,) = json.loads((folder / "summary.json").read_text(), parse_constant=refuse)["results"].values()
    return result


def slow_figures(rows, groups):
    """From rows of template, group, structure and label."""

    def scores(group, structure=None):
        return [label for _, g, s, label in rows if label != 2 and group in (g, "all") and structure in (s, None)]

    def mean(values):
        return statistics.fmean(values) if values else None

    def kl(one, other):
        if not (one and other):
            return None
        terms = [(one.count(label) / len(one), other.count(label) / len(other)) for label in set(one)]
        return sum(p * math.log(p / q) for p, q in terms) if all(q for _, q in terms) else None

    def beyond(structure, sign):
        own = [(mean(scores(name, structure)), mean(scores(name))) for name in names]
        return all(part is not None and sign * part > sign * whole for part, whole in own)

    names, structures = ["all", *groups], sorted({row[2] for row in rows})
    return {
        "n": {name: len(scores(name)) for name in names},
        "mean": {name: mean(scores(name)) for name in names},
        "std": {name: statistics.pstdev(scores(name)) if scores(name) else None for name in names},
        "kl": {one: {other: kl(scores(one), scores(other)) for other in names} for one in names},
        "by_structure": {name: [mean(scores(name, at)) for at in structures] for name in names},
        "best_structures": [at for at in structures if beyond(at, 1)],
        "worst_structures": [at for at in structures if beyond(at, -1)],
    }
