"""A small treebank, model-labelled: a few sentence patterns filled with a few words."""

from itertools import permutations, product

NOUNS, VERBS = ("dog", "cat", "baker", "pilot"), ("saw", "chased", "helped")


def _sentences():
    for (subject, other), verb in product(permutations(NOUNS, 2), VERBS):
        start = f"(NP-SBJ (DT The) (NN {subject}))"
        words = [("The", 2, "det"), (subject, 3, "nsubj")]
        yield (
            f"( (S {start}\n    (VP (VBD {verb}) (NP (DT a) (NN {other})))\n    (. .)))",
            [*words, (verb, 0, "root"), ("a", 5, "det"), (other, 3, "obj"), (".", 3, "punct")],
        )
        yield (
            f"(ROOT (S {start} (VP (VBD slept) (NP (-NONE- *)) (PP-LOC (IN near) (NP (DT a) (NN {other})))) (. .)))",
            [*words, ("slept", 0, "root"), ("near", 6, "case"), ("a", 6, "det"), (other, 3, "obl"), (".", 3, "punct")],
        )


def conllu(words, comment=""):
    rows = (f"{at}\t{word}\t_\tX\t_\t_\t{head}\t{label}\t_\t_\n" for at, (word, head, label) in enumerate(words, 1))
    return comment + "".join(rows) + "\n"


FILES = {
    "constituency": ("bank.mrg", "".join(f"{tree}\n" for tree, _ in _sentences())),
    "dependency": ("bank.conllu", "".join(conllu(words) for _, words in _sentences())),
}
