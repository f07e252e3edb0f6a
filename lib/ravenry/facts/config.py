"""Settings of the facts audit."""

from typing import Annotated, Literal, get_args

from pydantic import BeforeValidator, model_validator

from ravenry.io.config import CorpusEncoding, PassageEncoding
from ravenry.models.config import DecodingOptions, LocalOptions, ModelName, ScoringOptions
from ravenry.runtime.config import (
    InputPath,
    InputPaths,
    JobConfig,
    Location,
    NamedInputPaths,
    Repeated,
    Settings,
    distinct_names,
    option,
)

Layout = Literal["trex", "google_re", "wiki_bio", "umls", "ctd", "table"]
Generator = Literal["template", "masking", "qa"]
QuestionType = Literal["single_answer", "multiple_answer", "binary_answer", "multi_choices"]
Context = Literal["none", "relevance", "irrelevance", "antifactual"]
Style = Literal["chat", "flan-t5", "alpaca", "vicuna", "plain"]

TYPES: tuple[str, ...] = get_args(QuestionType)
SHORT_TYPES = ("single_answer", "multiple_answer")
CONTEXTS: tuple[str, ...] = get_args(Context)
_ROOM = "Default: 4,096 from an API, 512 from a local model, and from a base model"


class PlaceholderOptions(Settings):
    """What counts as the name of a subject or an object."""

    keep_placeholders: bool = option(False, "Keep triples that have a Wikidata id or an unknown value for a label.")


class GraphOptions(PlaceholderOptions, CorpusEncoding):
    """How to read a knowledge graph. It is this audit's corpus, so --corpus-encoding covers it and its relations."""

    layout: Layout | None = option(
        None, "How the graph is stored. table is any table of subject, relation and object. Not needed for a result."
    )
    relations: InputPath | None = option(
        None,
        "A table of relation, template, label and type. Default: the layout's own.",
        also=("rel-file",),
        metavar="FILE",
    )
    subject_column: str | None = option(None, "A table's subject column. Default: subject.", metavar="NAME")
    relation_column: str | None = option(None, "A table's relation column. Default: relation.", metavar="NAME")
    object_column: str | None = option(None, "A table's object column. Default: object.", metavar="NAME")
    skip_bad_records: bool = option(False, "Skip and count bad rows instead of stopping.")


class FactsJob(JobConfig):
    """What every step that the original tool also has takes."""

    out: Location = option(
        ..., "The folder to write. An earlier result in it is replaced.", also=("output-dir",), metavar="DIR"
    )
    original_files: bool = option(False, "Also write the original tool's files, under original/.")


class FactsExtractConfig(GraphOptions, FactsJob):
    """The whole `ravenry facts extract` job."""

    kg: InputPath = option(
        ..., "The graph: a folder, a file, a table, or a result of `facts extract`.", also=("data-dir",), metavar="PATH"
    )


class QuestionOptions(PlaceholderOptions, DecodingOptions):
    """How triples become questions. `make_questions` takes these as keyword arguments."""

    generator: Generator = option("template", "What words the questions. masking and qa need --model.")
    model: ModelName | None = option(
        None, "The model that words them: hf:NAME_OR_FOLDER or openai:NAME.", metavar="MODEL"
    )
    max_new_tokens: int = option(64, "The longest sentence or question that the model may write.", ge=1)
    seed: int = option(0, "Seeds the false objects, the order of choices and the contexts.")
    allow_failures: bool = option(False, "Succeed even if some requests failed.")

    @model_validator(mode="after")
    def _model_fits_generator(self) -> "QuestionOptions":
        if self.generator != "template" and self.model is None:
            raise ValueError(f"--generator {self.generator} needs a --model to word the questions.")
        if self.generator == "template" and self.model is not None:
            raise ValueError("The template generator uses no --model. Add --generator masking or --generator qa.")
        return self


class FactsQuestionsConfig(QuestionOptions, FactsExtractConfig):
    """The whole `ravenry facts questions` job."""


class AnswerOptions(PassageEncoding, DecodingOptions, ScoringOptions):
    """How to ask. `answer_questions` takes these as keyword arguments."""

    model: ModelName = option(..., "hf:NAME_OR_FOLDER or openai:NAME.", metavar="MODEL")
    name: str | None = option(None, "What to call the model in results. Default: --model.", min_length=1)
    method: Literal["generate", "likelihood"] = option(
        "generate", "likelihood ranks the choices by their probability, and leaves out short answers."
    )
    rank_by: Literal["total", "mean"] = option("total", "Rank by a choice's total log-probability, or that per token.")
    context: Annotated[list[Context], BeforeValidator(distinct_names)] = option(
        ["none"],
        "What precedes the question: none, relevance, irrelevance or antifactual. May repeat.",
        also=("prompt-context",),
        metavar="NAME",
        min_length=1,
    )
    types: Annotated[list[QuestionType], BeforeValidator(distinct_names)] = option(
        [], f"Ask only these types: {', '.join(TYPES)}. May repeat.", metavar="TYPE"
    )
    relation: Repeated = option([], "Ask only about this relation. May repeat.", metavar="NAME")
    sample: int | None = option(None, "Ask only this many questions, drawn with --seed.", ge=1)
    prompt_style: Style | None = option(
        None, "Default: chat for a chat model, flan-t5 for an encoder and decoder, or else plain."
    )
    prompts: NamedInputPaths = option(
        [],
        "Your own prompt: a file for all families or for one, or a folder of FAMILY.txt. May repeat.",
        also=("prompt-template",),
        metavar="[FAMILY=]PATH",
    )
    max_new_tokens: int | None = option(None, f"The longest answer, its reasoning included. {_ROOM} 32.", ge=1)
    seed: int = option(0, "Seeds --sample, and the answers if they are sampled.")
    allow_failures: bool = option(False, "Succeed even if some requests failed.")

    @property
    def label(self) -> str:
        return self.name or self.model + " (likelihood)" * (self.method == "likelihood")


class FactsAnswerConfig(AnswerOptions, FactsJob):
    """The whole `ravenry facts answer` job."""

    questions: InputPaths = option(
        ..., "A result of `facts questions`. May repeat, once for each generator.", metavar="DIR", min_length=1
    )


class FactsScoreOptions(Settings):
    """How verdicts become scores."""

    seed: int = option(0, "Seeds the intervals and the report's examples.")
    resamples: int = option(1000, "Bootstrap resamples behind each interval.", ge=1, le=100_000)


class GradeOptions(DecodingOptions):
    """How to grade. `grade_answers` takes these as keyword arguments."""

    typos: int = option(0, "Forgive up to this many wrong letters in a name, at most one in five.", ge=0, le=5)
    judge: ModelName | None = option(
        None, "A model that decides what the rules cannot: hf:NAME_OR_FOLDER or openai:NAME.", metavar="MODEL"
    )
    judge_scope: Literal["all", "unsettled"] = option(
        "all", "all also asks the judge's opinion of every short answer. unsettled asks only what it decides."
    )
    max_new_tokens: int | None = option(None, f"The judge's longest reply, its reasoning included. {_ROOM} 16.", ge=1)
    allow_failures: bool = option(False, "Succeed even if some requests to the judge failed.")


class FactsGradeConfig(GradeOptions, FactsScoreOptions, PassageEncoding, GraphOptions, FactsJob):
    """The whole `ravenry facts grade` job."""

    answers: NamedInputPaths = option(
        ...,
        "A result of `facts answer`, a table of answers, or the original tool's output files. May repeat.",
        also=("data-dir",),
        metavar="[MODEL=]PATH",
        min_length=1,
    )
    kg: InputPath | None = option(
        None, "A graph that supplies aliases for the original tool's files.", also=("relation-dir",), metavar="PATH"
    )
    question_column: str | None = option(None, "The column of the questions. Default: question.", metavar="NAME")
    answer_column: str | None = option(None, "The column of the true answers. Default: detected.", metavar="NAME")
    prediction_column: str | None = option(None, "The column of the replies. Default: detected.", metavar="NAME")
    examples: int = option(200, "The most wrong answers that the report lists per model, context and relation.", ge=0)


class FactsAnalyzeOptions(LocalOptions, FactsScoreOptions):
    """How to analyze. `question_similarity` takes these as keyword arguments."""

    similarity: bool = option(True, "Compute BERTScore, if there are both template and masking questions.")
    model: ModelName = option("hf:FacebookAI/roberta-large", "The masked model behind BERTScore.", metavar="MODEL")
    layer: int | None = option(
        None, "The layer to compare. Default: the one that BERTScore's authors chose, or else the last.", ge=0
    )


class FactsAnalyzeConfig(FactsAnalyzeOptions, JobConfig):
    """The whole `ravenry facts analyze` job."""

    questions: InputPaths = option(
        ..., "A result of `facts questions`. May repeat, once for each generator.", metavar="DIR", min_length=1
    )
