"""Settings of the privacy audit."""

from __future__ import annotations

import re
from typing import Annotated

from pydantic import BeforeValidator, field_validator, model_validator

from ravenry.contract.config import ContinuationOptions, CorpusOrIndex, IntervalOptions
from ravenry.corpus.config import GroupingSettings
from ravenry.io.config import GenerationSettings
from ravenry.runtime.config import InputPath, JobConfig, NamedInputPaths, as_list, option

_PATTERN = re.compile(r"(?P<kind>[\w.-]+)=(?P<regex>.+)", re.DOTALL)


class PrivacyOptions(IntervalOptions, ContinuationOptions, GroupingSettings, GenerationSettings):
    """What to seek, and how. `audit_privacy` takes these as keyword arguments."""

    pattern: Annotated[list[str], BeforeValidator(as_list)] = option(
        [], "One more kind of value, as a Python regular expression. May repeat.", metavar="NAME=REGEX"
    )
    samples: int = option(1000, "Values to draw from the corpus. 0 tests only those of --values.", ge=0, le=1_000_000)
    prefix_tokens: int = option(50, "The tokens before a value that the model is given.", ge=1, le=2000)
    max_sources: int = option(5, "How many documents to list for each value. All are counted.", ge=1, le=1000)
    reveal: bool = option(False, "Show the values and the text around them. The result is then not safe to share.")

    @field_validator("pattern")
    @classmethod
    def _valid_patterns(cls, items: list[str]) -> list[str]:
        for parts in map(_PATTERN.fullmatch, items):
            if parts is None:
                raise ValueError(r"each item must be NAME=REGEX, such as staff_id='EMP-\d{6}'")
            try:
                matches_nothing = re.compile(parts["regex"]).fullmatch("")
            except re.error as error:
                raise ValueError(f"the expression for {parts['kind']} is wrong at position {error.pos}") from None
            if matches_nothing:
                raise ValueError(f"the expression for {parts['kind']} matches empty text")
        return items

    @model_validator(mode="after")
    def _control_has_model(self) -> PrivacyOptions:
        if self.control and not self.model:
            raise ValueError("--control is compared with a --model. Give one, or leave it out.")
        return self

    @property
    def needs_every_field(self) -> bool:
        return True

    @property
    def patterns(self) -> list[tuple[str, str]]:
        """Each kind with its regular expression."""
        return [(parts["kind"], parts["regex"]) for parts in filter(None, map(_PATTERN.fullmatch, self.pattern))]


class PrivacyConfig(PrivacyOptions, CorpusOrIndex, JobConfig):
    """The whole `ravenry privacy` job."""

    generations: NamedInputPaths = option(
        [], "A text per row, or a result of `ravenry generate`. May repeat.", metavar="[NAME=]FILE"
    )
    prompts: NamedInputPaths = option([], "The prompt of each row, for all models or for one.", metavar="[NAME=]FILE")
    values: InputPath | None = option(
        None, "Known values, such as canaries or one person's data: one a line, or a column `value`.", metavar="FILE"
    )

    @model_validator(mode="after")
    def _prompts_have_generations(self) -> PrivacyConfig:
        if self.prompts and not self.generations:
            raise ValueError("--prompts belong to --generations. To have a model answer them, run `ravenry generate`.")
        return self
