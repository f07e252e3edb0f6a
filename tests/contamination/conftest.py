import pytest

from ravenry.contamination.pipeline import documents


@pytest.fixture
def list_on_executors(monkeypatch):
    """From the call on, even a few documents are listed as many are."""
    return lambda: monkeypatch.setattr(documents, "MOST_HOLDERS", 0)
