"""Choosing between a scan of the corpus and a join with an index's n-grams."""

from ravenry.corpus.index.index_corpus import IndexCorpus
from ravenry.corpus.index.join import join_is_quicker
from ravenry.corpus.tokens import Corpus
from ravenry.novelty.config import NoveltyOptions
from ravenry.novelty.passages import Passages
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run


def checked_method(corpus: Corpus | None, options: NoveltyOptions, run: Run) -> NoveltyOptions:
    """Refuse a forced join that cannot be done. One with no `max_n` gets the index's K."""
    if options.method != "join":
        return options
    if not isinstance(corpus, IndexCorpus):
        raise InputError("--method join needs an --index that was built with --ngrams.")
    corpus.check_ngrams()
    stored = corpus.manifest.settings["ngrams"]
    if options.random_counts:
        raise InputError("--random-counts needs the corpus's tokens. Use --method scan.")
    if options.max_n is None:
        run.warn(f"The index holds n-grams of up to {stored} tokens, so the join caps scores at {stored + 1}.")
        return options.model_copy(update={"max_n": stored})
    if options.max_n > stored:
        raise InputError(
            f"The index holds n-grams of up to {stored} tokens, so a join cannot reach --max-n {options.max_n}. "
            "Lower it, or use --method scan."
        )
    return options


def index_to_join(corpus: Corpus, passages: Passages, options: NoveltyOptions) -> IndexCorpus | None:
    """The index, if it is to be joined. A join is never chosen when the settings ask for what only a scan gives."""
    if not isinstance(corpus, IndexCorpus) or options.method == "scan":
        return None
    needs_scan = options.random_counts or options.model_fields_set & {"min_span", "max_sources"}
    if options.method == "join" or (not needs_scan and join_is_quicker(corpus, passages.sequences, options.max_n)):
        return corpus
    return None
