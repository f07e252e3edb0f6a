"""Only --replace drops what an index holds, and an append keeps nothing that its source has lost."""

import shutil

import pytest

from ravenry import InputError, build_index, open_index
from tests.brute_force import snapshot


def test_a_build_that_would_drop_files_or_versions_is_refused(cli, write, tmp_path):
    index, first, second = tmp_path / "index", write("c/1.txt", "a b"), write("c/2.txt", "c d")
    build = "index", "--out", index, "--corpus"
    cli(*build, first).ok()
    cli(*build, tmp_path / "c").ok()
    cli(*build, shutil.copytree(tmp_path / "c", tmp_path / "moved", copy_function=shutil.copy)).ok()
    before = snapshot(index)
    cli(*build, second).refused("would drop 1 file", "moved/1.txt", "--append", "--replace")
    write("c/1.txt", "a e")
    cli(*build, tmp_path / "c").refused("would drop 1 file")
    assert snapshot(index) == before
    cli(*build, write("3.txt", "f"), "--append").ok()
    cli(*build, tmp_path / "moved", "--corpus", tmp_path / "3.txt").refused("would drop its versions 2, 3")
    cli(*build, second, "--replace").ok()
    assert (open_index(index).documents, open_index(index).count("c d")["count"]) == (1, 1)


def test_rows_that_a_table_has_lost_are_neither_kept_nor_dropped_unasked(delta_spark, tmp_path):
    spark, index, table = delta_spark, tmp_path / "index", str(tmp_path / "table")

    def save(*rows):
        spark.createDataFrame(rows, "id int, text string").write.format("delta").mode("overwrite").save(table)

    save((1, "a b"), (2, "c d"))
    build_index(spark, table, index, tokenizer="word")
    save((2, "c d"), (3, "e f"))
    for append in (True, False):
        with pytest.raises(InputError, match=r"1 row that .* no longer has.*--replace"):
            build_index(spark, table, index, append=append)
    build_index(spark, table, index, append=True, replace=True)
    opened = open_index(index)
    assert (opened.tokenizer, [opened.count(word)["count"] for word in "ace"]) == ("word", [0, 1, 1])
