"""Readers of the user's files and of earlier steps."""
