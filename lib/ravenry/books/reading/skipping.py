"""Telling the user what was left out, by name."""

import os
from collections.abc import Collection, Sequence

from ravenry.io.listing import Listing
from ravenry.report.numbers import some
from ravenry.runtime.record import Run


def skip_listed(run: Run, kind: str, items: Sequence[str], what: str, consequence: str) -> None:
    """Count the items, if there are any, and name the first few after `consequence`."""
    if items:
        run.skip({kind: len(items)}, what, f"{consequence} {some(items)}.")


def skip_other_files(run: Run, location: str, listing: Listing, used: Collection[str]) -> None:
    others = sorted({*(file.path for file in listing.files), *listing.ignored, *listing.notes} - set(used))
    names = [os.path.basename(path) for path in others]
    skip_listed(run, "other_files", names, f"{location} holds files of other kinds", "Not read:")
