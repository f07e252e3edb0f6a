"""The corpus layer: a guarded reader, tokenizers, the scan that finds passages in a corpus, and the index."""
