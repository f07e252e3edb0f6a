"""From raw text to tables of parses, and training the parsers that make them."""
