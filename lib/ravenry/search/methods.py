"""Choosing the method that answers."""

from ravenry.corpus.tokens import Corpus
from ravenry.runtime.record import Run
from ravenry.runtime.session import Session
from ravenry.search.align import passes as align
from ravenry.search.interface import LocatingSearch
from ravenry.search.scan.passes import WARM
from ravenry.search.scan.search import ScanSearch

SEARCH_KERNELS = (WARM,)
"""What a local Spark's workers should import, if the session is started early for a search."""
ALIGNMENT_KERNELS = (align.WARM,)
"""The same, if the search is for near copies."""


def open_search(session: Session, corpus: Corpus, run: Run) -> LocatingSearch:
    """The quickest search of this corpus that can answer any question."""
    return ScanSearch(session, corpus, run)
