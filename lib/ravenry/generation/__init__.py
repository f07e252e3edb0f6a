"""The steps that make the text under audit: drawing prompts, generating, and measuring perplexity."""

from ravenry.contract.command import TEXT_SECTION, Command
from ravenry.generation.config import DetokenizeConfig, GenerateConfig, PerplexityConfig, PromptsConfig

PROMPTS = Command(
    "prompts",
    PromptsConfig,
    "ravenry.generation.jobs.prompts:prompts",
    "Draw prompts and their human continuations from held-out text.",
    TEXT_SECTION,
    tables="ravenry.generation.tables:DRAWN_PROMPTS",
)
GENERATE = Command(
    "generate",
    GenerateConfig,
    "ravenry.generation.jobs.generate:generate",
    "Generate a text for each prompt. A rerun asks only for what is missing.",
    TEXT_SECTION,
    tables="ravenry.generation.tables:GENERATIONS",
)
PERPLEXITY = Command(
    "perplexity",
    PerplexityConfig,
    "ravenry.generation.jobs.perplexity:perplexity",
    "Measure how predictable generated text is to a model.",
    TEXT_SECTION,
    tables="ravenry.generation.tables:PERPLEXITIES",
)
DETOKENIZE = Command(
    "detokenize",
    DetokenizeConfig,
    "ravenry.generation.jobs.prompts:detokenize_file",
    "Print a file of WikiText tokens as ordinary text.",
    TEXT_SECTION,
)

COMMANDS = [PROMPTS, GENERATE, PERPLEXITY, DETOKENIZE]
