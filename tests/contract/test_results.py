"""Every job gives a `Result`, which can be reopened and written elsewhere."""

import subprocess
import sys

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


def test_a_result_has_its_summary_tables_and_report(spark, tmp_path):
    result = make_suite(tmp_path / "out", spark)
    (paradigm,) = result.summary["suite"]["paradigms"].values()
    assert type(result) is Result and paradigm["pairs"] == result.summary["suite"]["pairs"] == 2
    assert result.table("pairs").count() == len(result.to_pandas("pairs")) == 2
    assert result.html() == (tmp_path / "out/report.html").read_text()


def test_a_result_without_a_folder_can_be_written(spark, write, tmp_path):
    result = ravenry.run_count(ravenry.CountConfig(corpus=write("c.txt", "a b a"), phrases=["a", "z"]), spark)
    assert result.to_pandas("counts")["count"].tolist() == [2, 0]
    result.write(tmp_path / "out")
    assert open_result(tmp_path / "out").to_pandas("counts")["count"].tolist() == [2, 0]
    with pytest.raises(InputError, match="Only a novelty or syntax audit"):
        result.write(tmp_path / "out", raven_files=True)


def test_any_input_of_the_settings_is_kept_from_being_replaced(tmp_path):
    result = make_suite(tmp_path)
    (name,) = result.summary["suite"]["paradigms"]
    with pytest.raises(InputError, match="would replace its own input"):
        make_suite(tmp_path, vocab=tmp_path / f"{name}.txt")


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
    make_suite(tmp_path / "out")
    result = open_result(tmp_path / "out")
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
    held, first = make_suite(tmp_path), open_result(tmp_path)
    make_suite(tmp_path, pairs=3)
    assert len(held.to_pandas("pairs")) == held.summary["suite"]["pairs"] == 2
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
