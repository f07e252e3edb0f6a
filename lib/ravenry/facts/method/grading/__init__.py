"""The rules that turn a reply into a verdict."""
