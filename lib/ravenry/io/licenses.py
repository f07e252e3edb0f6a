"""Naming the licence that a LICENSE file holds, by its SPDX identifier.

A loose file's `license` is its own `SPDX-License-Identifier`, or else that of the nearest `LICENSE` or `COPYING` file,
which is its `license_file`. That file is sought no higher than the folder that was named. About 35 usual licences are
known by their wording, and any other is `other`. Of several in one file, the first counts.
"""

import re

from ravenry.io.metadata import header_fields

OTHER = "other"
_FILE_NAME = re.compile(r"(?i:(un)?licen[cs]e|copying)([-_.][\w.-]+)?")
_PROSE_SUFFIX = re.compile(r"(?i:md|markdown|txt|rst|lesser|lib|mit|bsd|apache\w*|\d+)")
_BSD = "redistribution and use in source and binary forms"
_MIT = "permission is hereby granted free of charge to any person obtaining a copy"
_ISC = "permission to use copy modify and(?: or)? distribute this software for any purpose with or without fee"
_CC = "(?:creative commons )?attribution"
_WORDINGS = {
    "MIT": f"{_MIT}.{{0,600}}the above copyright notice and this permission notice",
    "MIT-0": f"{_MIT}.{{0,400}}furnished to do so the software is provided",
    "Apache-2.0": "apache license version 2 0",
    "BSD-4-Clause": f"{_BSD}.{{0,700}}all advertising materials",
    "BSD-3-Clause": f"{_BSD}.{{0,900}}endorse or promote",
    "BSD-2-Clause": f"{_BSD}.{{0,400}}redistributions in binary form",
    "ISC": f"{_ISC} is hereby granted provided that",
    "0BSD": f"{_ISC} is hereby granted the software",
    "AGPL-3.0": "gnu affero general public license(?: as published by.{0,50})? version 3",
    "LGPL-3.0": "gnu lesser general public license(?: as published by.{0,50})? version 3",
    "LGPL-2.1": "gnu lesser general public license(?: as published by.{0,50})? version 2 1",
    "LGPL-2.0": "gnu library general public license(?: as published by.{0,50})? version 2",
    "GPL-3.0": "gnu general public license(?: as published by.{0,50})? version 3",
    "GPL-2.0": "gnu general public license(?: as published by.{0,50})? version 2",
    "GFDL-1.3": "gnu free documentation license version 1 3",
    "MPL-2.0": "mozilla public license (?:version|v) 2 0",
    "EPL-2.0": "eclipse public license v 2 0",
    "EPL-1.0": "eclipse public license v 1 0",
    "EUPL-1.2": "european union public licence v 1 2",
    "BSL-1.0": "boost software license version 1 0",
    "BUSL-1.1": "business source license 1 1",
    "SSPL-1.0": "server side public license version 1",
    "Elastic-2.0": "elastic license 2 0",
    "Artistic-2.0": "artistic license 2 0",
    "PSF-2.0": "python software foundation license version 2",
    "OFL-1.1": "sil open font license version 1 1",
    "Zlib": "this software is provided as is without any express or implied warranty.{0,400}must not be misrepresented",
    "Unlicense": "this is free and unencumbered software released into the public domain",
    "CC0-1.0": "cc0 1 0 universal",
    "CC-BY-4.0": f"{_CC} 4 0 international",
    "CC-BY-SA-4.0": f"{_CC} sharealike 4 0 international",
    "CC-BY-ND-4.0": f"{_CC} noderivatives 4 0 international",
    "CC-BY-NC-4.0": f"{_CC} noncommercial 4 0 international",
    "CC-BY-NC-SA-4.0": f"{_CC} noncommercial sharealike 4 0 international",
    "CC-BY-NC-ND-4.0": f"{_CC} noncommercial noderivatives 4 0 international",
    OTHER: "commons clause",
}
"""Words that only each licence has, in lower case and without punctuation."""


def is_license_file(name: str) -> bool:
    """LICENSE, COPYING.LESSER and LICENSE-MIT are, and license.py and license_agreements.txt are not."""
    stem, dot, suffix = name.rpartition(".")
    if not _FILE_NAME.fullmatch(name) or (dot and not _PROSE_SUFFIX.fullmatch(suffix)):
        return False
    return name[:7].isupper() or (stem or name).isalpha()


def license_in(text: str) -> str:
    """The licence that comes first, since those of bundled code follow the project's own. An unknown one is `other`."""
    declared = header_fields(text).get("license")
    if declared:
        return declared
    words = " ".join(re.findall(r"[a-z0-9]+", text.lower()))
    found = {name: re.search(wording, words) for name, wording in _WORDINGS.items()}
    starts = {name: match.start() for name, match in found.items() if match}
    return OTHER if OTHER in starts else min(starts, key=starts.__getitem__, default=OTHER)
