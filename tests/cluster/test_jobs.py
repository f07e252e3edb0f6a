"""Every test runs twice: under spark-submit, and through Spark Connect."""

import json
import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from pyarrow import fs

from tests.cluster import jobs
from tests.cluster.machines import ROOT, Log
from tests.io.reader import jsonl

SMOKE = pytest.param("novelty", marks=pytest.mark.smoke)
SHORT_PROMPT = ("--count", 1, "--continuation-length", 5)


def test_executors_see_neither_the_checkout_nor_the_drivers_files(application, cluster, local):
    temporary = application.ask("temporary_folder")
    hidden = [ROOT / "pyproject.toml", ROOT / "lib", temporary, local.own]
    assert all(Path(path).exists() for path in hidden)
    executors = application.ask("look", local.data, *hidden)
    assert [seen for _, seen in executors] == 2 * [[str(local.data)]]
    assert all(Path(package).is_relative_to(cluster.folder) for package, _ in executors), executors


@pytest.mark.parametrize("job", jobs.COMMANDS)
def test_the_result_equals_the_local_one(application, mounted, expected, job):
    jobs.run(application, mounted, job)
    assert jobs.contents(mounted.result(job), mounted) == expected(job)


@pytest.mark.parametrize(
    "job", [SMOKE, "index", "contamination", pytest.param("parse", marks=pytest.mark.lengthy), "generate"]
)
def test_on_s3_too(application, in_bucket, expected, s3, tmp_path, job):
    if (job, application.name) == ("contamination", "submitted"):
        pytest.skip("SeaweedFS refuses the conditional copy with which S3A moves the clean corpus into place")
    jobs.run(application, in_bucket, job)
    fs.copy_files(in_bucket.result(job).removeprefix("s3a://"), str(tmp_path), source_filesystem=s3.files)
    assert jobs.contents(tmp_path, in_bucket) == expected(job)


def test_both_workers_grade_and_a_file_that_they_cannot_see_is_shipped(application, cluster, mounted):
    """The file has five splits, and more rows than the driver writes by itself."""
    row = {"question": "Where?", "answer": "Oslo", "unread": "x" * 250}
    text = jsonl(*(row | {"prediction": "Oslo" if number % 3 else "Lima"} for number in range(60_000)))
    verdicts = []
    for folder in (cluster.shared, cluster.private):
        (answers := folder / "answers.jsonl").write_text(text)
        log, out = Log(application), folder / f"graded-{application.name}"
        application.run("facts", "grade", "--answers", answers, "--out", out).ok()
        verdicts.append(pq.read_table(out / "tables/verdicts", columns=["id", "position", "verdict"]).to_pylist())
        if folder == cluster.shared:
            assert len(set(log.find(r"Finished task .*\(executor (\d+)\) \(\d/5\)")[:5])) == 2
            assert len(list(out.glob("tables/verdicts/*.parquet"))) == 5
    assert verdicts[0] == verdicts[1]
    assert verdicts[0][-3] == {"id": "answers:59998", "position": 59_997, "verdict": "incorrect"}


def test_a_table_without_rows_keeps_its_columns(application, in_bucket, expected, s3):
    places = in_bucket._replace(out=f"{in_bucket.out}/no-spans")
    jobs.run(application, places, "novelty", "--min-span", 10_000)
    spans = pq.read_table(f"{places.result('novelty').removeprefix('s3a://')}/tables/spans", filesystem=s3.files)
    assert not len(spans) and set(spans.column_names) == set(json.loads(expected("novelty")["spans"][0]))


def test_a_result_on_s3_is_replaced_and_a_foreign_folder_is_not(application, in_bucket, s3):
    def draw(source, out):
        return application.run("prompts", "--source", f"{in_bucket.data}/{source}", *SHORT_PROMPT, "--out", out)

    def documents_read():
        with s3.files.open_input_stream(f"{key}/summary.json") as file:
            return json.load(file)["results"]["human"]["documents"]

    out = f"{in_bucket.out}/prompts"
    key = out.removeprefix("s3a://")
    draw("{corpus,nothing}/*.json?", out).ok()
    assert documents_read() == 150
    s3.files.open_output_stream(f"{key}/notes.txt").close()
    draw("corp*/[a].jsonl", out).ok()
    assert documents_read() == 100
    files = [entry.path for entry in s3.files.get_file_info(fs.FileSelector(key, recursive=True)) if entry.is_file]
    (table,) = (path for path in files if path.endswith(".parquet"))
    assert table.startswith(f"{key}/tables/prompts/part") and f"{key}/notes.txt" in files
    draw("corpus", in_bucket.own).refused("not a ravenry result")
    draw("nothing", out).refused("does not exist")


@pytest.mark.parametrize(
    ("job", "place", "phrase"),
    [
        ("novelty", "data", "every executor must see it"),
        ("parse", "tables", "all machines share"),
        ("generate", "model", "Every executor must"),
    ],
)
def test_a_path_that_only_the_driver_sees_is_refused(application, cluster, mounted, job, place, phrase):
    own = cluster.private / f"{application.name}-{job}"
    if place != "tables":
        shutil.copytree(str(getattr(mounted, place)).removeprefix("hf:"), own)
    places = mounted._replace(out=f"{own}-out", **{place: f"hf:{own}" if place == "model" else own})
    application.run(*places.command(job)).refused(own, phrase)
    assert not Path(places.result(job), "summary.json").exists()
