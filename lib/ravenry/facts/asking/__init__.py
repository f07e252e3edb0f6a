"""From questions to a model's answers."""
