"""The original tool's files."""
