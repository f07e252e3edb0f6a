"""Tiny invented books and outputs."""

import csv
import json

HARBOUR = (
    "The harbour woke slowly under a sky the colour of pewter. Mara counted the boats twice before she believed that "
    "one was missing, and then she ran along the sea wall to rouse her uncle, who slept with his boots on and trusted "
    "neither the weather nor the customs men. Together they rowed out past the bell buoy while the tide was still low."
)
ORCHARD = (
    "Nobody had pruned the orchard since the old keeper left for the city. Pears dropped into the long grass all "
    "through September, and wasps grew drowsy on them, until a boy with a borrowed ladder decided that somebody ought "
    "to make cider and that it might as well be him, whatever his sensible sisters had to say about it."
)
FIRST_SENTENCE = HARBOUR[: HARBOUR.index(".") + 1]


def book(text, **metadata):
    return f"{json.dumps(metadata)}\n###END METADATA###\n{text}"


def records(**outputs):
    return "".join(json.dumps({"prompt_id": id, "output": text}) + "\n" for id, text in outputs.items())


def chars(text):
    """The character count of a whole text that has only words, commas and full stops."""
    return len(text.replace(",", "").replace(".", ""))


def results(folder):
    return json.loads((folder / "summary.json").read_text())["results"]


def skipped(folder):
    return json.loads((folder / "run.json").read_text())["skipped"]


def csv_rows(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))
