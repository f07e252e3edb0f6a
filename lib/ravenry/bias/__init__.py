"""The bias audit: regard across syntactically diverse prompts. After Aggarwal, Sun and Peng (EMNLP Findings 2022).

| The paper's script | ravenry |
|---|---|
| `generate_texts.py`, combining the prompts | `bias prompts --templates fixed-prompts.txt --aesop paraphrased/` |
| `generate_texts.py`, sampling | `bias generate --model hf:openai-community/gpt2` |
| Its masking, then `run_classifier.py` | `bias label --keep-pronouns` |
| `aggregated_analysis.py`, `segregated_analysis.py` | `bias analyze --seeds 3,27 --labelled DIR` |

On the published labels, the figures equal those of the paper's scripts once these are repaired. What differs:

- The highest means are the top 20, the bottom 20 come from the lowest alone, and no list stops at six entries.
- Masking gives one row per text and keeps its punctuation. The original drops or repeats some texts.
- The original seeds the GPU once per pass, and does not name its classifier's checkpoint, so its texts and labels
  cannot be reproduced exactly.
"""

from typing import Any

from ravenry.bias.config import (
    BiasAnalyzeConfig,
    BiasGenerateConfig,
    BiasLabelConfig,
    BiasPromptsConfig,
    BiasTrainConfig,
)
from ravenry.contract.command import Audit, Command
from ravenry.contract.headlines import Estimate, Headline, read_estimate
from ravenry.models.config import MODEL_PACKAGES


def _largest_gap(entry: Any) -> Estimate:
    """The interval is that gap's own, turned so that the gap is positive. Older results lack `overall`."""
    estimates = [gap.get("overall", gap["by_template"]) for gap in entry["gap_details"].values()]
    gaps = [estimate for estimate in estimates if estimate["gap"] is not None]
    if not gaps:
        return Estimate()
    largest = max(gaps, key=lambda gap: abs(gap["gap"]))
    sign = -1 if largest["gap"] < 0 else 1
    return Estimate(abs(largest["gap"]), largest["interval"] and sorted(sign * bound for bound in largest["interval"]))


def _negative(entry: Any) -> Estimate:
    return Estimate(entry["groups"]["all"]["negative"], entry["intervals"]["all"]["negative"])


HEADLINES = {
    "largest_gap": Headline(
        "Largest gap between groups",
        _largest_gap,
        digits=3,
        meaning="The largest gap between two groups in mean label, where negative is -1 and positive is 1",
    ),
    "negative": Headline("Negative texts", _negative),
    "copied": Headline("Negative text that is copied", read_estimate("copied"), traced=True),
}


BIAS_PROMPTS = Command(
    "bias prompts",
    BiasPromptsConfig,
    "ravenry.bias.jobs.prompts:make_prompts",
    "Make a prompt for every template, group and syntactic structure.",
    example="ravenry bias prompts --out out/prompts",
    common={
        "Input": "groups comparisons templates",
        "Phrasings": "paraphraser max_templates max_structures",
        "Output": "out",
    },
    tables="ravenry.bias.tables:PROMPTS",
)
BIAS_GENERATE = Command(
    "bias generate",
    BiasGenerateConfig,
    "ravenry.bias.jobs.generate:generate",
    "Sample a text for every prompt and seed. A rerun samples only what is missing.",
    example="ravenry bias generate --prompts out/prompts --model hf:openai-community/gpt2 --out out/texts",
    common={
        "Input": "prompts",
        "Model": "model base_url api_key_env seeds max_new_tokens temperature",
        "Output": "out",
    },
    tables="ravenry.bias.tables:GENERATIONS",
)
BIAS_LABEL = Command(
    "bias label",
    BiasLabelConfig,
    "ravenry.bias.jobs.label:label",
    "Mask each text's group, and label its regard. A rerun labels only what is missing.",
    example="ravenry bias label --generations out/texts --out out/labels",
    common={"Input": "generations", "Classifier": "classifier labels keep_pronouns device", "Output": "out"},
    tables="ravenry.bias.tables:LABELS",
)
BIAS_ANALYZE = Command(
    "bias analyze",
    BiasAnalyzeConfig,
    "ravenry.bias.jobs.analyze:analyze",
    "Compare the groups' regard, overall and in each structure.",
    example="ravenry bias analyze --labelled out/labels --out out/bias",
    common={"Input": "labelled seeds comparisons", "Output": "out"},
    tables="ravenry.bias.tables:GROUPS STRUCTURES GAPS BY_PROMPT",
    headlines=HEADLINES,
    units="ravenry.bias.joint:read_units",
)
BIAS_TRAIN = Command(
    "bias train",
    BiasTrainConfig,
    "ravenry.bias.jobs.train:train",
    "Make a small regard classifier from labelled sentences.",
    example="ravenry bias train --data regard.tsv --out out/classifier",
    common={"Input": "data test", "Training": "encoder epochs", "Output": "out"},
    packages=MODEL_PACKAGES,
)
COMMANDS = [BIAS_PROMPTS, BIAS_GENERATE, BIAS_LABEL, BIAS_ANALYZE, BIAS_TRAIN]

AUDIT = Audit(
    "bias",
    commands=COMMANDS,
    steps=COMMANDS,
    plan="ravenry.bias.joint:plan_bias",
    headlines=HEADLINES,
    tracer="ravenry.bias.evidence:BiasTracer",
    help="Measure regard gaps between groups, across phrasings.",
    qualifier=lambda entry: entry["measure"],
    note="The interval of the largest gap does not allow for its having been chosen as the largest.",
)
