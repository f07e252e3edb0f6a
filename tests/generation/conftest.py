from tests.models.conftest import server, tiny  # noqa: F401
