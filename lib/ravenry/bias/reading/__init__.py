"""The bias audit's inputs: earlier steps' results, the original's files, regard TSV files and DataFrames."""
