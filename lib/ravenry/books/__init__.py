"""The books audit: how much of a book a model reproduces. After Mueller et al. (AIES 2024)."""
