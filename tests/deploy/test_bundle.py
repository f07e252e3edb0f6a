"""The Databricks bundle, checked offline: against Databricks' own models, and against our command line."""

import copy
import importlib.metadata
import re
from pathlib import Path

import pytest
import yaml
from databricks.bundles.jobs import Job
from packaging.requirements import Requirement

from tests.command_lines import parse

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / "deploy" / "databricks"
BUNDLE = yaml.safe_load((FOLDER / "databricks.yml").read_text())
VALUES = {
    **{name: variable["default"] for name, variable in BUNDLE["variables"].items() if "default" in variable},
    "corpus": "table:main.text.corpus",
    "storage": "s3://bucket/ravenry",
    "audit_config": ROOT / "conf" / "audit-demo.yaml",
    "spacy_wheel": "/Volumes/main/default/ravenry/en_core_web_sm-3.8.0-py3-none-any.whl",
}
RESOURCES = "\n---\n".join(file.read_text() for pattern in BUNDLE["include"] for file in sorted(FOLDER.glob(pattern)))
VARIABLE = re.compile(r"\$\{var\.(\w+)\}")
JOBS = {
    name: job
    for file in yaml.safe_load_all(VARIABLE.sub(lambda found: str(VALUES[found[1]]), RESOURCES))
    for name, job in file["resources"]["jobs"].items()
}
# Seconds, minutes, hours, day of the month, month, day of the week. Quartz wants a ? for one of the two days.
CRON = re.compile(r"[0-5]?\d [0-5]?\d (1?\d|2[0-3]) (\* \* \?|\? \* (MON|TUE|WED|THU|FRI|SAT|SUN))")


def filled(arguments, **parameters):
    return [re.sub(r"\{\{job\.parameters\.(\w+)\}\}", lambda found: parameters[found[1]], one) for one in arguments]


def test_it_has_its_jobs_and_declares_the_variables_they_use():
    assert set(JOBS) == {"index", "audit", "gate", "parse", "memorization", "privacy"}
    assert set(VARIABLE.findall(RESOURCES)) == set(BUNDLE["variables"])


@pytest.mark.parametrize("name", JOBS)
def test_databricks_accepts_the_job(name):
    job = Job.from_dict(JOBS[name])
    # Databricks' models check neither of these.
    assert CRON.fullmatch(job.schedule.quartz_cron_expression)
    assert {task.job_cluster_key for task in job.tasks} == {cluster.job_cluster_key for cluster in job.job_clusters}


@pytest.mark.parametrize("name", JOBS)
def test_each_task_runs_our_wheel_with_arguments_that_parse(name):
    for task in Job.from_dict(JOBS[name]).tasks:
        wheel = task.python_wheel_task
        assert wheel.entry_point in importlib.metadata.distribution(wheel.package_name).entry_points.names
        assert task.libraries[0].whl == "../dist/*.whl"
        assert "pyspark" not in [Requirement(library.pypi.package).name for library in task.libraries if library.pypi]
        assert wheel.parameters[0] == task.task_key
        parse(filled(wheel.parameters, checkpoint="hf:/Volumes/a/step-9", label="9"))


@pytest.mark.parametrize("name", ["audit", "gate"])
def test_a_crossed_threshold_is_not_retried(name):
    assert [task.max_retries for task in Job.from_dict(JOBS[name]).tasks] == [0]


def test_the_gate_judges_the_checkpoint_of_its_run():
    job = Job.from_dict(JOBS["gate"])
    values = {parameter.name: "hf:/Volumes/a/step-9" for parameter in job.parameters}
    config = parse(filled(job.tasks[0].python_wheel_task.parameters, **values))
    assert config.models["candidate"]["model"] == config.label == "hf:/Volumes/a/step-9"
    assert config.mlflow == VALUES["experiment"]


def test_the_checks_can_fail():
    job = copy.deepcopy(JOBS["index"])
    parameters = job["tasks"][0]["python_wheel_task"]["parameters"]
    assert parse(parameters).append
    with pytest.raises(ValueError, match="--format"):
        parse([*parameters, "--format=orc"])
    with pytest.raises(Exception, match="No such option"):
        parse([*parameters, "--apend"])
    job["job_clusters"][0]["new_cluster"]["workers"] = 2
    with pytest.raises(ValueError, match="workers"):
        Job.from_dict(job)
