"""Answering from the suffix arrays of a lookup index, with no pass over the corpus."""
