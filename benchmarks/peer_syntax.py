"""python -m benchmarks.peer_syntax FILE COUNT default|numpy: spaCy on one sentence at a time, in one process.

Prints the seconds that the loop took, without loading, and saves its tags and heads beside the file.
"""

import json
import sys
import time
from pathlib import Path


def main() -> None:
    import spacy
    from thinc.api import NumpyOps, set_current_ops

    file, count, blas = Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3]
    if blas == "numpy":
        set_current_ops(NumpyOps(use_blis=False))
    nlp = spacy.load("en_core_web_sm", exclude=["ner", "lemmatizer", "attribute_ruler", "senter"])
    parses, sentences = {}, file.read_text(encoding="utf-8").splitlines()[:count]
    start = time.perf_counter()
    for sentence in sentences:
        document = nlp.make_doc(sentence)
        for token in document:
            token.is_sent_start = token.i == 0
        tokens = nlp(document)
        parses[sentence] = [t.tag_ for t in tokens], [0 if t.head.i == t.i else t.head.i + 1 for t in tokens]
    print(time.perf_counter() - start)
    file.with_suffix(".peer.json").write_text(json.dumps(parses))


if __name__ == "__main__":
    main()
