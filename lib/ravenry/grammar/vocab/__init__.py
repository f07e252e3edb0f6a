"""Which words a model has seen whole, and which of them may go into test sentences."""
