"""A corpus of real prose, stored as real corpora are: the reference novels' paragraphs, shuffled into documents."""

import gzip
import json
import random
from pathlib import Path

NOVELS = Path(__file__).parents[2] / "shared" / "reference" / "books" / "texts"
_SHARD_BYTES = 10_000_000
_PARAGRAPHS_PER_DOCUMENT = 12


def prose_workload(folder: Path, megabytes: int) -> Path:
    """A folder with `corpus/*.jsonl.gz`, and a million words of `generations.jsonl` in which some runs are copies."""
    data = folder / f"prose-{megabytes}"
    if (data / "generations.jsonl").exists():
        return data
    (data / "corpus").mkdir(parents=True, exist_ok=True)
    novels = (path.read_text() for path in sorted(NOVELS.glob("*.txt")))
    paragraphs = [" ".join(own.split()) for novel in novels for own in novel.split("\n\n") if own.strip()]
    chance = random.Random(0)
    for shard in range(megabytes * 1_000_000 // _SHARD_BYTES):
        lines, size = list[bytes](), 0
        while size < _SHARD_BYTES:
            text = "\n\n".join(chance.choices(paragraphs, k=_PARAGRAPHS_PER_DOCUMENT))
            record = {"id": f"{shard}-{len(lines)}", "text": text, "meta": {"source": "novels"}}
            lines.append(json.dumps(record, ensure_ascii=False).encode() + b"\n")
            size += len(lines[-1])
        (data / "corpus" / f"{shard:04}.jsonl.gz").write_bytes(gzip.compress(b"".join(lines), 6))
    words = " ".join(paragraphs).split()
    with open(data / "generations.jsonl", "w") as file:
        for _ in range(1000):
            runs = [
                (chance.randrange(len(words)), chance.choices((1, 2, 3, 120), (30, 40, 30, 0.01))[0])
                for _ in range(500)
            ]
            print(json.dumps({"text": " ".join(" ".join(words[at : at + size]) for at, size in runs)}), file=file)
    return data
