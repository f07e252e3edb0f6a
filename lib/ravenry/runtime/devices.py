"""Where a task computes: on the GPU that Spark assigned it, or on its share of the CPU.

`--device auto` uses the GPUs that Spark assigned to the task, or `cuda` when Spark runs on one machine that has a GPU,
or else the CPU. `cuda` uses this machine's GPUs, and `cuda:N` or `mps` one of them, in one task. A task whose GPU torch
cannot see stops the run. On one machine, only as many copies of a model run as its memory holds, and they divide the
cores. On a cluster, a task uses `spark.task.cpus` threads.
"""

from __future__ import annotations

import os
import socket
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from ravenry.runtime.errors import InputError
from ravenry.runtime.machine import usable_cores, usable_memory
from ravenry.runtime.session import Session, local_cores, spark_setting

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_USABLE_MEMORY = 0.7
_GPU_DRIVERS = ("/dev/nvidiactl", "/dev/kfd", "/dev/dxg")
"""NVIDIA's, AMD's and WSL's."""


class Share(NamedTuple):
    """What one task may use, as planned by the driver."""

    tasks: int = 1
    """How many tasks the work is divided among."""
    threads: int | None = None
    """None leaves it to Spark: `spark.task.cpus`."""

    @classmethod
    def of(cls, spark: SparkSession, tasks: int) -> Share:
        """On one machine, fewer tasks than cores divide the idle cores among them."""
        cores = local_cores(spark)
        if cores is None:
            return cls(tasks)
        return cls(tasks, max(1, min(cores, usable_cores()) // min(tasks, task_slots(spark))))


def task_slots(spark: SparkSession) -> int:
    """About how many tasks can run at once."""
    from pyspark.sql import functions

    if (cores := local_cores(spark)) is None:  # a range gets a partition for each core of the executors that are up
        cores = len(spark.range(1 << 16).select(functions.spark_partition_id()).distinct().collect())
    slots = cores // int(spark_setting(spark, "spark.task.cpus") or 1)
    if (wanted := _gpus_per_task(spark)) and local_cores(spark) is None:
        gpus = spark.range(cores, numPartitions=cores).mapInArrow(_name_gpus, "gpu string").distinct().count()
        slots = min(slots, gpus * int(1 / wanted) if wanted < 1 else gpus // int(wanted))
    return max(1, slots)


def _name_gpus(batches: Iterable[Any]) -> Iterator[Any]:
    import pyarrow as pa
    from pyspark import TaskContext

    context = TaskContext.get()
    assert context is not None
    names = [f"{socket.gethostname()} {address}" for address in context.resources()["gpu"].addresses]
    return (pa.record_batch({"gpu": names}) for _ in batches)


def copies_that_fit(size: int) -> int | None:
    """How many tasks of `size` bytes this machine's memory holds beside Spark; None if that cannot be told."""
    memory = usable_memory()
    return max(1, int(memory * _USABLE_MEMORY / size)) if memory else None


def tasks_have_gpus(spark: SparkSession) -> bool:
    return _gpus_per_task(spark) > 0


def _gpus_per_task(spark: SparkSession) -> float:
    return float(spark_setting(spark, "spark.task.resource.gpu.amount") or 0)


def has_unassigned_gpu(session: Session) -> bool:
    """Whether all tasks run on this machine, and it has a GPU. A local Spark assigns none to its tasks."""
    if not any(map(os.path.exists, _GPU_DRIVERS)):  # importing torch takes seconds
        return False
    import torch

    return torch.cuda.is_available() and local_cores(session.get()) is not None


def assigned_device() -> str:
    """The torch name of this task's first GPU, or `cpu` if Spark gave it none."""
    return next(iter(assigned_gpus()), "cpu")


def assigned_gpus() -> list[str]:
    from pyspark import TaskContext

    context = TaskContext.get()
    gpus = context.resources().get("gpu") if context else None
    return list(map(_torch_name, gpus.addresses)) if gpus else []


def _torch_name(address: str) -> str:
    """Spark names a GPU as the machine does. Where some are hidden, CUDA numbers the visible ones from zero."""
    visible = os.environ.get("CUDA_VISIBLE_DEVICES", "").replace(" ", "").split(",")
    if address in visible:
        return f"cuda:{visible.index(address)}"
    if not address.isdecimal():
        raise InputError(f"Spark assigned the GPU {address}. Make the discovery script list GPUs by number.")
    return f"cuda:{address}"


def claim_device(share: Share, wanted: str = "auto") -> str:
    """Limit this worker's threads to the task's share, and return the torch device to use."""
    import torch
    from pyspark import TaskContext

    context = TaskContext.get()
    if threads := share.threads or (context.cpus() if context else None):
        torch.set_num_threads(threads)
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    assigned = assigned_device() if wanted in ("auto", "cuda") else "cpu"
    if assigned == "cpu" and wanted != "auto":
        check_device(wanted, f"--device is {wanted}")
        return wanted
    check_device(assigned, f"Spark assigned this task the GPU {assigned}")
    return assigned


def devices_beside(device: str) -> list[str]:
    """All that a task may use, given the device that it claimed. Plain `cuda` is every GPU of the machine."""
    import torch

    if device == "cuda":
        return [f"cuda:{number}" for number in range(torch.cuda.device_count())]
    return assigned if device in (assigned := assigned_gpus()) else [device]


def check_device(device: str, reason: str) -> None:
    """Refuse a device that torch cannot use in this process."""
    import torch

    kind, _, number = device.partition(":")
    missing_gpu = kind == "cuda" and int(number or 0) >= torch.cuda.device_count()
    if missing_gpu or (kind == "mps" and not torch.backends.mps.is_available()):
        raise InputError(
            f"{reason}, but torch finds no such device. Install a torch build and a driver for it, or use --device cpu."
        )
