"""The passes over the corpus: one draws values, and one counts and places them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeVar

from ravenry.contract.runner import Job
from ravenry.corpus.digest import over_feeds_with_digest
from ravenry.corpus.tokens import Read, content_of
from ravenry.indexing.documents import Documents
from ravenry.privacy.config import PrivacyOptions
from ravenry.privacy.method.counting import Search, Tally, count_values, merge_tallies
from ravenry.privacy.method.drawing import LEAST_CANDIDATES, Survey
from ravenry.privacy.method.finder import Finder
from ravenry.privacy.method.stretches import stretches_of
from ravenry.runtime.errors import InputError
from ravenry.runtime.shipping import Shipped, ship

T = TypeVar("T")
_SCANS_PER_PASS = 2


def start_for_passes(job: Job, corpus: Documents, passes: int) -> None:
    """Let Spark come up in the background, if the passes need it."""
    session, scans = job.session, _SCANS_PER_PASS * passes
    if session.uses_spark or session.needs_spark(scans * sum(feed.weight for feed in corpus.feeds_alone(session))):
        session.start([__name__])


def survey_corpus(job: Job, corpus: Documents, finder: Finder, options: PrivacyOptions) -> Survey:
    work = partial(_survey, finder, max(LEAST_CANDIDATES, options.samples), options.seed)
    return _over_corpus(job, corpus, "Drawing values", work, Survey.merged)[0]


def count_in_corpus(job: Job, corpus: Documents, search: Search) -> Tally:
    tally, skipped = _search(job, corpus, search, "Counting values")
    job.run.skip(skipped, "Part of the corpus was skipped", "No value is drawn or counted there.")
    if not tally.bytes:
        raise InputError(f"The corpus {corpus.name} is empty: it holds no text.")
    return tally


def find_in_conversations(job: Job, corpus: Documents, search: Search) -> Tally:
    """The same in a corpus that a chat template writes out. That may drop text, so it gives only the contexts."""
    return _search(job, corpus, search, "Reading conversations as the model does")[0]


def _search(job: Job, corpus: Documents, search: Search, label: str) -> tuple[Tally, Counter[str]]:
    with ship(job.session, search) as shipped:
        return _over_corpus(job, corpus, label, partial(_count, shipped), partial(merge_tallies, search.max_sources))


def _over_corpus(
    job: Job, corpus: Documents, label: str, work: Callable[[Iterator[Read]], T], merge: Callable[[list[T]], T]
) -> tuple[T, Counter[str]]:
    with job.run.step(label, job.run.spark_if_used(job.session)):
        feeds = corpus.feeds_alone(job.session)
        return over_feeds_with_digest(job.session, feeds, work, merge, content_of, corpus.digest)


def _survey(finder: Finder, size: int, seed: int, reads: Iterator[Read]) -> Survey:
    survey = Survey(size, seed)
    for stretch in stretches_of(reads):
        survey.add(stretch.own(finder.find(stretch.data)))
    return Survey.merged([survey])


def _count(search: Shipped[Search], reads: Iterator[Read]) -> Tally:
    return count_values(search.get(), stretches_of(reads))
