"""Random `.parsed` files, and every figure counted from their text by brute force. It shares no code with ravenry."""

import random
from collections import Counter, defaultdict

from nltk import Tree

WORDS = ("a", "An", "the", "The", "dog", "saw", "café", "ROOT", "to")
LABELS = ("nsubj", "nsubj", "nsubjpass", "dobj", "dobj", "iobj", "prep", "pobj", "det")
CORE = ("nsubj", "nsubjpass", "dobj", "iobj")


def random_line(rng, extra_words=()):
    parses = [_random_parse(rng, (*WORDS, *extra_words)) for _ in range(rng.choice((1, 1, 1, 2)))]
    texts, trees, arcs = zip(*parses, strict=True)
    return "\t".join((" ".join(texts), "&".join(trees), "&".join(arcs)))


def random_files(seed, training_lines=60):
    rng = random.Random(seed)
    rare = [f"w{number}" for number in range(40)]
    training = [random_line(rng, rare[:30]) for _ in range(training_lines)]
    generations = []
    for passage in rng.sample(range(40), 12):
        first, own = rng.randrange(4), []
        for index in rng.sample(range(12), rng.randrange(1, 9)):
            own.append(rng.choice([*own[-1:], rng.choice(training), random_line(rng, rare), random_line(rng, rare)]))
            generations.append(f"{own[-1]}\t{passage}\t{first}\t{index}")
    rng.shuffle(generations)
    return "\n".join(training) + "\n", "\n".join(generations) + "\n"


def _random_parse(rng, vocabulary):
    words = rng.choices(vocabulary, k=rng.choice((1, 2, 3, 3, 4, 4, 5, 13)))
    nodes = [f"({rng.choice(('NN', 'NNS', 'VB', 'DT', 'JJ'))} {word})" for word in words]
    while len(nodes) > 1:
        start = rng.randrange(len(nodes))
        stop = start + rng.randrange(1, 4)
        nodes[start:stop] = [f"({rng.choice(('S', 'NP', 'VP'))} {' '.join(nodes[start:stop])} )"]
    order = rng.sample(range(len(words)), len(words))
    arcs = {order[0]: f"root,{words[order[0]]},{order[0] + 1},ROOT,0"}
    for rank, at in enumerate(order[1:], 1):
        head = order[rank - 1] if len(words) > 10 else rng.choice((order[0], order[rank - 1]))
        arcs[at] = f"{rng.choice(LABELS)},{words[at]},{at + 1},{words[head]},{head + 1}"
    return " ".join(words), nodes[0], " ".join(arcs[at] for at in sorted(arcs))


def items(line):
    """Each (measure, item) of a line. The root is None."""
    _, trees, parses = line.split("\t")[:3]
    for tree in map(Tree.fromstring, trees.split("&")):
        yield from (("pos_tags", pair) for pair in tree.pos())
        phrases = tree.subtrees(lambda node: node.height() > 2)
        yield from (("cfg_rules", (node.label(), *(child.label() for child in node))) for node in phrases)
        yield "pos_sequences", tuple(tag for _, tag in tree.pos())
        yield "constituency_structures", _shape(tree)
    for parse in parses.split("&"):
        arcs = {at: (label, word, head) for label, word, at, _, head in (arc.split(",") for arc in parse.split())}
        for at, (label, word, head) in arcs.items():
            above = arcs[head][1] if head != "0" else None
            yield "dependency_arcs_labeled", (word, label, above)
            yield "dependency_arcs_unlabeled", (word, above)
            yield "dependency_roles", (word, label, "dependent")
            yield "dependency_roles", (above, label, "head")
            frame = [own for own, _, to in arcs.values() if to == at and own in CORE]
            prepositions = [place for place, (own, _, to) in arcs.items() if to == at and own == "prep"]
            objects = [p for p in prepositions if any((own, to) == ("pobj", p) for own, _, to in arcs.values())]
            if frame:
                yield "argument_structures", (word, ",".join(sorted(frame + ["pobj"] * len(objects))))
            chain, place = [], at
            while place != "0":
                chain, place = [*chain, arcs[place][1], arcs[place][0]], arcs[place][2]
            chain.append(None)
            for length in range(1, min(len(chain) // 2 + 1, 10) + 1):
                yield f"dependency_paths_labeled_{length}", tuple(chain[: 2 * length - 1])
                yield f"dependency_paths_unlabeled_{length}", tuple(chain[: 2 * length - 1 : 2])


def _shape(tree):
    return tree.label(), *(_shape(child) for child in tree if isinstance(child, Tree))


def count(training, generations):
    """`novel` and `total` by measure, and the size of each category."""
    had = {found for line in training.split("\n") if line for found in items(line)}
    tags, determiners = defaultdict(set), defaultdict(set)
    for measure, item in had:
        if measure == "pos_tags":
            tags[item[0]].add(item[1][0])
        elif measure == "dependency_arcs_labeled" and item[1] == "det":
            determiners[item[2]].add(item[0].lower())
    known = {item[0] for measure, item in had if measure == "dependency_roles"}
    only = {"pos_tags": set(tags), "dependency_roles": known, "argument_structures": known}
    total, prompted, generated = Counter(), set(), set()
    for line in filter(None, generations.split("\n")):
        passage, first, index = map(int, line.split("\t")[3:])
        for measure, item in items(line):
            if measure not in only or item[0] in only[measure]:
                total[measure] += index >= first
                (generated if index >= first else prompted).add((passage, measure, item))
    novel = [found[1:] for found in generated - prompted if found[1:] not in had]
    categories = Counter(name for found in novel for name in _categories(*found, had, tags, determiners, known))
    return Counter(measure for measure, _ in novel), total, categories


def _categories(measure, item, had, tags, determiners, known):
    changes = {
        ("dobj", "dependent"): ("nsubj_to_obj", "nsubj", "dependent"),
        ("nsubj", "dependent"): ("obj_to_nsubj", "dobj", "dependent"),
        ("nsubjpass", "head"): ("active_to_passive", "nsubj", "head"),
        ("nsubj", "head"): ("passive_to_active", "nsubjpass", "head"),
        ("nsubj",): ("transitive_to_intransitive", "dobj,nsubj"),
        ("dobj,nsubj",): ("intransitive_to_transitive", "nsubj"),
        ("dobj,nsubj,pobj",): ("do_to_po", "dobj,iobj,nsubj"),
        ("dobj,iobj,nsubj",): ("po_to_do", "dobj,nsubj,pobj"),
    }
    if measure in ("dependency_roles", "argument_structures") and item[1:] in changes:
        name, *before = changes[item[1:]]
        yield from [name] * ((measure, (item[0], *before)) in had)
    if measure == "pos_tags" and item[1][0] in "NV" and item[1][0] not in tags[item[0]]:
        yield "novel_nouns" if item[1][0] == "N" else "novel_verbs"
    if measure == "cfg_rules" and len(item) <= 3:
        yield "unary_binary_rules"
    if measure == "dependency_arcs_labeled":
        word, label, head = item
        indefinite, definite = bool(determiners[head] & {"a", "an"}), "the" in determiners[head]
        yield from ["a_to_the"] * (label == "det" and word.lower() == "the" and indefinite and not definite)
        yield from ["the_to_a"] * (label == "det" and word.lower() in ("a", "an") and definite and not indefinite)
        yield from ["novel_subject"] * (label == "nsubj" and head in known)
        yield from ["novel_object"] * (label == "dobj" and head in known)


def assert_equal(result, training, generations):
    novel, total, categories = count(training, generations)
    assert len(result["measures"]) == 28 and len(result["examples"]) == 15
    figures = {name: (figure["novel"], figure["total"]) for name, figure in result["measures"].items()}
    assert figures == {name: (novel[name], total[name]) for name in figures}
    assert result["examples"] == {name: categories[name] for name in result["examples"]}
