"""Settings of `ravenry prompts`, `generate`, `perplexity` and `detokenize`."""

from __future__ import annotations

from itertools import product
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, field_validator, model_validator

from ravenry.io.config import (
    ColumnNames,
    CorpusEncoding,
    FileFormat,
    GenerationSettings,
    PromptSettings,
    SplitNames,
)
from ravenry.models.config import ChatOptions, Decoding, ModelName, ScoringOptions
from ravenry.runtime.config import (
    InputPath,
    JobConfig,
    ModelOrFolder,
    NamedInputPaths,
    Repeated,
    comma_list,
    load_settings,
    option,
)

_SWEPT = ("beams", "top_k", "top_p", "temperature")
_EOS_SPELLINGS = ("newline_token", "newline")


def _one_token(token: str) -> str:
    if token.split() != [token]:
        raise ValueError("must be one token, with no spaces")
    return token


Token = Annotated[str, AfterValidator(_one_token)]
Wholes = Annotated[list[int], BeforeValidator(comma_list)]
Numbers = Annotated[list[float], BeforeValidator(comma_list)]


class PromptsOptions(CorpusEncoding):
    """How to draw prompts. `draw_prompts` takes these as keyword arguments."""

    count: int = option(1000, "How many prompts to draw.", also=("nprompts_per_file",), ge=1)
    prompt_length: int = option(16, "Tokens per prompt.", also=("prompt_length",), ge=0)
    continuation_length: int = option(1000, "Tokens per human continuation.", also=("continuation_length",), ge=1)
    eos: Token | None = option(None, "A token that stands for each line end.", also=_EOS_SPELLINGS, metavar="TOKEN")
    after: Token | None = option(
        None, "Start just after this token. Default: at a line's start.", also=("token_before_prompt",), metavar="TOKEN"
    )
    tokenizer: ModelOrFolder = option(
        "whitespace", "What lengths count: whitespace or hf:NAME_OR_FOLDER.", metavar="NAME"
    )
    detokenize: bool = option(False, "Turn WikiText's tokens into ordinary text.")
    seed: int = option(0, "Seeds the draw.")
    source_format: FileFormat | None = option(None, "The format of the source's files, if their names do not say.")
    text_column: ColumnNames = option(
        None, "The source's text column. May repeat, to join several. Default: detected.", metavar="NAME"
    )
    split: SplitNames = option([], "The splits of a data set to read, or all. Default: test.", metavar="NAME,...")
    line_documents: bool = option(False, "Treat each line of a text file as a document, instead of the whole file.")

    @field_validator("tokenizer")
    @classmethod
    def _has_offsets(cls, name: str) -> str:
        if name != "whitespace" and not (name.startswith("hf:") and name[3:]):
            raise ValueError("must be whitespace or hf:NAME_OR_FOLDER")
        return name


class PromptsConfig(PromptsOptions, JobConfig):
    """The whole `ravenry prompts` job."""

    source: InputPath = option(
        ..., "Held-out text: a file, folder, glob or table.", also=("source_file",), metavar="PATH"
    )


class _PassageOptions(PromptSettings):
    eos: Token | None = option(
        None, "A token in the input that the model should see as a line break.", also=_EOS_SPELLINGS, metavar="TOKEN"
    )


class GenerateOptions(ChatOptions, _PassageOptions):
    """How to generate. `generate_texts` takes these as keyword arguments."""

    max_new_tokens: int = option(100, "The most tokens to generate. It may exceed a local model's window.", ge=1)
    min_new_tokens: int = option(0, "Do not let a local model end its text before this many tokens.", ge=0)
    top_k: Wholes = option([], "Sample from the K likeliest tokens. A list sweeps.", also=("top_k",), metavar="K,...")
    top_p: Numbers = option(
        [], "Sample from the likeliest tokens that hold this share.", also=("top_p",), metavar="P,..."
    )
    temperature: Numbers = option([], "Sample at this temperature. 0 is greedy.", metavar="T,...")
    beams: Wholes = option([], "Search with this many beams.", metavar="N,...")
    decoding: Repeated = option(
        [], "One more setting, such as greedy or top-k=40,temperature=0.7. May repeat.", metavar="SETTING"
    )
    seed: int = option(0, "Seeds each prompt's sample, together with the prompt itself.")
    system: str | None = option(None, "A system message for every prompt.")
    trim: int | None = option(None, "Cut each text after this many words.", ge=1)
    allow_failures: bool = option(False, "Succeed even if some requests failed.")

    @model_validator(mode="after")
    def _decodable(self) -> GenerateOptions:
        self.decodings()
        return self

    def decodings(self) -> list[Decoding]:
        """Every combination of the swept values, then each `decoding`. Greedy if there is neither."""
        swept = {name: values for name in _SWEPT if (values := getattr(self, name))}
        chosen = [dict(zip(swept, values, strict=True)) for values in product(*swept.values())] if swept else []
        chosen += map(_parse_decoding, self.decoding)
        lengths = {"max_new_tokens": self.max_new_tokens, "min_new_tokens": self.min_new_tokens}
        decodings = (load_settings(Decoding, lengths | values) for values in chosen or [{}])
        return list({decoding.label: decoding for decoding in decodings}.values())


def _parse_decoding(setting: str) -> dict[str, Any]:
    pairs = [item.partition("=") for item in setting.split(",")] if setting != "greedy" else []
    values = {name.strip().replace("-", "_"): value for name, _, value in pairs}
    if not set(values) <= set(_SWEPT):
        raise ValueError(f"--decoding {setting}: give greedy, or NAME=VALUE items of beams, top-k, top-p, temperature.")
    return values


class GenerateConfig(GenerateOptions, JobConfig):
    """The whole `ravenry generate` job."""

    model: ModelName = option(..., "hf:NAME_OR_FOLDER or openai:NAME.", metavar="MODEL")
    prompts: InputPath = option(
        ..., "A prompt per row, or a result of `ravenry prompts`.", also=("prompt_file",), metavar="FILE"
    )


class PerplexityOptions(ScoringOptions, _PassageOptions, GenerationSettings):
    """How to measure perplexity. `score_perplexity` takes these as keyword arguments."""

    window: int = option(1024, "The most tokens read at once. A model's smaller window takes its place.", ge=2)
    stride: int | None = option(None, "Tokens between the starts of windows. Default: half the window.", ge=1)
    space_before_generation: bool | None = option(
        None,
        "Put a space between prompt and generation. Default: if the generations have lost theirs.",
        also=("space_before_generation",),
    )
    seed: int = option(0, "Seeds the intervals.")
    resamples: int = option(1000, "Bootstrap resamples behind each interval.", ge=1, le=100_000)

    @model_validator(mode="after")
    def _overlapping(self) -> PerplexityOptions:
        if self.stride is not None and self.stride >= self.window:
            raise ValueError(f"--stride must be less than --window, which is {self.window}, so that windows overlap.")
        return self


class PerplexityConfig(PerplexityOptions, JobConfig):
    """The whole `ravenry perplexity` job."""

    model: ModelName = option(..., "The model that scores: hf:NAME_OR_FOLDER or openai:NAME.", metavar="MODEL")
    generations: NamedInputPaths = option(
        ...,
        "A text per row, or a result of `ravenry generate` or `prompts`. May repeat.",
        also=("generation_file",),
        metavar="[NAME=]FILE",
        min_length=1,
    )
    prompts: NamedInputPaths = option(
        [], "The prompt of each row, for all models or for one.", also=("prompt_file",), metavar="[NAME=]FILE"
    )


class DetokenizeConfig(CorpusEncoding):
    """`ravenry detokenize`."""

    file: InputPath = option(..., "Tokenized text, such as WikiText.", metavar="FILE")
    eos: Token | None = option(
        None, "A token that stands for a line break. It is kept.", also=_EOS_SPELLINGS, metavar="TOKEN"
    )
