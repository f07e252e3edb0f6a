"""Every job gives a `Result`, which can be reopened and written elsewhere."""

import json
import pickle
import subprocess
import sys

import pyarrow as pa
import pytest

import ravenry
from ravenry import InputError, Result, open_result
from tests.brute_force import snapshot
from tests.io.reader import remote

WITHOUT_SPARK = """
import sys, ravenry
for folder in sys.argv[1:]:
    result = ravenry.open_result(folder)
    print({name: len(result.to_pandas(name)) for name in result.table_names}, "</html>" in result.html())
assert "pyspark" not in sys.modules
"""


def make_suite(out, spark=None, pairs=2, **settings):
    config = ravenry.GrammarMakeConfig(only="irregular", pairs=pairs, out=out, **settings)
    return ravenry.run_grammar_make(config, spark)


def test_a_result_that_was_a_dict_still_is_one(spark, tmp_path):
    result = make_suite(tmp_path / "out", spark)
    (name,) = result
    assert isinstance(result, Result) and result[name]["pairs"] == result.summary["suite"]["pairs"] == 2
    assert json.loads(json.dumps(result)) == pickle.loads(pickle.dumps(result)) == result == {**result}
    assert result.table("pairs").count() == len(result.to_pandas("pairs")) == 2
    assert result.html() == (tmp_path / "out/report.html").read_text()


def test_counts_are_still_a_list(spark, write, tmp_path):
    result = ravenry.run_count(ravenry.CountConfig(corpus=write("c.txt", "a b a"), phrases=["a", "z"]), spark)
    assert [item["count"] for item in result] == [2, 0] and json.loads(json.dumps(result)) == result
    assert pickle.loads(pickle.dumps(result)) == result
    result.write(tmp_path / "out")
    assert open_result(tmp_path / "out").to_pandas("counts")["count"].tolist() == [2, 0]


def test_table_by_itself_is_still_the_one_table(spark, tmp_path):
    result = ravenry.run_bias_prompts(ravenry.BiasPromptsConfig(max_templates=1, max_structures=1, out=tmp_path), spark)
    assert result.table("prompts").count() == len(result.table) == result.table.num_rows == 6
    assert result.table["prompt"] == pa.table(result.table)["prompt"] and result.table == result.to_arrow()["prompts"]


def test_results_and_indexes_reopen_without_spark(delta_spark, write, tmp_path):
    folders = []
    for format in ("parquet", "delta"):
        make_suite(tmp_path / f"{format}-suite", delta_spark, format=format)
        index = tmp_path / f"{format}-index"
        for text in ("a b", "c"):
            ravenry.build_index(delta_spark, write(f"{text}.txt", text), index, ngrams=2, format=format, append=True)
        folders += [tmp_path / f"{format}-suite", index]
    done = subprocess.run([sys.executable, "-c", WITHOUT_SPARK, *folders], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    suite = {name: len(table) for name, table in open_result(folders[0]).to_arrow().items()}
    assert suite["pairs"] == 2 and done.stdout.splitlines() == 2 * [f"{suite} True", "{'ngrams': 4, 'tokens': 2} True"]


def test_a_stored_result_is_copied_whole_or_converted(delta_spark, tmp_path):
    result = make_suite(tmp_path / "out")
    result.write(remote(tmp_path / "far"))
    open_result(remote(tmp_path / "far")).write(tmp_path / "copy")
    assert {path.relative_to(tmp_path / "copy"): path.read_bytes() for path in (tmp_path / "copy").rglob("*.*")} == {
        path.relative_to(tmp_path / "out"): path.read_bytes() for path in (tmp_path / "out").rglob("*.*")
    }
    result.write(tmp_path / "delta", format="delta")
    converted = open_result(tmp_path / "delta")
    assert (tmp_path / "delta/tables/pairs/_delta_log").exists() and converted.record["settings"]["format"] == "delta"
    assert converted.to_arrow()["pairs"].to_pylist() == result.to_arrow()["pairs"].to_pylist()


def test_a_copy_of_an_index_is_an_index(delta_spark, write, tmp_path):
    built = ravenry.build_index(delta_spark, write("c.txt", "a b a"), tmp_path / "index")
    before = snapshot(tmp_path / "index")
    built.write(tmp_path / "copy")
    assert ravenry.count_phrases(delta_spark, tmp_path / "copy", ["a"]).first()["count"] == 2
    with pytest.raises(InputError, match="its own format"):
        built.write(tmp_path / "other", format="delta")
    assert built.table("tokens").count() == 1 and snapshot(tmp_path / "index") == before


def test_a_result_never_mixes_two_runs(tmp_path):
    first = make_suite(tmp_path)
    make_suite(tmp_path, pairs=3)
    with pytest.raises(InputError, match="has been replaced"):
        first.to_pandas("pairs")


def test_what_is_no_result_is_refused(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        open_result(tmp_path / "absent")
    with pytest.raises(InputError, match=r"has no run\.json"):
        open_result(tmp_path)
    make_suite(tmp_path)
    (tmp_path / "summary.json").write_text('{"format": 2}')
    with pytest.raises(InputError, match="Upgrade ravenry"):
        open_result(tmp_path)
