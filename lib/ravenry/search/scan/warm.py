"""Importing this module loads the scan's kernels, compiling them first if they are not in the cache.

The driver does so while Spark starts, so that workers find them compiled, and the local Spark's daemon does so once
for all its workers.
"""

import numpy as np
import pandas  # noqa: F401  pyarrow imports it on first use, in every worker

from ravenry.corpus.census import style_flags
from ravenry.corpus.digest import POWERS, polynomials
from ravenry.corpus.tokenizers import STANDARD_TOKENIZER
from ravenry.corpus.vocabulary import Vocabulary, strings_of
from ravenry.search.scan.automaton import Automaton
from ravenry.search.scan.matching import keep_longest, match

_spans = STANDARD_TOKENIZER.tokenize(b"", np.zeros(0, np.int64))[0]
_one = np.zeros(1, np.int32)
_ids = Vocabulary(np.zeros(2, np.uint64), _spans, 0, 0).lookup(_spans)
keep_longest(_one, *match(Automaton(_one, _one, _one, _one), _ids, np.zeros(0, np.int64), 0, 0))
polynomials(np.frombuffer(b"", np.uint8), np.zeros(0, np.int64), POWERS)
style_flags(*_spans)
strings_of(_spans, None)
