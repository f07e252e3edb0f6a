"""Check the `method` setting, and open the search that it names."""

from ravenry.corpus.index.index_corpus import IndexCorpus
from ravenry.corpus.tokens import Corpus
from ravenry.novelty.config import NoveltyOptions
from ravenry.runtime.errors import InputError
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session
from ravenry.search.interface import Search
from ravenry.search.methods import open_scan, open_search
from ravenry.search.ngrams.join import JoinSearch


def checked_method(corpus: Corpus | None, options: NoveltyOptions, run: Run) -> NoveltyOptions:
    """The options with an index's `eos`, and for a join with its K. A join that cannot be done is refused."""
    if corpus and corpus.tokenizer.eos != options.eos:
        options = options.model_copy(update={"eos": corpus.tokenizer.eos})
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


def choose_search(session: Session, corpus: Corpus, options: NoveltyOptions, run: Run) -> Search:
    """Open the search that `method` names. The options must have passed `checked_method`."""
    if options.method == "join":
        assert isinstance(corpus, IndexCorpus) and options.max_n
        return JoinSearch(session, corpus, run, options.max_n)
    if options.method == "scan":
        return open_scan(session, corpus, run)
    return open_search(session, corpus, run)
