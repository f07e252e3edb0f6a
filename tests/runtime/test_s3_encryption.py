"""Nothing is written to S3 without the encryption that Spark's settings ask for. No test here makes a request."""

import pytest

from ravenry.runtime.errors import InputError
from ravenry.runtime.filesystems.access import tasks_may_write
from ravenry.runtime.filesystems.s3 import Bucket, S3Files
from ravenry.runtime.session import Session

KEYS = [
    "fs.s3a.encryption.algorithm",
    "fs.s3a.bucket.b.encryption.algorithm",
    "fs.s3a.server-side-encryption-algorithm",
]


@pytest.mark.parametrize("key", KEYS)
def test_the_client_without_hadoop_refuses_to_write(key, monkeypatch):
    monkeypatch.setattr(S3Files, "_s3", None)
    files = S3Files(Bucket.of_spark("s3a://b/out", {key: "SSE-KMS"}.get).for_client())
    for write in (files.makedirs, lambda path: files.pipe_file(path, b"x"), lambda path: files.mv(path, f"{path}2")):
        with pytest.raises(InputError, match="encrypt s3a://b with SSE-KMS"):
            write("s3a://b/out")


def test_tasks_leave_an_encrypted_bucket_to_hadoop(spark, tmp_path):
    spark.conf.set(KEYS[1], "SSE-KMS")
    try:
        allowed = [tasks_may_write(Session(spark), out) for out in ("s3a://b/out", "s3a://other/out", str(tmp_path))]
    finally:
        spark.conf.unset(KEYS[1])
    assert allowed == [False, True, True]
