import functools

import pytest

from tests.models.scripted import Server


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """The name of a small random model of a kind: gpt2, llama, t5, masked, headless or classifier."""
    from tests.models.tiny import build

    return functools.cache(lambda kind: build(tmp_path_factory.mktemp(kind), kind))


@pytest.fixture
def server(monkeypatch):
    """A scripted server. No request can go anywhere else, and no real key is in the environment."""
    server = Server()
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    yield server
    server.close()
