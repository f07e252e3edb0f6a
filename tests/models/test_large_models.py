"""Precision, placement, and how many copies of a model stay in memory."""

import threading
import weakref
from types import SimpleNamespace

import pytest
import torch

from ravenry.models.config import Decoding, ModelOptions
from ravenry.models.hf import backend, checkpoint, cpu_kernels, residence
from ravenry.models.hf.loaded import Loaded, placement
from ravenry.models.interface import Request
from ravenry.models.model import open_backend
from ravenry.runtime import devices
from ravenry.runtime.session import Session
from tests.models.tiny import WINDOW, ask


@pytest.mark.parametrize(
    ("large", "gpus", "asked", "precision"),
    [
        (True, True, "auto", "bfloat16"),
        (True, False, "auto", "float32"),
        (False, True, "auto", "float32"),
        (True, True, "float32", "float32"),
    ],
)
def test_only_a_large_model_on_a_gpu_gets_half_precision(spark, tiny, monkeypatch, large, gpus, asked, precision):
    monkeypatch.setattr(checkpoint, "_LARGE", 1 if large else 10**9)
    if gpus:
        monkeypatch.setattr(backend, "tasks_have_gpus", lambda spark: True)
    placed = open_backend(tiny("llama"), "generate", ModelOptions(precision=asked)).placed(Session(spark))
    assert placed.identity["precision"] == precision
    assert Loaded(placed, ["cpu"]).network.dtype == getattr(torch, precision)


def test_a_task_spreads_the_weights_over_its_own_gpus_only(monkeypatch):
    context = SimpleNamespace(resources=lambda: {"gpu": SimpleNamespace(addresses=["2", "3"])})
    monkeypatch.setattr("pyspark.TaskContext.get", lambda: context)
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda number: (100, 200))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    assert placement(devices.devices_beside("cuda:2")) == {"device_map": "sequential", "max_memory": {2: 80, 3: 80}}
    assert placement(devices.devices_beside("cuda:0")) == {"device_map": {"": "cuda:0"}}


def test_workers_that_take_turns_hold_one_copy_between_them(tmp_path, monkeypatch):
    monkeypatch.setenv("SPARK_LOCAL_DIRS", str(tmp_path))
    workers, copies, seen_at_load = [residence.Residence() for _ in range(3)], weakref.WeakSet(), []

    def load():
        seen_at_load.append(len(copies))
        copies.add(model := threading.Event())
        return model

    def start_task(number):
        workers[number].claim("model", "cuda:0", load)

    for number in (0, 0, 1, 2, 0):
        start_task(number)
        workers[number].offer()
    assert seen_at_load == [0, 0, 0, 0]
    start_task(0)
    start_task(1)
    assert len(copies) == 2


@pytest.mark.lengthy
def test_sparks_idle_workers_give_up_their_copies(spark, tiny):
    opened = open_backend(tiny("gpt2"), "generate")

    def count_copies(batches):
        list(opened.run("generate", [Request("rain", Decoding(max_new_tokens=1))], devices.Share()))
        folder = residence._offers_folder("cpu")
        for batch in batches:
            yield batch.from_pydict({"id": [len(list(folder.glob("*.idle")))]})

    counts = [spark.range(0, 1, 1, 1).mapInArrow(count_copies, "id long").collect()[0].id for _ in range(4)]
    assert counts == counts[:1] * 4 and counts[0] >= 1


def test_generation_keeps_the_start_token_when_the_window_slides(tiny, monkeypatch):
    firsts, plain = [], Loaded.padded
    monkeypatch.setattr(
        Loaded, "padded", lambda model, rows, *side: firsts.append(rows[0][0]) or plain(model, rows, *side)
    )
    length = 6 * WINDOW
    ask(
        tiny("llama"), "generate", [Request("rain", Decoding(max_new_tokens=length, min_new_tokens=length))], chat=False
    )
    assert len(firsts) > 1 and set(firsts) == {0}


def test_onednn_can_be_switched_off(monkeypatch):
    monkeypatch.setenv(cpu_kernels.SWITCH, "0")
    cpu_kernels.use_onednn(layer := torch.nn.Linear(2, 2))
    assert "forward" not in vars(layer)
