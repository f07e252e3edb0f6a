"""Whether it is known which line of a text file's pair is the grammatical one. The wrong order inverts accuracy.

So a text file needs `--order`, unless `make` wrote it or it is taken for one of Zorro's: it has the name of one and,
unlike UnMasked's, ends with a line end. If a model is far below chance on those, the run is refused too.
"""

from __future__ import annotations

import os
from collections.abc import Sequence

from ravenry.grammar.reading.definitions import load_definitions
from ravenry.grammar.reading.pairs import SIDE_SUFFIX, Pair
from ravenry.io.config import UTF8
from ravenry.io.passages import file_stem
from ravenry.runtime.errors import InputError
from ravenry.runtime.filesystems.access import file_system
from ravenry.runtime.session import Session

REMEDY = "Give --order bad-first, as for Zorro's files, or --order good-first, as for UnMasked's."


def check_order_is_known(session: Session, pairs: Sequence[Pair]) -> set[str]:
    """Refuse the text files that are not known to be bad-first. Returns those that are taken for Zorro's.

    A side file names each grammatical sentence. UnMasked's files have the names of Zorro's, but no final line end.
    """
    paths = dict.fromkeys(pair.text_file for pair in pairs if pair.text_file)
    undescribed = [path for path in paths if not _has_side_file(session, path)]
    paradigms = load_definitions(session, [], [], UTF8).paradigms if undescribed else {}
    for path in undescribed:
        if file_stem(path) not in paradigms or not file_system(session, path).cat_file(path).endswith(b"\n"):
            raise InputError(f"{path} does not show which line of each pair is the grammatical one. {REMEDY}")
    return set(undescribed)


def _has_side_file(session: Session, path: str) -> bool:
    side = f"{os.path.dirname(path)}/{file_stem(path)}{SIDE_SUFFIX}"
    return file_system(session, side).exists(side)
