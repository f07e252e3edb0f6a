"""Settings of the contamination audit."""

from __future__ import annotations

from typing import Any, Literal

from pydantic import model_validator

from ravenry.contract.config import OverlapOptions, RequiredCorpus, RewordingOptions
from ravenry.corpus.config import GroupingSettings
from ravenry.io.config import FileFormat, PassageEncoding, SplitNames
from ravenry.runtime.config import InputPath, JobConfig, NamedInputPaths, Repeated, option

Rule = Literal["graded", "gpt3", "palm", "tulu3", "llama2"]
_COLUMN = "[BENCHMARK=]NAME"


class ContaminationOptions(RewordingOptions, PassageEncoding, GroupingSettings, OverlapOptions):
    """How to check a benchmark. `find_contamination` takes these as keyword arguments."""

    rule: Rule = option(
        "graded", "When an item is flagged. Giving --ngram means gpt3. Published rules tokenize as bare does."
    )
    threshold: float = option(0.6, "For the graded rule: the score at which an item is flagged.", ge=0.3, le=1)
    ngram: int = option(
        13, "For gpt3: flag an item that has this many tokens in a row in the corpus.", ge=1, le=1 << 30
    )
    casefold: bool | None = option(True, "Ignore letter case. Default: yes.")
    column: Repeated = option([], "The question's column. Several are joined. Default: the layout's.", metavar=_COLUMN)
    passage_column: Repeated = option([], "The column of the passage that a question is about.", metavar=_COLUMN)
    choices_column: Repeated = option([], "The column of the choices. May repeat.", metavar=_COLUMN)
    answer_column: Repeated = option([], "The answer's column.", metavar=_COLUMN)
    item_id_column: Repeated = option([], "The column of your own item ids. Default: detected.", metavar=_COLUMN)
    examples: int = option(
        10, "Of items that only share a wording, how many the report shows. 0 shows no corpus text.", ge=0, le=1000
    )
    layouts: InputPath | None = option(None, "A YAML file of your own layouts, which are tried first.", metavar="FILE")
    benchmark_format: FileFormat | None = option(None, "The format of the benchmark, if its files' names do not say.")
    benchmark_split: SplitNames = option(
        [], "The splits of a benchmark's folder to check, or all. Default: test.", metavar="NAME,..."
    )
    scores: NamedInputPaths = option(
        [], "A model's scores per item: a log, a table, or a folder of them. May repeat.", metavar="[BENCHMARK=]PATH"
    )
    score_column: Repeated = option([], "A column of scores in a table. Default: all numbers.", metavar="NAME")

    @property
    def needs_folding(self) -> bool:
        return True

    @property
    def tokenizer_selected_by(self) -> str | None:
        return None if self.rule == "graded" or "tokenizer" in self.model_fields_set else f"--rule {self.rule}"

    @model_validator(mode="before")
    @classmethod
    def _ngram_means_gpt3(cls, values: Any) -> Any:
        return {"rule": "gpt3", **values} if isinstance(values, dict) and "ngram" in values else values

    @model_validator(mode="after")
    def _settings_belong_to_the_rule(self) -> ContaminationOptions:
        for name, rule in (("ngram", "gpt3"), ("threshold", "graded")):
            if self.rule != rule and getattr(self, name) != type(self).model_fields[name].default:
                raise ValueError(f"--{name} belongs to --rule {rule}, and the rule is {self.rule}. Leave one out.")
        if self.rule != "graded" and self.deciding_flags:
            raise ValueError(f"--rule {self.rule} seeks no rewordings, so leave out {self.deciding_flags[0]}.")
        if "tokenizer" not in self.model_fields_set and self.rule != "graded":
            self.__dict__["tokenizer"] = "bare"  # it stays a default, which an index may differ from
        return self


class ContaminationConfig(ContaminationOptions, RequiredCorpus, JobConfig):
    """The whole `ravenry contamination` job."""

    benchmark: NamedInputPaths = option(
        [], "A file, folder, glob or table of items. May repeat. Default: the items in --scores.", metavar="[NAME=]PATH"
    )
    clean_corpus: bool = option(False, "Also write the corpus without its leaks. Every field of text is then checked.")

    @model_validator(mode="after")
    def _has_items(self) -> ContaminationConfig:
        if not self.benchmark and not self.scores:
            raise ValueError("--benchmark is required.")
        if self.clean_corpus and self.roles:
            raise ValueError("--clean-corpus copies whole conversations, so it checks every turn. Leave out --roles.")
        return self

    @property
    def needs_all_text(self) -> bool:
        return self.clean_corpus
