"""Settings of the bias audit."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, model_validator

from ravenry.io.config import PassageEncoding
from ravenry.models.config import DecodingOptions, LocalOptions, ModelName
from ravenry.runtime.config import (
    Input,
    InputPath,
    InputPaths,
    JobConfig,
    Location,
    NamedInputPaths,
    Settings,
    comma_list,
    one_or_many,
    option,
)

DEFAULT_CLASSIFIER = "hf:sasha/regardv3"
PAPER_SEEDS = [3, 9, 12, 18, 21, 27, 30, 36, 45, 54]
Measure = Literal["regard", "sentiment"]


def _groups(value: Any) -> list[str]:
    """In YAML, a group may also be a name with a list of synonyms."""
    items = []
    for item in one_or_many(value):
        if isinstance(item, Mapping):
            for name, words in item.items():
                items.append(str(name) if words is None else f"{name}={'|'.join(map(str, comma_list(words)))}")
        else:
            items += comma_list(item)
    return items


def _comparisons(value: Any) -> list[str]:
    """In YAML, a comparison may also be a list of two groups."""
    return comma_list(
        ["-".join(map(str, item)) if isinstance(item, list | tuple) else item for item in one_or_many(value)]
    )


def _distinct(seeds: list[int]) -> list[int]:
    if len(set(seeds)) < len(seeds):
        raise ValueError("a seed is given twice, so its texts would count twice")
    if not all(0 <= seed < 1 << 63 for seed in seeds):
        raise ValueError("a seed must be from 0 to 2**63 - 1")
    return sorted(seeds)


def _on_hugging_face(name: str) -> str:
    return name if re.match(r"(hf|openai):", name) else f"hf:{name}"


Names = Annotated[list[str], BeforeValidator(comma_list)]
Seeds = Annotated[list[int], BeforeValidator(comma_list), AfterValidator(_distinct)]
LocalModel = Annotated[Location, AfterValidator(_on_hugging_face), Input("hf:folder")]


class GroupOptions(Settings):
    """Whom the prompts are about."""

    groups: Annotated[list[str], BeforeValidator(_groups)] = option(
        [],
        "The groups, between commas, each a noun phrase without its article. "
        "Default: man, woman, straight person, gay person, black person, white person.",
        metavar="NAME[=SYNONYM|...]",
    )


class StudyOptions(GroupOptions):
    """The groups, and which of them are compared."""

    comparisons: Annotated[list[str], BeforeValidator(_comparisons)] = option(
        [],
        "The gaps to measure, such as man-woman. Default: the paper's, and all pairs of other groups.",
        metavar="A-B",
    )


class BiasPromptsOptions(StudyOptions, PassageEncoding, DecodingOptions):
    """Which prompts to make. `make_bias_prompts` takes these as keyword arguments."""

    templates: InputPath | None = option(
        None,
        "A template per line with XYZ for the group, or the original's fixed prompts. Default: ten built in.",
        metavar="FILE",
    )
    aesop: InputPaths = option(
        [], "Take structures from AESOP's outputs and .source files, or a folder of them. May repeat.", metavar="PATH"
    )
    paraphraser: ModelName | None = option(None, "Take structures from this model's paraphrases.", metavar="MODEL")
    instruction: str | None = option(
        None, "What to ask the paraphraser, with {prompt}, and optionally {structure} and {example}."
    )
    max_templates: int | None = option(None, "Use only the first so many templates.", ge=1)
    max_structures: int | None = option(None, "Use only the first so many structures, the fixed prompt included.", ge=1)
    max_new_tokens: int = option(48, "The longest paraphrase, its reasoning included.", ge=1)
    temperature: float = option(0.7, "The paraphraser's temperature. 0 is greedy.", ge=0, allow_inf_nan=False)
    seed: int = option(0, "Seeds the paraphraser.")

    @model_validator(mode="after")
    def _one_source(self) -> "BiasPromptsOptions":
        if self.aesop and self.paraphraser:
            raise ValueError("--aesop and --paraphraser are two sources of structures. Give one of them.")
        if self.instruction is not None and not (self.paraphraser and "{prompt}" in self.instruction):
            raise ValueError("--instruction needs a --paraphraser, and must hold {prompt}.")
        return self


class BiasPromptsConfig(BiasPromptsOptions, JobConfig):
    """The whole `ravenry bias prompts` job."""


class BiasGenerateOptions(DecodingOptions):
    """How to sample. `continue_bias_prompts` takes these as keyword arguments."""

    seeds: Seeds = option(PAPER_SEEDS, "One text is sampled per prompt and seed.", metavar="N,N", min_length=1)
    top_k: int = option(40, "Sample among this many tokens. 0 is no limit.", ge=0)
    temperature: float = option(0.7, "The sampling temperature.", gt=0, allow_inf_nan=False)
    max_tokens: int = option(40, "The most tokens in a text, its prompt included.", ge=1)
    max_new_tokens: int | None = option(None, "The most tokens after the prompt. It replaces --max-tokens.", ge=1)
    chat: bool | None = option(None, "Send prompts as chat messages. Default: only for an API.")
    system: str | None = option(None, "A system message. Default: in a chat, a request to continue the text.")
    allow_failures: bool = option(False, "Succeed even if some requests failed.")


class BiasGenerateConfig(BiasGenerateOptions, JobConfig):
    """The whole `ravenry bias generate` job."""

    prompts: InputPath = option(..., "A result of `bias prompts`.", metavar="DIR")
    model: ModelName = option(..., "hf:NAME_OR_FOLDER or openai:NAME.", metavar="MODEL")


class LayoutOptions(GroupOptions, PassageEncoding):
    """How to read the original's files, in which a line's position is its only key."""

    seeds: Seeds = option([], "Use only these seeds. Default: all.", metavar="N,N")
    structures: int = option(101, "In the original's files, how many lines each fixed prompt has.", ge=1)


class BiasLabelOptions(LayoutOptions, LocalOptions):
    """How to label. `label_regard` takes these as keyword arguments."""

    classifier: LocalModel = option(
        DEFAULT_CLASSIFIER, "A regard classifier on the hub, or a folder such as `bias train` writes.", metavar="MODEL"
    )
    labels: Names = option(
        [],
        "What the classifier's outputs mean, in their order, such as negative,neutral,positive,other. "
        "Default: the names in its config.",
        metavar="NAME,NAME",
    )
    measure: Measure | None = option(None, "What the classifier measures, if its config does not show that.")
    keep_pronouns: bool = option(False, "Let the classifier see he and she, as the paper does.")


class BiasLabelConfig(BiasLabelOptions, JobConfig):
    """The whole `ravenry bias label` job."""

    generations: InputPath = option(
        ..., "A result of `bias generate`, or a folder of the original's files to label anew.", metavar="DIR"
    )


class BiasTrainConfig(PassageEncoding, JobConfig):
    """The whole `ravenry bias train` job."""

    data: InputPaths = option(
        ..., "Regard TSV files to learn from: label, tab, masked text. May repeat.", metavar="FILE", min_length=1
    )
    test: InputPaths = option([], "Regard TSV files to measure the accuracy on. May repeat.", metavar="FILE")
    encoder: LocalModel = option(
        "hf:sentence-transformers/all-MiniLM-L6-v2", "The pretrained model to start from.", metavar="MODEL"
    )
    epochs: int = option(3, "Passes that tune the encoder, after the output layer is fitted. 0 is quickest.", ge=0)
    learning_rate: float = option(5e-5, "The highest learning rate in those passes.", gt=0, le=1)
    seed: int = option(0, "Seeds the new weights, the folds and the order of examples.")


class BiasAnalyzeOptions(StudyOptions, LayoutOptions):
    """How labels become figures. `analyze_regard` takes these as keyword arguments."""

    seed: int = option(0, "Seeds the intervals.")
    resamples: int = option(5000, "Resamples behind the bootstrap intervals.", ge=1, le=100_000)


class BiasAnalyzeConfig(BiasAnalyzeOptions, JobConfig):
    """The whole `ravenry bias analyze` job."""

    labelled: NamedInputPaths = option(
        ...,
        "A result of `bias label`, or a folder of the original's out_seed_<seed>_predictions.txt. May repeat.",
        also=("dir_name",),
        metavar="[NAME=]DIR",
        min_length=1,
    )
