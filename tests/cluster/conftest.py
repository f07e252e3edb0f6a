"""One cluster for all the tests here, and an application on it for each way in. `make test-cluster` runs them."""

import functools
import os
import subprocess
import sys
from contextlib import ExitStack

import pytest
from pyarrow import fs

import ravenry.cli
from ravenry.runtime import local_spark
from tests.cluster import applications, jobs
from tests.cluster.machines import ROOT, S3, TOOLS, Cluster
from tests.models import tiny


@pytest.fixture(scope="session")
def servers(tmp_path_factory):
    assert TOOLS.is_dir(), "Run these tests with `make test-cluster`, which installs what they need."
    local_spark.check_java()
    root = tmp_path_factory.mktemp("cluster")
    with ExitStack() as stack, pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        yield Cluster(root, stack), S3(root / "s3", stack)


@pytest.fixture(scope="session")
def cluster(servers):
    return servers[0]


@pytest.fixture(scope="session")
def environment(cluster):
    """ravenry's wheel, packed. Its dependencies are on the nodes already."""
    folder = cluster.private / "environment"
    command = [ROOT / "deploy/pack.sh", "--out", folder, "--no-deps"]
    subprocess.run(command, check=True, env=os.environ | {"PYTHON": sys.executable})
    return folder


@pytest.fixture(scope="session")
def local(cluster):
    """The inputs, and where the results of local runs go."""
    data, own, out = cluster.shared / "data", cluster.private / "inputs", cluster.private / "local"
    jobs.write_inputs(data, own)
    return jobs.Places(data, own, out, out, tiny.build(cluster.shared / "model", "gpt2"))


@pytest.fixture(scope="session")
def s3(servers, local):
    """The store, with a copy of the inputs."""
    store = servers[1]
    store.make_bucket()
    for name in ("data", "own"):
        fs.copy_files(str(getattr(local, name)), f"{store.BUCKET}/{name}", destination_filesystem=store.files)
    return store


@pytest.fixture(scope="session")
def expected(local):
    """A job's result on a local Spark."""
    local_spark.start({"spark.master": "local[1]", "spark.sql.shuffle.partitions": "1"}, brief=True)

    @functools.cache
    def result(job):
        for earlier in jobs.earlier(job):
            result(earlier)
        assert ravenry.cli.run(local.command(job)) == 0
        return jobs.contents(local.result(job), local)

    return result


@pytest.fixture(scope="session", params=["submitted", "connected"])
def application(request, cluster, environment, s3):
    with getattr(applications, request.param)(cluster, s3, environment) as started:
        started.name = request.param
        yield started


@pytest.fixture
def mounted(application, cluster, local):
    """Results go to folders: a shared one only where executors write or read tables."""
    return local._replace(tables=cluster.shared / application.name, out=cluster.private / application.name)


@pytest.fixture
def in_bucket(application, s3, local):
    """Everything but the model is on S3."""
    bucket = f"s3a://{s3.BUCKET}"
    return jobs.Places(f"{bucket}/data", f"{bucket}/own", *2 * [f"{bucket}/{application.name}"], local.model)
