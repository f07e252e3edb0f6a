"""The steps that make the text under audit: drawing prompts, generating, and measuring perplexity."""

from ravenry.contract.command import TEXT_SECTION, Command
from ravenry.generation import items
from ravenry.generation.config import DetokenizeConfig, GenerateConfig, PerplexityConfig, PromptsConfig

PROMPTS = Command(
    "prompts",
    PromptsConfig,
    "ravenry.generation.jobs.prompts:run_prompts",
    "Draw prompts and their human continuations from held-out text.",
    TEXT_SECTION,
    tables=[items.PROMPTS],
)
GENERATE = Command(
    "generate",
    GenerateConfig,
    "ravenry.generation.jobs.generate:run_generate",
    "Generate a text for each prompt. A rerun asks only for what is missing.",
    TEXT_SECTION,
    tables=[items.GENERATIONS],
)
_PERPLEXITY = Command(
    "perplexity",
    PerplexityConfig,
    "ravenry.generation.jobs.perplexity:run_perplexity",
    "Measure how predictable generated text is to a model.",
    TEXT_SECTION,
    tables=[items.PERPLEXITY],
)
_DETOKENIZE = Command(
    "detokenize",
    DetokenizeConfig,
    "ravenry.generation.jobs.detokenize:detokenized_lines",
    "Print a file of WikiText tokens as ordinary text.",
    TEXT_SECTION,
)

COMMANDS = [PROMPTS, GENERATE, _PERPLEXITY, _DETOKENIZE]
