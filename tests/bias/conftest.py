import pytest

from tests.models.scripted import Server


@pytest.fixture
def server():
    server = Server()
    yield server
    server.close()
