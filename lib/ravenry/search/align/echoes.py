"""The words of a text that repeat its own prompt, which a model needs no training to write.

They are 8 or more words, repeated exactly or nearly. A copy that is too short without them is listed as `from_prompt`,
and left out of the totals. In a chat, the model's own earlier turns excuse nothing.
"""

from itertools import pairwise

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ravenry.corpus.sequences import Sequences
from ravenry.corpus.tokens import Ints
from ravenry.corpus.weights import WHOLE_WORD, script_sixths
from ravenry.search.align.aligner import Aligner
from ravenry.search.align.differences import common_runs
from ravenry.search.questions import NearCopyRule

SHORTEST_ECHO = 8
"""Fewer words in common are chance. A stretch of this many new words ends an echo."""


def find_echoes(pairs: Sequences, rule: NearCopyRule) -> list[NDArray[np.bool_]]:
    """Each prompt is followed by its text. Gives, for each text, which tokens lie in a near copy of the prompt."""
    numbers = np.repeat(np.arange(len(pairs)), pairs.sizes)
    # Each pair gets words of its own, so that one aligner serves all pairs and never mixes two.
    keys = pa.array(numbers // 2 * len(pairs.words) + pairs.ids)
    ids: Ints = keys.dictionary_encode().indices.to_numpy().astype(np.int32)
    prompts = Sequences(ids[numbers % 2 == 0], np.cumsum(pairs.sizes[0::2]), pairs.words)
    texts = Sequences(ids[numbers % 2 == 1], np.cumsum(pairs.sizes[1::2]), pairs.words)
    least = min(SHORTEST_ECHO, rule.min_words)
    aligner = Aligner.of(prompts.ids, prompts.stops, NearCopyRule(least))
    sixths = script_sixths(pairs.words)
    found = aligner.align(texts.ids, texts.stops)
    echoes = np.split(np.zeros(len(texts.ids), np.bool_), texts.stops[:-1])
    columns = found.text, found.start, found.stop, found.source_start, found.source_stop
    for pair, prompt_start, prompt_stop, start, stop in zip(*(column.tolist() for column in columns), strict=True):
        echo = echoes[pair][start:stop]
        runs = common_runs(texts.ids_of(pair)[start:stop], prompts.ids_of(pair)[prompt_start:prompt_stop])
        weights = sixths[pairs.ids_of(2 * pair + 1)[start:stop]]
        if sum(weights[run.start : run.stop].sum() for run in runs) < WHOLE_WORD * least:
            continue
        for run in runs:
            echo[run.start : run.stop] = True
        for run, following in pairwise(runs):
            if weights[run.stop : following.start].sum() < WHOLE_WORD * SHORTEST_ECHO:
                echo[run.stop : following.start] = True
    return echoes
