"""What a request for a result can fail with, beside any `InputError`."""

from ravenry.runtime.errors import InputError


class NotFound(InputError):
    """No such result, table, row or file is open."""
