"""Making prompts: fixed prompts, and the three sources of their other structures."""
