"""`ravenry generate` with a model that costs nothing, so that only the handling of its answers is measured."""

import sys
from collections.abc import Iterator
from unittest.mock import patch

from ravenry.cli import main
from ravenry.models.interface import Answer, Request
from ravenry.runtime.waves import Finished, Spread

_REPEATS = 20
"""Of its prompt in each answer, which then has about 900 characters."""


class InstantModel:
    def __init__(self) -> None:
        self.identity = {"name": "instant", "chat": False}
        self.spread, self.preload, self.probes = Spread(grain=1000), (), False

    def check_request(self, request: Request) -> None:
        pass

    def placed(self, session: object) -> "InstantModel":
        return self

    def for_executors(self, local: bool) -> "InstantModel":
        return self

    def run(self, method: str, items: list[Request], share: object) -> Iterator[Finished]:
        for position, request in enumerate(items):
            yield Finished(position, Answer.of(f" {request.prompt.lower()}" * _REPEATS, "stop", None)._asdict())


if __name__ == "__main__":
    with patch("ravenry.generation.jobs.generate.open_backend", return_value=InstantModel()):
        main(["generate", "--model", "hf:instant", *sys.argv[1:]])
