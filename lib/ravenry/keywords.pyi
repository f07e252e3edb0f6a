"""The keyword arguments of the public functions. `scripts/make_keywords.py` writes this file."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, Literal, TypeAlias, TypedDict

_Path: TypeAlias = str | PathLike[str]
_Paths: TypeAlias = _Path | Sequence[_Path] | Mapping[str, _Path]

class GroupKeywords(TypedDict, total=False):
    groups: str | Sequence[Any]

class StudyKeywords(GroupKeywords, total=False):
    comparisons: str | Sequence[Any]

class PassageEncodingKeywords(TypedDict, total=False):
    passage_encoding: str | None

class LayoutKeywords(GroupKeywords, PassageEncodingKeywords, total=False):
    seeds: str | int | Sequence[Any]
    structures: int

class BiasAnalyzeKeywords(StudyKeywords, LayoutKeywords, total=False):
    seed: int
    resamples: int

class LocalKeywords(TypedDict, total=False):
    revision: str | None
    precision: Literal["auto", "float32", "bfloat16", "float16"]
    device: str
    batch_size: int
    partitions: int | None

class ServerKeywords(LocalKeywords, total=False):
    base_url: str | None
    api_key_env: str | None
    concurrency: int
    requests_per_minute: float | None
    retries: int
    timeout: float
    reuse_answers: bool

class ChatKeywords(ServerKeywords, total=False):
    chat: bool | None
    thinking: str | None
    request_field: str | Sequence[Any]

class DecodingKeywords(ChatKeywords, total=False):
    max_new_tokens: int | None
    temperature: float | None
    top_k: int | None
    top_p: float | None

class ScoringKeywords(ServerKeywords, total=False):
    served_tokenizer: str | None

class AnswerKeywords(PassageEncodingKeywords, DecodingKeywords, ScoringKeywords, total=False):
    name: str | None
    method: Literal["generate", "likelihood"]
    rank_by: Literal["total", "mean"]
    context: str | Sequence[Any]
    types: str | Sequence[Any]
    relation: _Paths
    sample: int | None
    prompt_style: Literal["chat", "flan-t5", "alpaca", "vicuna", "plain"] | None
    prompts: _Paths
    seed: int
    allow_failures: bool

class PromptKeywords(PassageEncodingKeywords, total=False):
    prompt_column: str | None
    passage_id_column: str | None
    passage_format: Literal["text", "jsonl", "csv", "tsv", "parquet", "arrow", "xlsx", "wet", "warc", "html"] | None

class GenerationKeywords(PromptKeywords, total=False):
    generation_column: str | Sequence[Any] | None

class CorpusEncodingKeywords(TypedDict, total=False):
    corpus_encoding: str | None

class ReadKeywords(CorpusEncodingKeywords, total=False):
    corpus_format: (
        Literal["text", "jsonl", "csv", "tsv", "parquet", "arrow", "xlsx", "wet", "warc", "html", "tokens"] | None
    )
    text_column: str | Sequence[Any] | None
    keep: str | Sequence[Any]
    roles: str | Sequence[Any]
    split: str | Sequence[Any]
    token_width: int | None
    id_column: str | None
    line_documents: bool
    skip_bad_records: bool
    split_bytes: int | None

class TokenizerKeywords(TypedDict, total=False):
    tokenizer: str
    casefold: bool | None
    eos: str | None

class CorpusKeywords(ReadKeywords, TokenizerKeywords, total=False):
    as_of: int | None

class NoveltyKeywords(GenerationKeywords, CorpusKeywords, total=False):
    max_n: int | None
    context: Literal["context", "prompt", "previous_generation"]
    method: Literal["auto", "scan", "join"]
    min_span: int
    max_sources: int
    random_counts: bool
    perplexity: str | None
    seed: int
    resamples: int
    batch_tokens: int

class IntervalKeywords(TypedDict, total=False):
    seed: int
    resamples: int

class ContinuationKeywords(ScoringKeywords, ReadKeywords, total=False):
    control: str | None
    prefix_tokens: int
    chat: bool
    as_of: int | None

class GroupingKeywords(ReadKeywords, total=False):
    by: str | None

class PrivacyKeywords(IntervalKeywords, ContinuationKeywords, GroupingKeywords, GenerationKeywords, total=False):
    pattern: _Paths
    samples: int
    max_sources: int
    reveal: bool

class SyntaxKeywords(CorpusEncodingKeywords, PassageEncodingKeywords, total=False):
    labels: Literal["stanford", "spacy", "ud"] | None
    assume_same_parser: bool
    examples: int
    drawn: int
    seed: int
    resamples: int
    skip_bad_records: bool
    split_bytes: int | None

class SessionKeywords(TypedDict, total=False):
    spark_conf: _Paths

class JobKeywords(SessionKeywords, total=False):
    format: Literal["parquet", "delta"]

class IndexKeywords(ReadKeywords, TokenizerKeywords, JobKeywords, total=False):
    ngrams: int | None
    append: bool
    replace: bool
    lookup: bool | None
    shard_tokens: int

class BiasGenerateKeywords(DecodingKeywords, total=False):
    seeds: str | int | Sequence[Any]
    max_tokens: int
    system: str | None
    allow_failures: bool

class CountKeywords(GroupingKeywords, CorpusKeywords, total=False):
    samples: int
    window: int

class VocabKeywords(PassageEncodingKeywords, ReadKeywords, total=False):
    spacy_model: str
    lower_case: bool | None
    stop_words: _Path | None
    non_dictionary: _Path | None

class PromptsKeywords(CorpusEncodingKeywords, total=False):
    count: int
    prompt_length: int
    continuation_length: int
    eos: str | None
    after: str | None
    tokenizer: str
    detokenize: bool
    seed: int
    source_format: Literal["text", "jsonl", "csv", "tsv", "parquet", "arrow", "xlsx", "wet", "warc", "html"] | None
    text_column: str | Sequence[Any] | None
    split: str | Sequence[Any]
    line_documents: bool

class PlaceholderKeywords(TypedDict, total=False):
    keep_placeholders: bool

class GraphKeywords(PlaceholderKeywords, CorpusEncodingKeywords, total=False):
    layout: Literal["trex", "google_re", "wiki_bio", "umls", "ctd", "table"] | None
    relations: _Path | None
    subject_column: str | None
    relation_column: str | None
    object_column: str | None
    skip_bad_records: bool

class RewordingKeywords(DecodingKeywords, total=False):
    reworded: bool
    embedder: str | None
    embed_all: bool
    judge: str | None
    verdicts: _Path | None
    allow_failures: bool

class OverlapKeywords(IntervalKeywords, CorpusKeywords, total=False):
    min_span: int
    max_sources: int
    examples: int
    batch_tokens: int

class ContaminationKeywords(RewordingKeywords, PassageEncodingKeywords, GroupingKeywords, OverlapKeywords, total=False):
    rule: Literal["graded", "gpt3", "palm", "tulu3", "llama2"]
    threshold: float
    ngram: int
    column: _Paths
    passage_column: _Paths
    choices_column: _Paths
    answer_column: _Paths
    item_id_column: _Paths
    layouts: _Path | None
    benchmark_format: Literal["text", "jsonl", "csv", "tsv", "parquet", "arrow", "xlsx", "wet", "warc", "html"] | None
    benchmark_split: str | Sequence[Any]
    scores: _Paths
    score_column: _Paths

class _PassageKeywords(PromptKeywords, total=False):
    eos: str | None

class GenerateKeywords(ChatKeywords, _PassageKeywords, total=False):
    max_new_tokens: int
    min_new_tokens: int
    top_k: str | int | Sequence[Any]
    top_p: str | float | Sequence[Any]
    temperature: str | float | Sequence[Any]
    beams: str | int | Sequence[Any]
    decoding: _Paths
    seed: int
    system: str | None
    trim: int | None
    allow_failures: bool

class GradeKeywords(DecodingKeywords, total=False):
    typos: int
    judge: str | None
    judge_scope: Literal["all", "unsettled"]
    allow_failures: bool

class BiasLabelKeywords(LayoutKeywords, LocalKeywords, total=False):
    classifier: _Path
    labels: str | Sequence[Any]
    measure: Literal["regard", "sentiment"] | None
    keep_pronouns: bool

class BiasPromptsKeywords(StudyKeywords, PassageEncodingKeywords, DecodingKeywords, total=False):
    templates: _Path | None
    aesop: _Paths
    paraphraser: str | None
    instruction: str | None
    max_templates: int | None
    max_structures: int | None
    seed: int

class SuiteKeywords(PassageEncodingKeywords, total=False):
    paradigms: _Paths
    only: _Paths

class MakeKeywords(SuiteKeywords, total=False):
    words: _Path | None
    vocab: _Path | None
    pairs: int
    seed: int

class QuestionKeywords(PlaceholderKeywords, DecodingKeywords, total=False):
    generator: Literal["template", "masking", "qa"]
    model: str | None
    seed: int
    allow_failures: bool

class BooksScoreKeywords(TypedDict, total=False):
    threshold: int
    examples: int
    seed: int
    resamples: int

class ShelfKeywords(CorpusEncodingKeywords, PassageEncodingKeywords, total=False):
    metadata: _Path | None
    book_set: Literal["publicdomain", "copyright"] | None

class MatchKeywords(BooksScoreKeywords, ShelfKeywords, GenerationKeywords, total=False):
    templates: _Path | None
    mode: Literal["match", "output"]
    min_length: int | None
    all_books: bool
    unfiled: bool
    max_matches: int
    skip_bad_records: bool

class MemorizationKeywords(IntervalKeywords, ContinuationKeywords, total=False):
    samples: int
    suffix_tokens: int
    by: str | None
    candidates: int
    held_out_split: str | Sequence[Any]

class SplitKeywords(TypedDict, total=False):
    splitter: Literal["punkt", "punkt-english", "spark-nlp", "lines"]
    detokenize: bool
    newline: str | None
    unk: str | None
    space_before_generation: bool | None
    keep_first_sentence: bool
    keep_last_sentence: bool
    max_words: int
    max_chars: int
    max_non_letters: int
    max_subwords: int | None

class ParserKeywords(TypedDict, total=False):
    spacy_model: _Path
    constituency: _Path | None
    dependency: _Path | None
    labels: Literal["stanford", "spacy", "ud"] | None
    device: Literal["auto", "cpu", "cuda"]

class ParseKeywords(GenerationKeywords, ReadKeywords, SplitKeywords, ParserKeywords, JobKeywords, total=False):
    generations: _Paths
    prompts: _Paths
    sample: int | None
    raven_files: bool

class FactsScoreKeywords(TypedDict, total=False):
    seed: int
    resamples: int

class FactsAnalyzeKeywords(LocalKeywords, FactsScoreKeywords, total=False):
    similarity: bool
    model: str
    layer: int | None

class ColumnKeywords(PassageEncodingKeywords, total=False):
    good_column: str
    bad_column: str
    sentence_column: str
    score_column: str

class GrammarScoreKeywords(ColumnKeywords, ScoringKeywords, total=False):
    method: str | None
    prefix_space: bool | None
    lower_case: bool | None
    scores: _Paths
    scores_are: Literal["cross-entropy", "log-probability"]
    vocab: _Path | None
    sample: int | None
    ties: Literal["loss", "half"]
    skip_overlong: bool
    examples: int
    seed: int
    resamples: int

class PerplexityKeywords(ScoringKeywords, _PassageKeywords, GenerationKeywords, total=False):
    window: int
    stride: int | None
    space_before_generation: bool | None
    seed: int
    resamples: int

class TraceKeywords(
    RewordingKeywords, IntervalKeywords, GenerationKeywords, GroupingKeywords, CorpusKeywords, total=False
):
    min_words: int
    min_identity: float
    max_sources: int
    batch_tokens: int
