"""Which items of a benchmark are in the corpus."""
