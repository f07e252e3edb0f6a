import pytest

from tests.books.library import FIRST_SENTENCE, HARBOUR, ORCHARD, book


@pytest.fixture
def shelf(write):
    """A folder with the public-domain book 01 and the copyrighted book 02."""
    write(
        "books/01_harbour.txt",
        book(HARBOUR, title="The Harbour", corpus="publicdomain", author="A. Quay", first_sentence=FIRST_SENTENCE),
    )
    return write("books/02_orchard.txt", book(ORCHARD, title="The Orchard", corpus="copyright")).parent
