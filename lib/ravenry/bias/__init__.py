"""The bias audit: regard across syntactically diverse prompts. After Aggarwal, Sun and Peng (EMNLP Findings 2022)."""
