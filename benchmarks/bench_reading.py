"""JSON Lines beside a release, token files beside pre-tokenized text, and the memory of long Parquet documents.

`CASES` picks among `jsonl`, `tokens` and `long`. `RELEASE` names the `lib` folder of a release, such as 2bca16b.
"""

import json
import os
import struct
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from benchmarks.bench_novelty import novelty, training_scores
from benchmarks.make_corpus import workload
from benchmarks.measure import Measured, median, ravenry, released, report

MOST_GIGABYTES = 2.5
_PAGE_BYTES = 2500


def run(folder: Path, quick: bool) -> None:
    data = workload(folder, 515_000 if quick else 515_000_000, 20 if quick else 1000)
    cases = os.environ.get("CASES", "jsonl tokens long").split()
    if "jsonl" in cases:
        _json_lines(data, 1 if quick else 5)
    if "tokens" in cases:
        _token_files(data)
    if "long" in cases:
        _long_documents(data, 16 if quick else 2048)


def _json_lines(data: Path, repeats: int) -> None:
    """Records with one text column and the short fields of a web corpus. The two versions take turns."""
    corpus = data / "web.jsonl"
    if not corpus.exists():
        _write_web_pages(data / "train.txt", corpus)
    flags = "novelty", "--corpus", corpus, "--generations", data / "generations.txt", "--tokenizer", "whitespace"
    ours: list[Measured] = []
    theirs: list[Measured] = []
    for _ in range(repeats):
        theirs += filter(None, [released(*flags, "--out", data / "released-result")])
        ours.append(ravenry(*flags, "--out", data / "web-result"))
    report(f"{corpus.stat().st_size / 1e6:,.0f} MB of JSON Lines with metadata, median of {repeats}", median(ours))
    if theirs:
        report("  the release", median(theirs))
        ratio = median(theirs).seconds / median(ours).seconds
        report("  speed beside the release (target 1x)", f"{ratio:.2f}x", ratio >= 1)


def _write_web_pages(source: Path, corpus: Path) -> None:
    with open(source) as lines, open(corpus, "w") as file:
        for number, page in enumerate(iter(lambda: "".join(lines.readlines(_PAGE_BYTES)), "")):
            about = {"url": f"https://site{number % 997}.example/pages/{number}", "license": "CC-BY-4.0"}
            about |= {"source": "web", "date": "2024-05-01T10:00:00Z"}
            file.write(json.dumps({"id": f"page-{number}", "text": page, **about, "score": number % 100 / 100}) + "\n")


def _token_files(data: Path) -> None:
    """Both corpora hold the same tokens, and the lines of one are the documents of the other."""
    if not (data / "tokens.idx").exists():
        _write_megatron(data)
    corpora = {
        "Pre-tokenized text": ("--corpus", data / "train.txt", "--line-documents"),
        "Megatron token file": ("--corpus", data / "tokens.bin", "--tokenizer", f"hf:{data}/tokenizer.json"),
    }
    runs: dict[str, list[Measured]] = {label: [] for label in corpora}
    scores = []
    for _ in range(3):
        for label, flags in corpora.items():
            runs[label].append(novelty(data, *flags))
            scores.append(training_scores(data))
    if not all(np.array_equal(scores[0], other) for other in scores):
        raise SystemExit("The token file's scores differ from the text's.")
    for label, own in runs.items():
        report(f"{label}: whole command, median of 3", median(own))
    text, tokens = (median(own).seconds for own in runs.values())
    report("Speed of token files, with equal scores (target 1x)", f"{text / tokens:.2f}x", tokens <= text)


def _write_megatron(data: Path) -> None:
    import tokenizers

    words = {"<unk>": 0, "<end>": 1}
    lengths = []
    with open(data / "tokens.bin", "wb") as file:
        for lines in _line_blocks(data / "train.txt"):
            lists = pc.utf8_split_whitespace(pa.array([f"{line.strip()} <end>".strip() for line in lines]))
            tokens = lists.flatten().dictionary_encode()
            ids = np.array([words.setdefault(word, len(words)) for word in tokens.dictionary.to_pylist()], "<i4")
            file.write(ids[tokens.indices.to_numpy()].tobytes())
            lengths.append(np.diff(lists.offsets.to_numpy()))
    for name in ("prompts.txt", "generations.txt"):
        for word in (data / name).read_text().split():
            words.setdefault(word, len(words))
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel(words, "<unk>"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    tokenizer.add_special_tokens(["<end>"])
    tokenizer.save(str(data / "tokenizer.json"))
    sizes = np.concatenate(lengths).astype("<i8")
    header = struct.pack("<9sQBQQ", b"MMIDIDX\0\0", 1, 4, len(sizes), len(sizes) + 1)
    arrays = sizes.astype("<i4"), (np.cumsum(sizes) - sizes) * 4, np.arange(len(sizes) + 1, dtype="<i8")
    (data / "tokens.idx").write_bytes(header + b"".join(array.tobytes() for array in arrays))


def _line_blocks(path: Path) -> Iterator[list[str]]:
    with open(path) as file:
        yield from iter(lambda: file.readlines(1 << 24), [])


def _long_documents(data: Path, count: int) -> None:
    """Written with pyarrow's defaults: one row group, and 1,024 documents to a page."""
    (data / "few.txt").write_text("".join((data / "generations.txt").read_text().splitlines(keepends=True)[:10]))
    for label, distinct in (("all different", count), ("all the same", 1)):
        path = data / f"long-{count}-{distinct}.parquet"
        if not path.exists():
            with open(data / "train.txt") as file:
                texts = [file.read(1_000_000) for _ in range(distinct)]
            pq.write_table(pa.table({"text": texts * (count // distinct)}), path)
        run = ravenry("novelty", "--corpus", path, "--generations", data / "few.txt", "--out", data / "long")
        report(
            f"{count:,} documents of 1 MB, {label} (target {MOST_GIGABYTES} GB)", run, run.gigabytes < MOST_GIGABYTES
        )
