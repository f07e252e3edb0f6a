"""N-gram novelty: how much of a model's text was copied, and from where. After McCoy et al. (RAVEN).

| RAVEN's script | ravenry |
|---|---|
| `prompt_creation.py` | `prompts` |
| The `generate_*.sh` and trimming scripts | `generate`, with `--trim` |
| `add_eos.py` | `--eos` |
| `wikitext_detokenizer.py` | `detokenize`, or `--detokenize` |
| The three `pointwise_annotation_*.py` scripts | `novelty --raven-files` |
| `ngram_overlap_from_pointwise.py` | The same run, or `novelty --pointwise` |

RAVEN's spellings of flags, `--eos` and `--raven-files` select RAVEN's tokenizer, `whitespace`, and the terminal says
so. On RAVEN's own examples the pointwise files are the same byte for byte, and the report's figures digit for digit.
These things differ on purpose:

- With no prompt, RAVEN gives the first token a context score of 2, and scores a text that repeats one token 1 too high.
  ravenry follows the definition.
- RAVEN cuts the longer file when prompts and generations differ in number. ravenry refuses them.
- RAVEN's samples are unseeded, and it can drop random 100-grams. Here they are seeded, and all 1,000 are kept.
"""

from typing import Any

from ravenry.contract.command import START_SECTION, Audit, Command
from ravenry.contract.headlines import Estimate, Headline, read_estimate
from ravenry.generation import GENERATE, PROMPTS
from ravenry.novelty.config import DemoConfig, NoveltyConfig


def _novel_4grams(entry: Any) -> Estimate:
    ngrams = entry["training"]["ngrams"]
    return Estimate(ngrams["novelty"][3], ngrams["novelty_interval"][3]) if 4 in ngrams["n"] else Estimate()


HEADLINES = {
    "novel_4grams": Headline("Novel 4-grams", _novel_4grams, meaning="Runs of four tokens that the corpus never has"),
    "copied": Headline(
        "Tokens in copied spans",
        read_estimate("copied"),
        traced=True,
        meaning="Long runs that one document has exactly",
    ),
    "near_copied": Headline(
        "Words in near copies",
        lambda entry: Estimate.read(entry["near_copied"]) if entry.get("near_copied") else Estimate(),
        traced=True,
        meaning="Passages that one document has, exactly or with edits",
    ),
    "longest_copy": Headline(
        "Longest copy, in tokens", lambda entry: Estimate(entry["longest"]), traced=True, digits=0, paired=False
    ),
}


NOVELTY = Command(
    "novelty",
    NoveltyConfig,
    "ravenry.novelty.jobs:novelty",
    "Measure how much generated text was copied, and from where.",
    example="ravenry novelty --corpus train/ --generations answers.jsonl --out out/novelty",
    common={
        "Input": "corpus index generations prompts text_column generation_column",
        "Method": "tokenizer min_span max_n",
        "Output": "out",
    },
    tables="ravenry.novelty.tables:SPANS PASSAGES",
    headlines=HEADLINES,
    units="ravenry.novelty.joint:read_units",
)
DEMO = Command(
    "demo",
    DemoConfig,
    "ravenry.novelty.jobs:demo",
    "Run the novelty audit on the bundled sample.",
    START_SECTION,
    example="ravenry demo --out out/demo",
    common={"Output": "out"},
    warm_up="ravenry.novelty.jobs:warm_up",
    recorded_as="novelty",
)

AUDIT = Audit(
    "novelty",
    commands=[NOVELTY, DEMO],
    steps=[PROMPTS, GENERATE, NOVELTY],
    plan="ravenry.novelty.joint:plan_novelty",
    headlines=HEADLINES,
    tracer="ravenry.novelty.evidence:NoveltyTracer",
    provides=["generations"],
)
