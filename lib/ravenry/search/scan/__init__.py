"""Streaming the corpus past an automaton of the questions."""
