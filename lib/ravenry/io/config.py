"""Settings that say how files are read."""

import codecs
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import AfterValidator, BeforeValidator

from ravenry.runtime.config import Settings, distinct_names, option

FileFormat = Literal["text", "jsonl", "csv", "tsv", "parquet", "arrow", "xlsx", "wet", "warc", "html"]

SYSTEM, USER, ASSISTANT, TOOL = ROLES = ("system", "user", "assistant", "tool")
_OTHER_NAMES = {
    "developer": SYSTEM,
    **dict.fromkeys(("human", "prompter"), USER),
    **dict.fromkeys(("gpt", "chatgpt", "model", "bot", "ai", "chatbot", "bard", "bing", "claude"), ASSISTANT),
    **dict.fromkeys(("function", "function_call", "function_response", "observation", "ipython", "environment"), TOOL),
}


def role_of(name: str) -> str:
    """One of `ROLES` for any of its usual names, such as ShareGPT's `human` and `gpt`. Another name stays."""
    name = name.strip().lower()
    return _OTHER_NAMES.get(name, name)


def _known_roles(given: Any) -> list[str]:
    roles = [role_of(name) for name in distinct_names(given)]
    if not set(roles) <= set(ROLES):
        raise ValueError(f"must be among {', '.join(ROLES)}")
    return list(dict.fromkeys(roles))


def _one_name_as_text(given: Any) -> Any:
    """A setting with one name stays a string, as programs and stored results have it."""
    names = list(dict.fromkeys(map(str, given))) if isinstance(given, list | tuple) else [given]
    return names if len(names) > 1 else next(iter(names), None)


Roles = Annotated[list[str], BeforeValidator(_known_roles)]
SplitNames = Annotated[list[str], BeforeValidator(distinct_names)]
ColumnNames = Annotated[list[str] | str | None, BeforeValidator(_one_name_as_text)]
"""One column's name, or several."""


class Encoding(NamedTuple):
    """The encoding of files that have no byte-order mark, and the flag with which the user names it."""

    name: str = "utf-8"
    flag: str | None = None

    @property
    def remedy(self) -> str:
        if self.flag is None:
            return "Save the file as UTF-8."
        return f"Name the file's encoding with {self.flag}, such as cp1252 or utf-16-le, or save it as UTF-8."


UTF8 = Encoding()


def _text_encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise ValueError("must be a text encoding that Python knows, such as cp1252, latin-1 or shift_jis") from None
    known = codecs.lookup(name).name
    return "utf-8" if known == "utf-8-sig" else known


EncodingName = Annotated[str, AfterValidator(_text_encoding)]


class CorpusEncoding(Settings):
    """For the large side of a job: training text, books, a graph."""

    corpus_encoding: EncodingName | None = option(
        None, "The encoding of the corpus's files, such as cp1252. Default: UTF-8.", metavar="NAME"
    )

    @property
    def encoding_of_corpus(self) -> Encoding:
        return Encoding(self.corpus_encoding or "utf-8", "--corpus-encoding")


class PassageEncoding(Settings):
    """For the small side of a job: prompts, generations, answers, pairs, a benchmark."""

    passage_encoding: EncodingName | None = option(
        None, "The encoding of the files under audit, such as cp1252. Default: UTF-8.", metavar="NAME"
    )

    @property
    def encoding_of_passages(self) -> Encoding:
        return Encoding(self.passage_encoding or "utf-8", "--passage-encoding")


class PromptSettings(PassageEncoding):
    """How any job reads prompts."""

    prompt_column: str | None = option(None, "The prompts' text column. Default: detected.", metavar="NAME")
    passage_id_column: str | None = option(None, "The column of your own row ids. Default: detected.", metavar="NAME")
    passage_format: FileFormat | None = option(
        None, "The format of prompts and generations, if their names do not say."
    )


class GenerationSettings(PromptSettings):
    """How any job reads generations and their prompts."""

    generation_column: ColumnNames = option(
        None, "The generations' text column. Repeat it if each model has its own. Default: detected.", metavar="NAME"
    )
