"""Small jobs, and a way to compare their results wherever they were written."""

import json
import shutil
from pathlib import Path
from typing import NamedTuple

import pyarrow.parquet as pq

from ravenry.contamination.pipeline.recording import MOST_HOLDERS
from ravenry.sample import FOLDER as SAMPLE
from tests.books.library import FIRST_SENTENCE, HARBOUR, ORCHARD, book, records
from tests.io.reader import jsonl
from tests.models import tiny

_TEXTS = "--prompts {own}/prompts.txt --generations {own}/5-gram.txt"
# The cluster sees `data` and `tables`; only the driver sees `own` and `out`.
COMMANDS = {
    "novelty": "novelty --corpus {data}/corpus --tokenizer word --out {out}/novelty " + _TEXTS,
    "index": "index --corpus {data}/corpus --tokenizer word --ngrams 2 --no-lookup --out {tables}/index",
    "novelty-from-index": "novelty --index {tables}/index --out {out}/novelty-from-index " + _TEXTS,
    "trace": "trace --corpus {data}/corpus --split-bytes 4000 --out {out}/trace " + _TEXTS,
    "lookup": "index --corpus {data}/corpus --tokenizer plain --lookup --out {tables}/lookup",
    "trace-from-lookup": "trace --index {tables}/lookup --out {out}/trace-from-lookup " + _TEXTS,
    "parse": "parse --corpus {data}/story.txt --generations {own}/story.txt --keep-first-sentence --out {tables}/parse",
    "syntax": "syntax --training {tables}/parse --generations {tables}/parse --out {out}/syntax",
    "books": "books match --books {own}/books --outputs {own}/outputs --out {out}/books",
    "contamination": "contamination --corpus {data}/leaky --benchmark {own}/books.txt --clean-corpus "
    "--out {tables}/contamination",
    "generate": "generate --model {model} --prompts {own}/starts.txt --top-k 5 --max-new-tokens 8 --out {out}/generate",
    "memorization": "memorization --corpus {data}/corpus --split-bytes 40000 --model {model} --prefix-tokens 8 "
    "--suffix-tokens 2 --samples 20 --batch-size 1 --out {out}/memorization",
    "privacy": "privacy --corpus {data}/corpus --split-bytes 4000 --pattern year=1[0-9][0-9][0-9] --model {model} "
    "--prefix-tokens 8 --samples 20 --batch-size 1 --out {out}/privacy",
}


def write_inputs(data, own):
    documents = (SAMPLE / "corpus.jsonl").read_text().splitlines(keepends=True)
    files = {
        data / "corpus/a.jsonl": "".join(documents[:100]),
        data / "corpus/b [2].jsonl": "".join(documents[100:]),
        data / "leaky/a/x.jsonl": jsonl(*[{"text": FIRST_SENTENCE}] * (MOST_HOLDERS + 1), {"text": "Kept."}),
        data / "leaky/b/x.jsonl": "".join(documents[:9]),
        own / "books.txt": f"{FIRST_SENTENCE}\n{' '.join(ORCHARD.split())}\n",
        data / "story.txt": f"{HARBOUR}\n{ORCHARD}\n{FIRST_SENTENCE}\n",
        own / "story.txt": f"{FIRST_SENTENCE} Wasps counted the pears twice. Nobody rowed. And\n",
        own / "books/01.txt": book(HARBOUR, title="Harbour"),
        own / "books/02.txt": book(ORCHARD, title="Orchard"),
        own / "outputs/01.jsonl": records(whole=HARBOUR, part=FIRST_SENTENCE),
        own / "outputs/02.jsonl": records(whole=ORCHARD, part="No."),
        own / "starts.txt": "".join(f"{text[:12]}\n" for text in tiny.SENTENCES * 4),
    }
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    for name in ("prompts.txt", "5-gram.txt"):
        shutil.copy(SAMPLE / name, own)


class Places(NamedTuple):
    data: object
    own: object
    tables: object
    out: object
    model: str

    def command(self, job):
        return [word.format(**self._asdict()) for word in COMMANDS[job].split()]

    def result(self, job):
        command = self.command(job)
        return command[command.index("--out") + 1]


def contents(folder, places):
    """A local result folder's figures and rows, in a fixed order and with no mention of where the input was."""

    def placeless(value):
        text = json.dumps(value, sort_keys=True)
        for name in ("data", "own", "tables"):
            text = text.replace(str(getattr(places, name)), "PLACE")
        return text

    tables = {table.name: pq.read_table(table).to_pylist() for table in Path(folder, "tables").iterdir()}
    assert any(tables.values())
    return {
        "summary": json.loads(placeless(json.loads(Path(folder, "summary.json").read_text()))),
        "entries": sorted(entry.name for entry in Path(folder).iterdir() if not entry.name.startswith(".")),
        **{name: sorted(map(placeless, rows)) for name, rows in tables.items()},
    }


def earlier(job):
    """The jobs whose results this one reads."""
    return [name for name in COMMANDS if name != job and f"{{tables}}/{name} " in COMMANDS[job]]


def run(application, places, job, *more):
    """Run a job, after any whose result it needs and this application has not made."""
    for name in earlier(job):
        if places.result(name) not in application.results:
            run(application, places, name)
    outcome = application.run(*places.command(job), *more).ok()
    application.results.add(places.result(job))
    return outcome
