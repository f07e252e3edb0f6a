"""Servers on loopback: a standalone Spark cluster whose machines cannot see this one's files, and an S3 store."""

import json
import os
import re
import shlex
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil
import pyspark
from pyarrow import fs

ROOT = Path(__file__).parents[2]
TOOLS = Path(sys.prefix, "cluster")
HOST = "127.0.0.1"
QUICK_JVM = "-XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:MetaspaceSize=256m"
PATIENCE = 180
_KEPT_VARIABLES = ("PATH", "HOME", "LANG", "LC_ALL", "JAVA_HOME")


def free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server((HOST, 0))).getsockname()[1] for _ in range(count)]


def wait_for(what, condition, server=None):
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline and (server is None or server.poll() is None):
        with suppress(OSError):
            if found := condition():
                return found
        time.sleep(0.05)
    raise AssertionError(f"Gave up waiting for {what}.\n{server.log.read_text()[-5000:] if server else ''}")


def listening(port):
    socket.create_connection((HOST, port)).close()
    return True


def clean_environment(**more):
    """Nothing of this process's Spark, Python path or cloud account. No AWS client may look for instance metadata."""
    kept = {name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ}
    fixed = {"SPARK_LOCAL_IP": HOST, "AWS_EC2_METADATA_DISABLED": "true", "HF_HUB_OFFLINE": "1"}
    return kept | fixed | {name: str(value) for name, value in more.items()}


@contextmanager
def running(command, log, environment, folder):
    """A process, which ends with the block together with all that it started."""
    with open(log, "wb") as file:
        process = psutil.Popen(
            list(map(str, command)), stdin=subprocess.DEVNULL, stdout=file, stderr=file, env=environment, cwd=folder
        )
    process.log = log
    try:
        yield process
    finally:
        with suppress(psutil.NoSuchProcess):
            kill_with_children(process)
        process.wait()


def kill_with_children(process):
    for member in [process, *process.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            member.kill()


class Log:
    """What Spark's scheduler says from now on."""

    def __init__(self, application):
        self._path, self._start = application.log, application.log.stat().st_size

    def find(self, pattern):
        return re.findall(pattern, self._path.read_bytes()[self._start :].decode(errors="replace"))


class Cluster:
    """A master and two workers, under `root`.

    Each runs in a mount namespace where the checkout and the folder `private` are empty. They find Spark, Python and
    ravenry's dependencies in `node`, which shows this virtual environment; ravenry itself is not in it.
    """

    def __init__(self, root, stack):
        self.private, self.shared, self.folder = (root / name for name in ("driver", "shared", "cluster"))
        self.node, self._stack = self.folder / "node", stack
        for folder in (self.private / "tmp", self.shared, self.node):
            folder.mkdir(parents=True)
        port, self._page, *pages = free_ports(4)
        self.url = f"spark://{HOST}:{port}"
        self._daemon("master", "master.Master", "--port", port, "--webui-port", self._page)
        self.workers = [
            self._daemon(
                name, "worker.Worker", "-c", 1, "-m", "8g", "-d", self.folder / name, "--webui-port", page, self.url
            )
            for name, page in zip(("worker-1", "worker-2"), pages, strict=True)
        ]

    def on_node(self, path):
        """Where the cluster finds something of this virtual environment."""
        path = Path(path)
        return self.node / path.relative_to(sys.prefix) if path.is_relative_to(sys.prefix) else path

    def start(self, name, program, *arguments):
        """Run one of Spark's programs on a machine of the cluster."""
        home = self.on_node(Path(pyspark.__file__).parent)
        environment = clean_environment(
            SPARK_HOME=home,
            PATH=f"{self.node}/bin:{os.environ['PATH']}",
            SPARK_DAEMON_JAVA_OPTS=f"{QUICK_JVM} -Dspark.master.rest.enabled=false",
            SPARK_LOCAL_DIRS=self.folder / "scratch",
        )
        if "JAVA_HOME" in environment:
            environment["JAVA_HOME"] = str(self.on_node(environment["JAVA_HOME"]))
        mounts = [
            ["mount", "--bind", sys.prefix, self.node],
            *(["mount", "-t", "tmpfs", "tmpfs", hidden] for hidden in (ROOT, self.private)),
            ["exec", home / "bin" / program, *arguments],
        ]
        script = " && ".join(shlex.join(map(str, step)) for step in mounts)
        command = ["unshare", "--mount", *(["--map-root-user"] if os.geteuid() else []), "sh", "-c", script]
        return running(command, self.folder / f"{name}.log", environment, self.folder)

    def wait_until_idle(self):
        wait_for("two free workers", lambda: self._state("cores") - self._state("coresused") == 2, self.workers[0])

    def executor(self, number):
        """An executor's JVM. A worker's other children may have ended: Spark's start script can leave a zombie."""
        for child in (child for worker in self.workers for child in worker.children()):
            with suppress(psutil.NoSuchProcess):
                if f"--executor-id {number} " in " ".join(child.cmdline()):
                    return child
        raise AssertionError(f"No worker runs executor {number}.")

    def _daemon(self, name, main, *arguments):
        return self._stack.enter_context(
            self.start(name, "spark-class", f"org.apache.spark.deploy.{main}", "--host", HOST, *arguments)
        )

    def _state(self, key):
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"http://{HOST}:{self._page}/json/") as reply:
            return json.load(reply)[key]


class S3:
    """SeaweedFS with one bucket and one made-up key."""

    BUCKET, KEY, SECRET, REGION = "ravenry", "test-key", "test-secret", "us-east-1"

    def __init__(self, folder, stack):
        folder.mkdir()
        credentials = [{"accessKey": self.KEY, "secretKey": self.SECRET}]
        identity = {"name": "tests", "credentials": credentials, "actions": ["Admin", "Read", "List", "Write"]}
        (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        names = [f"{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]
        ports = dict(zip(names, free_ports(len(names)), strict=True))
        options = {
            **ports,
            "ip": HOST,
            "ip.bind": HOST,
            "dir": folder,
            "master.telemetry": "false",
            "master.peers": "none",
            "master.volumeSizeLimitMB": 64,
            "volume.max": 80,
            "volume.minFreeSpace": "100MiB",
            "filer.localSocket": "filer.sock",
            "s3": "true",
            "s3.config": "s3.json",
            "s3.localSocket": "s3.sock",
            "s3.port.iceberg": 0,
        }
        command = [TOOLS / "seaweedfs/bin/weed", "server", *(f"-{name}={value}" for name, value in options.items())]
        self._server = stack.enter_context(running(command, folder / "weed.log", clean_environment(), folder))
        self._port = ports["s3.port"]
        self.endpoint = f"http://{HOST}:{self._port}"
        self.files = fs.S3FileSystem(
            access_key=self.KEY,
            secret_key=self.SECRET,
            region=self.REGION,
            endpoint_override=self.endpoint,
            allow_bucket_creation=True,
        )

    def make_bucket(self):
        wait_for("SeaweedFS", lambda: listening(self._port), self._server)
        self.files.create_dir(self.BUCKET)

    @property
    def spark_settings(self):
        settings = {
            "endpoint": self.endpoint,
            "endpoint.region": self.REGION,
            "path.style.access": "true",
            "aws.credentials.provider": "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
            "access.key": self.KEY,
            "secret.key": self.SECRET,
            "fast.upload.buffer": "array",
        }
        return {f"spark.hadoop.fs.s3a.{name}": value for name, value in settings.items()}

    @property
    def client_variables(self):
        return {"AWS_ACCESS_KEY_ID": self.KEY, "AWS_SECRET_ACCESS_KEY": self.SECRET}
