"""The steps around the novelty audit: drawing prompts, generating text and measuring its perplexity."""
