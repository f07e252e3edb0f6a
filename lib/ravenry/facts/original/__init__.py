"""The file formats of the original tool, llm-facteval."""
