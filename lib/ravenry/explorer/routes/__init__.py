"""The routes that `docs/explorer.md` describes."""
