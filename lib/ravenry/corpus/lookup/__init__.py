"""The storage of the lookup index: shards with a suffix array and the text, which a reader maps into memory."""
