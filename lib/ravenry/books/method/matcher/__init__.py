"""Finding a book's text in a model's output."""
