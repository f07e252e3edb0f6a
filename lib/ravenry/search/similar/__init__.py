"""Reworded copies: windows of the corpus that share a text's rare words, names and numbers in any order."""
