"""The steps that make the text under audit: drawing prompts, generating, and measuring perplexity."""

from ravenry.contract.command import TEXT_SECTION, Command
from ravenry.generation.config import DetokenizeConfig, GenerateConfig, PerplexityConfig, PromptsConfig

PROMPTS = Command(
    "prompts",
    PromptsConfig,
    "ravenry.generation.jobs.prompts:prompts",
    "Draw prompts and human continuations from held-out text.",
    TEXT_SECTION,
    example="ravenry prompts --source held-out.txt --count 100 --out out/prompts",
    common={
        "Input": "source text_column",
        "Method": "count prompt_length continuation_length tokenizer seed",
        "Output": "out",
    },
    tables="ravenry.generation.tables:DRAWN_PROMPTS",
)
GENERATE = Command(
    "generate",
    GenerateConfig,
    "ravenry.generation.jobs.generate:generate",
    "Generate a text for each prompt. A rerun asks only for what is missing.",
    TEXT_SECTION,
    example="ravenry generate --model hf:openai-community/gpt2 --prompts prompts.txt --top-k 40 --out out/gpt2",
    common={
        "Input": "prompts",
        "Model": "model base_url api_key_env",
        "Sampling": "max_new_tokens temperature top_k top_p chat seed",
        "Output": "out",
    },
    tables="ravenry.generation.tables:GENERATIONS",
)
PERPLEXITY = Command(
    "perplexity",
    PerplexityConfig,
    "ravenry.generation.jobs.perplexity:perplexity",
    "Measure how predictable generated text is to a model.",
    TEXT_SECTION,
    example="ravenry perplexity --model hf:openai-community/gpt2 --generations answers.jsonl --out out/perplexity",
    common={"Input": "generations prompts", "Model": "model base_url device window", "Output": "out"},
    tables="ravenry.generation.tables:PERPLEXITIES",
)
DETOKENIZE = Command(
    "detokenize",
    DetokenizeConfig,
    "ravenry.generation.jobs.prompts:detokenize_file",
    "Print a file of WikiText tokens as ordinary text.",
    TEXT_SECTION,
    example="ravenry detokenize --file wiki.test.tokens",
    common={"Input": "file eos"},
)

COMMANDS = [PROMPTS, GENERATE, PERPLEXITY, DETOKENIZE]
