"""infini-gram on a workload. It is given token ids, folded to its 16 bits, by none of ravenry's code."""

import sys
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import peer_tokengrams
from benchmarks.make_corpus import VOCABULARY, spell
from benchmarks.measure import Measured, measure

_SEPARATOR = 0xFFFF
RANKS = {spell(rank): rank for rank in range(VOCABULARY)}


def ids_of(text: str) -> list[int]:
    return [RANKS[word] % _SEPARATOR for word in text.split()]


def build(workload: Path) -> Measured:
    """Only its indexer is measured. The whole text is one document."""
    peer_tokengrams.prepare(workload)
    (folder := workload / "infini-gram").mkdir(exist_ok=True)
    ids = np.fromfile(workload / "train.ids", np.uint32)
    np.append(_SEPARATOR, ids[ids < VOCABULARY] % _SEPARATOR).astype(np.uint16).tofile(folder / "tokenized.0")
    np.zeros(1, np.uint64).tofile(folder / "offset.0")
    (folder / "table.0").unlink(missing_ok=True)
    flags = "--token_dtype", "u16", "--ulimit", 1024, "--mem", 16
    return measure(sys.executable, "-m", "infini_gram.indexing", "--data_dir", folder, "--save_dir", folder, *flags)


def open_engine(workload: Path) -> Any:
    from infini_gram.engine import InfiniGramEngine

    return InfiniGramEngine(str(workload / "infini-gram"), eos_token_id=0)
