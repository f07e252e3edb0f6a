"""Corpora on S3, under spark-submit and through Spark Connect."""

import base64
import lzma
import random
import threading
from contextlib import suppress

import psutil
import pyarrow as pa
import pytest
from pyarrow import fs

from ravenry.io.streams import zstd
from tests.corpus import token_writers
from tests.io import globs
from tests.io.reader import jsonl, parquet


def uploaded(s3, folder, name):
    fs.copy_files(str(folder), f"{s3.BUCKET}/{name}", destination_filesystem=s3.files)
    return f"s3a://{s3.BUCKET}/{name}"


def counts(application, corpus, *arguments):
    return [row["count"] for row in application.run("count", "--corpus", corpus, "--json", *arguments).json_lines()]


def test_a_glob_lists_what_it_lists_locally(application, s3, tmp_path):
    globs.write_files(tmp_path)
    bucket = uploaded(s3, tmp_path, f"globs-{application.name}")
    for pattern, names in globs.MATCHES.items():
        assert application.ask("listed", f"{bucket}/{pattern}") == [f"{bucket}/{name}" for name in names], pattern


def test_tasks_read_every_format_themselves(application, s3, tmp_path):
    texts = [f"the cat sat on mat {number}" for number in range(50)]
    lines, tokenizer = jsonl(*({"text": text} for text in texts)).encode(), token_writers.trained("bytes", texts)
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    (corpus := tmp_path / "corpus").mkdir()
    token_writers.megatron(corpus, [text.ids for text in tokenizer.encode_batch(texts)], 0)
    saved = {"_a.jsonl": lines, "b.jsonl.zst": zstd.compress(lines), "c.jsonl.xz": lzma.compress(lines)}
    for name, content in (saved | {"d.parquet": parquet(pa.table({"text": texts}), row_group_size=9)}).items():
        (corpus / name).write_bytes(content)
    bucket = uploaded(s3, corpus, f"formats-{application.name}")
    assert application.ask("opened_by_tasks", f"{bucket}/_a.jsonl", len(lines))
    flags = "--tokenizer", f"hf:{tmp_path}/tokenizer.json", "--split-bytes", 500
    assert counts(application, bucket, *flags, "the cat sat") == [250]


@pytest.mark.lengthy
def test_a_zstd_file_of_over_2_gb_is_read_in_flat_memory(application, cluster, s3):
    noise = random.Random(0).randbytes
    records = ({"text": "the cat sat", "noise": base64.b64encode(noise(60_000)).decode()} for _ in range(1000))
    frame, key = zstd.compress(jsonl(*records).encode()), f"{s3.BUCKET}/large.jsonl.zst"
    frames = (1 << 31) // len(frame) + 2
    if not s3.files.get_file_info(key).is_file:
        with s3.files.open_output_stream(key, compression=None) as file:
            for _ in range(frames):
                file.write(frame)
    first, growth, done = {}, [0], threading.Event()

    def watch():
        """Workers that ran earlier tests still hold their models, so each is measured from its first size."""
        while not done.wait(0.2):
            for process in (child for worker in cluster.workers for child in worker.children(recursive=True)):
                with suppress(psutil.Error):
                    size = process.memory_info().rss
                    growth.append(size - first.setdefault(process.pid, size))

    threading.Thread(target=watch, daemon=True).start()
    try:
        assert counts(application, f"s3a://{key}", "--samples", 0, "cat sat") == [1000 * frames]
    finally:
        done.set()
    assert first and max(growth) < 500 << 20
