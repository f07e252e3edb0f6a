"""Near copies: stretches of a text and of a document that have mostly the same words in the same order.

The texts are indexed and the corpus is streamed past them, in one pass of compiled code.

1. Every five words in a row of the texts are a *seed*. A task finds them in a block by a rolling hash and a Bloom
   filter, and joins consecutive ones into exact runs (`seeds.py`).
2. Runs of one text and one document are linked to their nearest neighbours. Each chain is cut where its score falls,
   and its ends are extended through the edits (`chains.py`, `gaps.py`).
3. No choice looks more than a margin beyond a chain. So a block settles the chains well inside it, and its edges are
   aligned again with those of its neighbours, by the task or else by the driver (`passes.py`).
4. A task compares each alignment word by word (`matches.py`). It notes the place of every one, and keeps the source's
   text only for the longest few that hold each word (`listing.py`).

Only the first eight occurrences of a seed in one text are kept. A run goes on through the later ones as far as its
source does (`loops.py`). Turns beyond that are aligned on the driver, with the sources of the first turns
(`repeats.py`).

Tokens carry no offsets through a pass. The lines that are shown are tokenized again, with the place of each token
(`corpus/offsets.py`). Under `standard`, a hyphenated word belongs to the line that it starts on, and no block, split or
chunk ends within such a word or a tag (`io/cuts.py`).
"""
