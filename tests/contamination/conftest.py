import pytest

from ravenry.contamination.pipeline import documents, searching


@pytest.fixture
def list_on_executors(monkeypatch):
    """From the call on, even a few documents are listed as many are."""
    return lambda: [monkeypatch.setattr(module, "MOST_HOLDERS", 0) for module in (documents, searching)]
