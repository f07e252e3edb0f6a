"""Scoring minimal pairs, and reporting the accuracy."""
