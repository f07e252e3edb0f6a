"""Drivers on the cluster: through deploy/submit.sh, and through a Spark Connect server."""

import json
import os
import socket
import sys
from contextlib import contextmanager
from pathlib import Path

import pyspark

from tests.cluster.machines import (
    HOST,
    PATIENCE,
    QUICK_JVM,
    ROOT,
    TOOLS,
    clean_environment,
    free_ports,
    listening,
    running,
    wait_for,
)
from tests.conftest import Outcome

DRIVER = Path(__file__).with_name("driver.py")


class Application:
    """The tests' end of driver.py."""

    def __init__(self, channel, process, log):
        self._channel, self._process = channel, process
        self.results = set()
        self.log = log
        """Where Spark's scheduler writes its warnings."""

    def ask(self, *request):
        print(json.dumps(list(map(str, request))), file=self._channel, flush=True)
        try:
            reply = self._channel.readline()
        except TimeoutError:
            self._process.kill()  # or else its late reply would answer the next request
            reply = None
        assert reply, self._process.log.read_text()[-5000:]
        return json.loads(reply)

    def run(self, job, *arguments):
        return Outcome(*self.ask("launch", ROOT / "jobs" / f"{job}.py", *arguments))


@contextmanager
def submitted(cluster, s3, environment):
    options = _options(cluster, s3, TOOLS, f"-Djava.io.tmpdir={cluster.private}/tmp")
    command = [ROOT / "deploy/submit.sh", "--profile", "cluster", "--environment", environment, *options, DRIVER]
    with _driver(cluster, "submit", command, [], SPARK_HOME=Path(pyspark.__file__).parent) as application:
        yield application


@contextmanager
def connected(cluster, s3, environment):
    """The server is one of the cluster's machines, so it sees no more of the client than the executors do."""
    (port,) = free_ports(1)
    options = [
        *_options(cluster, s3, cluster.on_node(TOOLS), ""),
        *("--conf", f"spark.connect.grpc.binding.address={HOST}", "--conf", f"spark.connect.grpc.binding.port={port}"),
        *("--class", "org.apache.spark.sql.connect.service.SparkConnectServer", "spark-internal"),
    ]
    with cluster.start("connect", "spark-submit", *options) as server:
        wait_for("Spark Connect", lambda: listening(port), server)
        command, variables = [environment / "bin/python", DRIVER], {"SPARK_REMOTE": f"sc://{HOST}:{port}"}
        with _driver(
            cluster, "client", command, [f"{environment}.tar.gz"], server.log, **variables, **s3.client_variables
        ) as application:
            yield application


def _options(cluster, s3, tools, driver_options):
    cluster.wait_until_idle()
    settings = {
        **s3.spark_settings,
        "spark.driver.extraClassPath": f"{tools}/jars/*",
        "spark.executor.extraClassPath": f"{cluster.on_node(TOOLS)}/jars/*",
        "spark.driver.extraJavaOptions": f"{QUICK_JVM} {driver_options}",
        "spark.executor.extraJavaOptions": QUICK_JVM,
        "spark.driver.host": HOST,
        "spark.driver.memory": "1g",
        "spark.executor.memory": "1g",
        "spark.executor.cores": 1,
        "spark.cores.max": 2,
        "spark.scheduler.minRegisteredResourcesRatio": 1,
        "spark.scheduler.maxRegisteredResourcesWaitingTime": f"{PATIENCE}s",
        "spark.sql.shuffle.partitions": 3,
        "spark.ui.enabled": "false",
        "spark.log.level": "INFO",
    }
    return ["--master", cluster.url, *(part for item in settings.items() for part in ("--conf", "{}={}".format(*item)))]


@contextmanager
def _driver(cluster, name, command, arguments, log=None, **variables):
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    environment = clean_environment(PATH=path, TMPDIR=cluster.private / "tmp", PYTHONFAULTHANDLER=1, **variables)
    with socket.create_server((HOST, 0)) as listener:
        listener.settimeout(0.1)
        command = [*command, listener.getsockname()[1], *arguments]
        with running(command, cluster.private / f"{name}.log", environment, cluster.private) as process:
            connection, _ = wait_for("the driver", listener.accept, process)
            connection.settimeout(PATIENCE)
            with connection, connection.makefile("rw") as channel:
                yield Application(channel, process, log or process.log)
