"""The back end for OpenAI-compatible APIs."""
