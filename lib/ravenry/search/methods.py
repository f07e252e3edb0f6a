"""Choosing the method that answers."""

from collections.abc import Sequence

from ravenry.corpus.index.index_corpus import IndexCorpus
from ravenry.corpus.tokens import Corpus
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session
from ravenry.search.align import passes as align
from ravenry.search.interface import LocatingSearch
from ravenry.search.lookup.search import LookupSearch
from ravenry.search.scan.passes import WARM
from ravenry.search.scan.search import ScanSearch, start_for_scan

SEARCH_KERNELS = (WARM,)
"""What a local Spark's workers should import, if the session is started early for a search."""
ALIGNMENT_KERNELS = (align.WARM,)
"""The same, if the search is for near copies."""


def open_search(session: Session, corpus: Corpus, run: Run) -> LocatingSearch:
    """The quickest search of this corpus that can answer any question."""
    if isinstance(corpus, IndexCorpus) and corpus.lookup:
        return LookupSearch(session, corpus, run)
    return ScanSearch(session, corpus, run)


def start_for_search(session: Session, corpus: Corpus, kernels: Sequence[str] = SEARCH_KERNELS) -> None:
    """Let the JVM come up while the driver prepares its questions, unless they may need no Spark."""
    if not (isinstance(corpus, IndexCorpus) and corpus.lookup):
        start_for_scan(session, corpus, kernels)


def open_scan(session: Session, corpus: Corpus, run: Run) -> LocatingSearch:
    return ScanSearch(session, corpus, run)
