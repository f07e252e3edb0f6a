"""Running several audits together, and tracing their items to the corpus."""
