"""Training scores with tokengrams: build its suffix array over token ids, then query it.

python -m benchmarks.peer_tokengrams WORKLOAD    prints the seconds that the index and the queries took
"""

import os
import sys
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.make_corpus import VOCABULARY, spell

EOS = "<eos>"


def prepare(workload: Path) -> None:
    """Write the token ids that tokengrams is given. This is not timed, and uses none of ravenry's code."""
    if (workload / "train.ids").exists():
        return
    words = pa.array([*map(spell, range(VOCABULARY)), EOS])
    with open(workload / "train.txt", encoding="utf-8") as text, open(workload / "ids.part", "wb") as ids:
        while lines := text.readlines(1 << 26):
            tokens = pc.ascii_split_whitespace(pa.array([f"{line.strip()} {EOS}".lstrip() for line in lines])).flatten()
            ids.write(pc.index_in(tokens, words).to_numpy().astype(np.uint32).tobytes())
    (workload / "ids.part").rename(workload / "train.ids")


def main(workload: Path) -> None:
    os.environ["TRANSFORMERS_VERBOSITY"] = "error"
    from tokengrams import InMemoryIndex

    rank = {spell(rank): rank for rank in range(VOCABULARY)}
    halves = ((workload / name).read_text().splitlines() for name in ("prompts.txt", "generations.txt"))
    passages = [[rank[word] for word in " ".join(pair).split()] for pair in zip(*halves, strict=True)]

    start = time.perf_counter()
    index = InMemoryIndex.from_token_file(str(workload / "train.ids"), vocab=VOCABULARY + 1)
    scores = []
    for ids in passages:
        length = 0  # a match is at most one longer than the last, so this needs under two queries per token
        for stop in range(1, len(ids) + 1):
            length += 1
            while length and not index.contains(ids[stop - length : stop]):
                length -= 1
            scores.append(length + 1)
    print(time.perf_counter() - start)
    np.save(workload / "peer-scores.npy", np.array(scores, np.int32))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
