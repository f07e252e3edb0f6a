"""The facts audit: which facts of a knowledge graph a model knows. After Luo et al. (Findings of EMNLP 2023)."""
