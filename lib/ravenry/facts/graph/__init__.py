"""From the files of a knowledge graph to a table of triples."""
