"""An index's table of n-grams: counting them, and joining texts with them."""
