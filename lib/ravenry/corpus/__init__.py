"""Tokenizers, token files, sources, and how an index is stored."""
