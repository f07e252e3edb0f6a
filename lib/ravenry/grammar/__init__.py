"""Grammar minimal pairs, after Zorro and UnMasked (Huebner, Sulem, Fisher and Roth, 2021).

| Their script | ravenry |
|---|---|
| `tag_and_count_vocab_words.py` | `grammar vocab` |
| `chose_legal_words.py` | `grammar words --review` |
| `make_sentences.py` | `grammar make --words DIR` |
| Zorro's score files | `grammar score --scores DIR` |
| `score_model_from_repo.py` | `grammar score --order good-first --method holistic`, or `mlm` |

- Zorro tosses a coin for a tie. Here a tie is a loss, as in UnMasked, and is counted.
- UnMasked's hub script lower-cases and adds a space, which changes roberta-base's results. Here text is scored as it
  is, except for a model with BabyBERTa in its name.
- There, an overlong sentence gets a pll of zero, the best score. Here it is an error, or a counted skip.
- Filling templates is seeded, ends if there are too few sentences, and records each pair's template and features.
- Some of Zorro's pairs differ in two ways, or have a wrong article or a double negative. New suites have one contrast a
  pair, and published files are scored unchanged. Zorro's four disabled paradigms are not built in.
- Zorro counterbalances two fixed corpora, and never tries a whole list. Here `--balance` names any, and it is tried.
"""

from ravenry.contract.command import Audit, Command
from ravenry.contract.headlines import Headline, read_estimate
from ravenry.grammar.config import GrammarMakeConfig, GrammarScoreConfig, GrammarVocabConfig, GrammarWordsConfig

HEADLINES = {
    "accuracy": Headline(
        "Accuracy",
        read_estimate(key="overall", per=100),
        meaning="How often the grammatical sentence of a pair is preferred",
    ),
    "accuracy_unseen": Headline(
        "Without pairs that are in the corpus", read_estimate("accuracy", "not_in_corpus"), traced=True
    ),
    "accuracy_against_counts": Headline(
        "Where n-gram counts mislead", read_estimate("accuracy", "counts_favour_bad"), traced=True
    ),
}


VOCAB = Command(
    "grammar vocab",
    GrammarVocabConfig,
    "ravenry.grammar.jobs.vocab:vocab",
    "Tag and count a tokenizer's whole words in one or more corpora.",
    example="ravenry grammar vocab --corpus child=childes.txt --tokenizer hf:my-model --out out/vocab",
    common={"Input": "corpus tokenizer text_column", "Method": "spacy_model lower_case", "Output": "out"},
    packages=("spacy", "tokenizers"),
)
WORDS = Command(
    "grammar words",
    GrammarWordsConfig,
    "ravenry.grammar.jobs.words:words",
    "Choose a vocabulary's legal words by part of speech, and counterbalance them across its corpora.",
    example="ravenry grammar words --vocab out/vocab --review --out out/words",
    common={"Input": "vocab legal only", "Method": "review min_count counterbalance", "Output": "out"},
    tables="ravenry.grammar.tables:DECISIONS CHOICES",
    packages=("inflect",),
)
MAKE = Command(
    "grammar make",
    GrammarMakeConfig,
    "ravenry.grammar.jobs.make:make",
    "Make a suite of minimal pairs in Zorro's file format. It needs no corpus.",
    example="ravenry grammar make --pairs 200 --out out/pairs",
    common={"Input": "words vocab paradigms", "Method": "only pairs seed", "Output": "out"},
    tables="ravenry.grammar.tables:SUITE CHOICES",
    packages=("inflect",),
)
SCORE = Command(
    "grammar score",
    GrammarScoreConfig,
    "ravenry.grammar.jobs.score:score",
    "Measure how often models prefer the grammatical sentence of each pair. A rerun scores only what is missing.",
    example="ravenry grammar score --pairs out/pairs --model hf:distilbert/distilgpt2 --out out/grammar",
    common={"Input": "pairs order sample scores", "Model": "model method base_url device", "Output": "out"},
    tables="ravenry.grammar.tables:PAIRS SENTENCES ACCURACY",
    headlines=HEADLINES,
    units="ravenry.grammar.joint:read_units",
)

AUDIT = Audit(
    "grammar",
    commands=[VOCAB, WORDS, MAKE, SCORE],
    steps=[MAKE, SCORE],
    plan="ravenry.grammar.joint:plan_grammar",
    headlines=HEADLINES,
    tracer="ravenry.grammar.evidence:GrammarTracer",
    help="Build and score grammar minimal pairs.",
)
