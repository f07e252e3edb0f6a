"""No paste, and no number of them, uses up the explorer."""

import asyncio
import threading
from types import SimpleNamespace

import pytest
from starlette.exceptions import HTTPException

import ravenry
from ravenry.explorer.routes import turns
from ravenry.runtime.checkpoints import Load, checkpoint
from ravenry.runtime.errors import InputError
from tests.explorer.served import NOTICE


def client(leaves=None):
    async def receive():
        await (leaves or asyncio.Event()).wait()
        return {"type": "http.disconnect"}

    return SimpleNamespace(receive=receive)


def until_stopped(started):
    started.append(threading.get_ident())
    for _ in range(10_000):
        checkpoint()
        threading.Event().wait(0.001)


def test_work_stops_when_its_client_leaves():
    async def leave():
        leaves, started = asyncio.Event(), []
        trace = asyncio.create_task(turns.Turns().take(client(leaves), lambda: until_stopped(started)))
        while not started:
            await asyncio.sleep(0.001)
        leaves.set()
        await trace

    with pytest.raises(HTTPException):
        asyncio.run(leave())


def test_of_twenty_long_traces_two_run_at_once_and_all_are_refused_but_one_alone_goes_on(monkeypatch):
    monkeypatch.setattr(turns, "SECONDS_IN_A_CROWD", 0.3)
    running, at_once = [], []

    def endless():
        at_once.append(len(running) + 1)
        try:
            until_stopped(running)
        finally:
            running.pop()

    def slow():
        threading.Event().wait(0.4)
        checkpoint()
        return "answer"

    async def crowd():
        queue = turns.Turns()
        traces = (queue.take(client(), endless) for _ in range(20))
        return await asyncio.gather(*traces, return_exceptions=True), await queue.take(client(), slow)

    refusals, alone = asyncio.run(crowd())
    assert [own.status_code for own in refusals] == [503] * 20
    assert max(at_once) <= 2 and alone == "answer"


@pytest.mark.parametrize(("limit", "cause"), [("alignments", "over 44 places"), ("runs", "often"), ("tokens", "often")])
def test_past_a_limit_a_trace_is_refused_and_never_cut_short(material, monkeypatch, limit, cause):
    index = ravenry.open_index(material / "index")

    def trace():
        return asyncio.run(turns.Turns().take(client(), lambda: index.trace_with_totals(NOTICE)))

    monkeypatch.setattr(turns, "MOST", Load(10_000, 45, 45))
    assert trace()["documents"] == 45
    monkeypatch.setattr(turns, "MOST", turns.MOST._replace(**{limit: 44}))
    with pytest.raises(InputError, match=f"{cause}.*ravenry trace"):
        trace()
