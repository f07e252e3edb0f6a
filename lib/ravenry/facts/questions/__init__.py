"""From triples to questions."""
