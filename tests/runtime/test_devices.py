import json
import subprocess
import sys
from types import SimpleNamespace

import pytest
from pyspark import TaskContext

from ravenry.runtime import devices
from ravenry.runtime.devices import Share, assigned_device, claim_device
from ravenry.runtime.errors import InputError
from ravenry.runtime.session import Session

ON_A_CLUSTER = """
import json, sys
from ravenry.runtime import local_spark
from ravenry.runtime.devices import assigned_device, task_slots
from ravenry.runtime.answers import AnswerStore
from ravenry.runtime.session import Session
from ravenry.runtime.waves import Finished, Item, Spread, compute

local_spark.check_java()
spark = local_spark.start(json.loads(sys.argv[1]), brief=True)
work = lambda values, share: [Finished(0, assigned_device())]
store = AnswerStore(Session(spark), sys.argv[2])
compute(spark, [Item("a", 0), Item("b", 1)], work, Spread(tasks=2), store)
print(json.dumps(sorted(store.read({"a", "b"}).values())))
assert task_slots(spark) == 2
spark.stop()
"""


def as_task(monkeypatch, *addresses):
    resources = {"gpu": SimpleNamespace(addresses=addresses)} if addresses else {}
    monkeypatch.setattr(TaskContext, "get", lambda: SimpleNamespace(resources=lambda: resources, cpus=lambda: 3))


@pytest.mark.lengthy
def test_tasks_on_a_cluster_use_the_gpus_that_spark_assigns(write, tmp_path, monkeypatch):
    import pyspark

    script = write("gpus.sh", """#!/bin/sh\necho '{"name": "gpu", "addresses": ["2", "5"]}'\n""")
    script.chmod(0o755)
    conf = {
        "spark.master": "local-cluster[1,4,1024]",
        "spark.worker.resource.gpu.amount": "2",
        "spark.worker.resource.gpu.discoveryScript": str(script),
        "spark.executor.resource.gpu.amount": "2",
        "spark.task.resource.gpu.amount": "1",
    }
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    (tmp_path / "spark").mkdir()  # the cluster's workers write under Spark's home
    for name in ("bin", "jars", "python"):
        (tmp_path / "spark" / name).symlink_to(f"{pyspark.__path__[0]}/{name}")
    monkeypatch.setenv("SPARK_HOME", str(tmp_path / "spark"))
    monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
    monkeypatch.setenv("SPARK_SCALA_VERSION", "2.13")
    command = [sys.executable, "-c", ON_A_CLUSTER, json.dumps(conf), tmp_path]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout.splitlines()[-1]) == ["cuda:2", "cuda:5"]


@pytest.mark.parametrize(
    ("address", "visible", "device"), [("3", "", "cuda:3"), ("3", "1, 3", "cuda:1"), ("GPU-b", "GPU-b", "cuda:0")]
)
def test_a_gpu_is_numbered_among_the_visible_ones(monkeypatch, address, visible, device):
    as_task(monkeypatch, address)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    assert assigned_device() == device


def test_a_task_takes_its_threads_and_says_when_its_gpu_is_missing(monkeypatch):
    threads = []
    monkeypatch.setattr("torch.set_num_threads", threads.append)
    as_task(monkeypatch)
    assert (claim_device(Share()), claim_device(Share(1, 8)), threads) == ("cpu", "cpu", [3, 8])
    as_task(monkeypatch, "99")
    assert claim_device(Share(), "cpu") == "cpu"
    with pytest.raises(InputError, match="Spark assigned this task the GPU cuda:99"):
        claim_device(Share())


def test_local_tasks_never_get_more_threads_than_there_are_cores(spark, monkeypatch):
    monkeypatch.setattr(devices, "usable_cores", lambda: 64)
    assert [Share.of(spark, tasks).threads for tasks in (1, 2, 7)] == [2, 1, 1]


def test_on_one_machine_auto_takes_its_gpu(spark, monkeypatch, tmp_path):
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    monkeypatch.setattr(devices, "_GPU_DRIVERS", [tmp_path / "missing"])
    assert not devices.has_unassigned_gpu(Session(spark))
    monkeypatch.setattr(devices, "_GPU_DRIVERS", [tmp_path])
    assert devices.has_unassigned_gpu(Session(spark))
