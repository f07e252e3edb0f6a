"""Near copies in an index whose own tokens would miss them, by a pass over its text that needs no Spark."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from ravenry.corpus.index.index_corpus import IndexCorpus
from ravenry.corpus.lookup.texts import read_text
from ravenry.corpus.sequences import Sequences
from ravenry.corpus.tokens import tokenized
from ravenry.search.align.listing import NearCopyFinder
from ravenry.search.align.passes import align_here
from ravenry.search.questions import Limits, NearCopies, NearCopyRule
from ravenry.search.scan.search import ScanSearch
from ravenry.search.similar.passages import Passages


class StoredTextSearch(ScanSearch):
    corpus: IndexCorpus

    def near_copies(
        self,
        texts: Sequences,
        counted: NDArray[np.bool_],
        rule: NearCopyRule,
        limits: Limits,
        passages: Passages | None = None,
    ) -> list[NearCopies]:
        assert self.corpus.scanned_text is not None
        reworded = passages.batch(0, len(texts.ids)) if passages else None
        finder = NearCopyFinder(texts, counted, self.corpus.tokenizer, rule, limits.sources, reworded)
        blocks = tokenized(read_text(self.corpus.scanned_text), self.corpus.tokenizer)
        return finder.near_copies(align_here(finder.plan, blocks))
