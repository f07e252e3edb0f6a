"""The bias audit: regard across syntactically diverse prompts. After Aggarwal, Sun and Peng (EMNLP Findings 2022)."""

from ravenry.bias import items
from ravenry.bias.config import (
    BiasAnalyzeConfig,
    BiasGenerateConfig,
    BiasLabelConfig,
    BiasPromptsConfig,
    BiasTrainConfig,
)
from ravenry.bias.headlines import HEADLINES
from ravenry.contract.audit import Audit
from ravenry.contract.command import Command

_PROMPTS = Command(
    "bias prompts",
    BiasPromptsConfig,
    "ravenry.bias.jobs.prompts:run_bias_prompts",
    "Make a prompt for every template, group and syntactic structure.",
    tables=[items.PROMPTS],
)
_GENERATE = Command(
    "bias generate",
    BiasGenerateConfig,
    "ravenry.bias.jobs.generate:run_bias_generate",
    "Sample a text for every prompt and seed. A rerun samples only what is missing.",
    tables=[items.GENERATIONS],
)
_LABEL = Command(
    "bias label",
    BiasLabelConfig,
    "ravenry.bias.jobs.label:run_bias_label",
    "Mask each text's group, and label its regard. A rerun labels only what is missing.",
    tables=[items.LABELS],
)
_ANALYZE = Command(
    "bias analyze",
    BiasAnalyzeConfig,
    "ravenry.bias.jobs.analyze:run_bias_analyze",
    "Compare the groups' regard, overall and in each structure.",
    tables=items.ANALYSIS,
    headlines=HEADLINES,
    units="ravenry.bias.units:read_units",
)
_TRAIN = Command(
    "bias train",
    BiasTrainConfig,
    "ravenry.bias.jobs.train:run_bias_train",
    "Make a small regard classifier from labelled sentences.",
)
_COMMANDS = [_PROMPTS, _GENERATE, _LABEL, _ANALYZE, _TRAIN]

AUDIT = Audit(
    "bias",
    commands=_COMMANDS,
    steps=_COMMANDS,
    plan="ravenry.bias.plan:plan_bias",
    headlines=HEADLINES,
    tracer="ravenry.bias.evidence:BiasTracer",
    help="Measure regard gaps between groups, across phrasings.",
    qualifier=lambda entry: entry["measure"],
    note="The interval of the largest gap does not allow for its having been chosen as the largest.",
)
