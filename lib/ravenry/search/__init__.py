"""Questions about a corpus, and the ways to answer them."""
