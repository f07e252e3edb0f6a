"""Reworded copies: windows of the corpus that share a text's rare words, names and numbers in any order.

This is one more aligner, so it rides on the same pass, has the same joints between splits, and works from a lookup
index.

1. Each text is a bag of weighed stems (`bags.py`). The vocabulary gets every listed form of those stems (`lexicon.py`),
   so tasks stem nothing. A text's seeds are its 40 rarest pairs of stems that stand near each other.
2. A task looks up the pairs of neighbouring stems. Where two seeds of one text occur together, it slides a window over
   them and keeps the peaks (`windows.py`). A pair that many texts have is no seed, and a text has one peak in half a
   window at most.
3. Each peak is compared with its text, and with the texts that are most like it (`comparing.py`, `rewordings.py`). That
   uses nothing of the corpus but the tokens around the peak, so tasks decide alone.
4. Tasks keep each text's best few pairs (`shortlist.py`), on which models and a reviewer may decide again
   (`deciding.py`).

An embedder makes a pass of its own, in which each task runs the model on its paragraphs (`sweep.py`). A lookup index
gives the places of the seeds' words, and step 2 runs on those alone to choose what to read.
"""
