"""N-gram novelty: how much of a model's text was copied, and from where. After McCoy et al. (RAVEN)."""
