"""Near copies: stretches of a text and of a document that have mostly the same words in the same order."""
