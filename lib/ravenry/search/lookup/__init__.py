"""Answering from the suffix arrays of a lookup index, with no pass over the corpus.

`corpus/lookup/` writes and reads the shards. It sorts suffixes by prefix doubling over whole token ids, which on prose
is several times as fast as a library that sorts their bytes. This package puts each question to every shard and every
seam. For longest matches, a hundred binary searches take their steps in turn, so that their waits on memory overlap.
For near copies, it finds every seed's places and runs the same aligner on the tokens around them, which is why the
results equal a scan's. Kernels check each block of a shard against its checksum before they read from it
(`checksums.py`), and `Shard.arrays` checks a whole array on first use.
"""
