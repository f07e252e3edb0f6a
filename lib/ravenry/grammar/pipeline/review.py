"""Asking a person about each word. Every decision is saved at once, so a review can stop anywhere and go on later."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping, Sequence

from ravenry.runtime.errors import InputError, check_format
from ravenry.runtime.filesystems.access import file_system
from ravenry.runtime.session import Session
from ravenry.runtime.swap import PREFIX

FORMAT = 1
"""A review of words: its key `format`."""
Ask = Callable[[str], str]
"""Shows a question and returns the answer, as `input` does."""

_FRAMES = {
    "NN": "Anna saw one {0} .",
    "JJ": "the {0} thing is very {0} .",
    "VB": "Anna will {0} ...",
    "VBD": "yesterday Anna {0} ...",
    "VBG": "Anna is {0} ...",
    "VBZ": "Anna often {0} ...",
}
_KEYS = "[y]es, [n]o, [u]ndo, [s]kip this tag, [q]uit"


class Review:
    """The decisions made so far in a result folder, by tag and word."""

    def __init__(self, session: Session, folder: str) -> None:
        self._store, self._path = file_system(session, folder), f"{folder}/{PREFIX}-review.json"
        self.decisions: dict[str, dict[str, bool]] = {}
        if self._store.exists(self._path):
            try:
                stored = json.loads(self._store.cat_file(self._path))
                format, self.decisions = stored["format"], stored["decisions"]
            except (ValueError, KeyError, TypeError):
                raise InputError(f"{self._path} is damaged. Restore it, or delete it to review afresh.") from None
            check_format(self._path, format, FORMAT)

    def ask_about(self, candidates: Mapping[str, Sequence[str]], ask: Ask) -> None:
        """Go through the undecided words. The end of input, or Ctrl-C, ends the review as `q` does."""
        queue = [
            (tag, word) for tag, own in candidates.items() for word in own if word not in self.decisions.get(tag, ())
        ]
        at, answered = 0, []
        while at < len(queue):
            tag, word = queue[at]
            left = sum(other == tag for other, _ in queue[at:])
            try:
                answer = ask(f"{tag}, {left:,} left: {_FRAMES[tag].format(word)}  {_KEYS}? ").strip().lower()
            except (EOFError, KeyboardInterrupt):
                return
            if answer in ("q", "quit"):
                return
            if answer in ("s", "skip"):
                at += left
            elif answer in ("y", "yes", "n", "no"):
                self.decisions.setdefault(tag, {})[word] = answer.startswith("y")
                answered.append(at)
                at += 1
                self._save()
            elif answer in ("u", "undo") and answered:
                tag, word = queue[at := answered.pop()]
                del self.decisions[tag][word]
                self._save()

    def _save(self) -> None:
        self._store.pipe_file(self._path, json.dumps({"format": FORMAT, "decisions": self.decisions}).encode())
