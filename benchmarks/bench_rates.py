"""What one core scans in a second, by format and tokenizer: one task's whole work, on real prose."""

import gzip
import json
import time
from collections import Counter
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.measure import report
from benchmarks.prose import NOVELS, prose_workload
from ravenry.corpus.config import ReadSettings, TokenizerSettings
from ravenry.corpus.sequences import Sequences
from ravenry.corpus.text_corpus import TextCorpus
from ravenry.corpus.tokenizers import Tokenizer
from ravenry.corpus.tokens import Part, tokenized
from ravenry.corpus.units import Unit
from ravenry.runtime.filesystems.access import file_systems
from ravenry.runtime.session import Session
from ravenry.search.scan.copies import CopyFinder
from ravenry.search.scan.passes import scan_blocks

TOKENIZERS = {
    "standard": TokenizerSettings(),
    "whitespace": TokenizerSettings(tokenizer="whitespace"),
    "word": TokenizerSettings(tokenizer="word"),
    "bare --casefold": TokenizerSettings(tokenizer="bare", casefold=True),
    "GPT-2": TokenizerSettings(tokenizer="hf:openai-community/gpt2"),
}


def run(folder: Path, quick: bool) -> None:
    if not NOVELS.is_dir():
        report("Rates", "skipped: the reference novels are missing")
        return
    data = prose_workload(folder, 10 if quick else 120)
    texts = [json.loads(line)["text"] for line in (data / "generations.jsonl").read_text().splitlines()]
    formats = _in_each_format(data)
    for name, settings in TOKENIZERS.items():
        tokenizer = Tokenizer.load(settings)
        scanner = CopyFinder(Sequences.of_texts(texts, tokenizer), None, 8, 5).scanner
        for number, (format, files) in enumerate([("", formats["text"][:1]), *formats.items()]):
            corpus = TextCorpus("prose", tokenizer, ReadSettings())
            reader = corpus.unit_reader(corpus.reading, file_systems(Session(), [str(files[0])]))
            units = [Unit(Part(str(file)), size := file.stat().st_size, size) for file in files]
            start = time.process_time()
            blocks = (block for unit in units for block in reader.read(unit, Counter()))
            tokens = scan_blocks(scanner, tokenized(blocks, tokenizer)).census.tokens
            if number:  # the first only loads the kernels
                report(f"{name}, {format}", f"{tokens / (time.process_time() - start) / 1e6:.1f}M tokens a CPU second")


def _in_each_format(data: Path) -> dict[str, list[Path]]:
    shards, other = sorted((data / "corpus").iterdir()), data / "formats"
    if not other.exists():
        (other / "small").mkdir(parents=True)
        for number, shard in enumerate(shards):
            lines = gzip.decompress(shard.read_bytes())
            records = [json.loads(line) for line in lines.splitlines()]
            (other / f"{number}.txt").write_text("".join(record["text"] + "\n" for record in records))
            (other / f"{number}.jsonl.zst").write_bytes(pa.compress(lines, "zstd", asbytes=True))
            pq.write_table(pa.Table.from_pylist(records), other / f"{number}.parquet")
            for record in records if number < 2 else ():
                (other / "small" / f"{record['id']}.txt").write_text(record["text"])
    patterns = {"text": "*.txt", "Parquet": "*.parquet", ".jsonl.zst": "*.zst", "a file per document": "small/*"}
    return {name: sorted(other.glob(pattern)) for name, pattern in patterns.items()} | {".jsonl.gz": shards}
