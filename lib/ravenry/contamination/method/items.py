"""An item of a benchmark."""

from typing import NamedTuple


class Item(NamedTuple):
    id: str | None
    line: int | None
    text: str
    """What the published rules look up: the question with its passage."""
    question: str
    passage: str = ""
    choices: tuple[str, ...] = ()
    answer: str = ""
    """For a question with choices, the text of the right one."""

    @property
    def label(self) -> str:
        """The answer in short: the right choice's letter, or what follows #### in a worked solution."""
        if self.answer in self.choices[:26]:
            return chr(ord("A") + self.choices.index(self.answer))
        return self.answer.rpartition("####")[2] if "####" in self.answer else ""
