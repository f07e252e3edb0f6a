"""Grammar minimal pairs, after Zorro and UnMasked (Huebner, Sulem, Fisher and Roth, 2021)."""

from ravenry.contract.audit import Audit
from ravenry.contract.command import Command
from ravenry.grammar import items
from ravenry.grammar.config import GrammarMakeConfig, GrammarScoreConfig, GrammarVocabConfig, GrammarWordsConfig
from ravenry.grammar.headlines import HEADLINES

_VOCAB = Command(
    "grammar vocab",
    GrammarVocabConfig,
    "ravenry.grammar.jobs.vocab:run_grammar_vocab",
    "Tag and count a tokenizer's whole words in one or more corpora.",
)
_WORDS = Command(
    "grammar words",
    GrammarWordsConfig,
    "ravenry.grammar.jobs.words:run_in_terminal",
    "Choose a vocabulary's legal words by part of speech, and counterbalance them across its corpora.",
)
_MAKE = Command(
    "grammar make",
    GrammarMakeConfig,
    "ravenry.grammar.jobs.make:run_grammar_make",
    "Make a suite of minimal pairs in Zorro's file format. It needs no corpus.",
    tables=[items.SUITE],
)
_SCORE = Command(
    "grammar score",
    GrammarScoreConfig,
    "ravenry.grammar.jobs.score:run_grammar_score",
    "Measure how often models prefer the grammatical sentence of each pair. A rerun scores only what is missing.",
    tables=[items.PAIRS, items.SENTENCES],
    headlines=HEADLINES,
    units="ravenry.grammar.units:read_units",
)

AUDIT = Audit(
    "grammar",
    commands=[_VOCAB, _WORDS, _MAKE, _SCORE],
    steps=[_MAKE, _SCORE],
    plan="ravenry.grammar.plan:plan_grammar",
    headlines=HEADLINES,
    tracer="ravenry.grammar.evidence:GrammarTracer",
    help="Build and score grammar minimal pairs.",
)
