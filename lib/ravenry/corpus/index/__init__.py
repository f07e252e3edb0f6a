"""The index: a corpus tokenized once, stored as tables of tokens and of n-gram counts."""
