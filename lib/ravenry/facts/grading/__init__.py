"""From answers to verdicts and scores."""
