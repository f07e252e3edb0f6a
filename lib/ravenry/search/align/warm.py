"""Importing this module loads the aligner's kernels, as `ravenry.search.scan.warm` does those of the scan."""

from dataclasses import replace

import numpy as np
import pandas  # noqa: F401  pyarrow imports it on first use, in every worker

from ravenry.corpus.census import style_flags
from ravenry.corpus.digest import POWERS, polynomials
from ravenry.corpus.sequences import Sequences
from ravenry.corpus.tokenizers import STANDARD_TOKENIZER
from ravenry.corpus.vocabulary import Vocabulary, spans_of
from ravenry.corpus.written import Written
from ravenry.search.align.aligner import Aligner
from ravenry.search.align.exact import exact_aligner
from ravenry.search.align.listing import rank_within
from ravenry.search.align.monotony import word_bits
from ravenry.search.questions import NearCopyRule
from ravenry.search.similar.bags import Bags, Pairs
from ravenry.search.similar.comparing import common_neighbours, compare
from ravenry.search.similar.shapes import Shapes, Symbols, same_shapes, shape_of
from ravenry.search.similar.windows import WindowAligner

_texts = Sequences.of_texts(["one"], STANDARD_TOKENIZER)
_ids = Vocabulary.of(_texts.words, None).lookup(spans_of(_texts.words))
_bits = word_bits(_texts.words)
replace(Aligner.of(_texts.ids, _texts.stops, NearCopyRule(), _bits), follows_loops=True).align(_ids, _texts.stops)
_exact = exact_aligner(_texts.ids, _texts.starts, _texts.stops, _texts.starts, _texts.sizes)
list(_exact.align_in_turns(_ids, _texts.stops))
_zero, _true = np.zeros(1, np.int64), np.ones(1, np.bool_)
_bags = Bags.of(np.array([0, -1], np.int32), _ids, _texts.stops, _true, _zero, np.zeros(1))
list(WindowAligner(_bags, Pairs.of(_bags, _zero, _true, _bits), _zero, _zero, 0).align_in_turns(_ids, _texts.stops))
compare(_bags, _true, 0, _ids, _ids)
common_neighbours(_ids, _ids)
same_shapes(Shapes.of({0: shape_of("one")}, 1), Symbols.of("one"), _zero[:0], _zero, _zero, 1.0)
rank_within(np.zeros(1, np.int64), _texts.stops, 1)
polynomials(np.frombuffer(b"", np.uint8), np.zeros(0, np.int64), POWERS)
style_flags(*spans_of(_texts.words))
Written.of_text("one", STANDARD_TOKENIZER)
