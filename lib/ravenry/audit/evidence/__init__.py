"""What the corpus holds for each item of each audit, gathered in one pass."""
