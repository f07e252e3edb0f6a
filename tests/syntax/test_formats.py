"""Reading and writing parses, and mapping their labels. None of this needs Spark."""

import pytest

from ravenry.runtime.errors import InputError
from ravenry.syntax.method.labels import detect_scheme, to_stanford
from ravenry.syntax.method.parses import Arcs, BadParse, Tree
from ravenry.syntax.originals import parsed
from ravenry.syntax.reading import conllu


def test_escapes_and_several_parses_survive_a_round_trip():
    line = (
        '"Ça, R&D (x)\t(NP (NN Ça) (, ,) )&(NP (NN R-AMPERSAND-D) (-LRB- -LRB-) )\t'
        "root,Ça,1,ROOT,0 punct,-COMMA-,2,Ça,1&root,R-AMPERSAND-D,1,ROOT,0 punct,(,2,R-AMPERSAND-D,1\t3\t1\t2"
    )
    sentence = parsed.read_line(line)
    assert [list(parse.words) for parse in (*sentence.trees, *sentence.arcs)] == [["Ça", ","], ["R&D", "("]] * 2
    assert parsed.write_line(sentence) == line + "\n"


def test_spacing_does_not_change_a_tree():
    assert Tree.read("(S(NP (PRP We))( VBD  left ))") == Tree.read("(S (NP (PRP We) ) (VBD left) )")
    assert Tree.read("(NP (CD 1 1/2) )").words == ["1 1/2"]
    assert Tree.read("(PRP We) (VBD left)") == Tree(["We", "left"], ["PRP", "VBD"], None, [])


@pytest.mark.parametrize(
    ("tree", "arcs", "cause"),
    [
        ("(S (NN a) ) )", "", "never opened"),
        ("(S (NN a) b )", "", "without a tag"),
        ("(S (NN a) ) (S (NN b) )", "", "more than one top"),
        ("", "det,a,1,b,2 det,b,2,a,1", "cycle"),
        ("", "det,a,1,b,7", "not a word"),
        ("", "det,a,1,c,2 root,b,2,ROOT,0", "not the word at"),
        ("", "root,a,1,ROOT,0 root,b,1,ROOT,0", "same dependent position"),
        ("", "punct,,,1,ROOT,0", "is not label"),
    ],
)
def test_malformed_lines(tree, arcs, cause):
    with pytest.raises(BadParse, match=cause):
        parsed.read_line(f"a b\t{tree}\t{arcs}")


def test_a_long_chain_is_no_cycle():
    assert Arcs(["w"] * 1000, range(1000), ["dep"] * 1000).checked()


def test_conllu_skips_ranges_and_empty_nodes():
    rows = [
        "1-2 don't _ _ _ _ _ _ _ _",
        "1 do _ AUX VB _ 0 root _ _",
        "1.1 x _ _ _ _ _ _ _ _",
        "2 n't _ PART _ _ 1 advmod _ _",
    ]
    sentence = conllu.read_sentence(["# text = don't = no", *(row.replace(" ", "\t") for row in rows)])
    assert sentence.text == "don't = no" and sentence.trees[0].tags == ["VB", "PART"]
    assert sentence.arcs == [Arcs(("do", "n't"), [0, 1], ("root", "advmod"))]


@pytest.mark.parametrize(
    ("labels", "scheme"),
    [
        ("root nsubj prep pobj compound", "stanford"),
        ("ROOT nsubj case nmod prep", "spacy"),
        ("root nsubj:pass obl:agent", "ud"),
        ("root dobj nmod case", "ud"),
        ("root nsubj det", None),
    ],
)
def test_schemes_are_recognised(labels, scheme):
    assert detect_scheme(dict.fromkeys(labels.split(), 1), "x") == scheme


@pytest.mark.parametrize(("labels", "cause"), [("root prep_in", "unknown label scheme"), ("obj pobj", "mixes")])
def test_other_schemes_are_refused(labels, cause):
    with pytest.raises(InputError, match=cause):
        detect_scheme(dict.fromkeys(labels.split(), 1), "x")


def test_spacy_datives_and_agents():
    labels = ["ROOT", "dative", "dative", "pobj", "agent", "dative"]
    arcs = Arcs(["gave", "her", "to", "him", "by", "for"], [0, 1, 1, 3, 1, 1], labels)
    mapped = to_stanford(arcs, ["VBD", "PRP", "X", "PRP", "IN", "IN"], "spacy")
    assert mapped.labels == ["root", "iobj", "prep", "pobj", "prep", "prep"] and mapped.heads == arcs.heads


def test_ud_prepositions_become_heads():
    words = ["It", "taken", "out", "of", "Al", "'s", "box", "in", "Rome"]
    labels = ["nsubj:pass", "root", "case", "case", "nmod:poss", "case", "obl", "case", "nmod"]
    mapped = to_stanford(Arcs(words, [2, 0, 7, 7, 7, 5, 2, 9, 7], labels), (), "ud").checked()
    assert mapped.labels == ["nsubjpass", "root", "mwe", "prep", "poss", "possessive", "pobj", "prep", "pobj"]
    assert mapped.heads == [2, 0, 4, 2, 7, 5, 4, 7, 8]
