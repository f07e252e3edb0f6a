"""Making the questions about one subject."""
