"""Splitting text into sentences, and parsing them."""
